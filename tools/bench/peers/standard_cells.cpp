#include <algorithm>
#include <execution>
#include <numeric>
#include <span>

#include "bench/cell.hpp"

namespace wavecl::bench {
namespace {

template <class T>
Contender standard_pass(const Cell& cell) {
  struct Output {
    std::vector<T> elements;
    std::size_t count;
    std::int64_t position = -1;
  };
  const std::span in(static_cast<const T*>(cell.input), cell.n);
  const std::size_t length = cell.algorithm == "scan" || cell.algorithm == "copy_if" ? cell.n : 1;
  const auto out = std::make_shared<Output>(Output{std::vector<T>(length, 0xDB), length});
  const auto add = [](T a, T b) { return static_cast<T>(a + b); };
  const auto square = [](T x) { return static_cast<T>(1U * x * x); };
  const auto& policy = std::execution::par;
  Contender contender{.result = [=] { return words_of(out->elements.data(), out->count * sizeof(T)); }};
  if (cell.algorithm == "reduce") {
    contender.run = [=] { out->elements[0] = std::reduce(policy, in.begin(), in.end(), T{}, add); };
  } else if (cell.algorithm == "sum_of_squares") {
    contender.run = [=] { out->elements[0] = std::transform_reduce(policy, in.begin(), in.end(), T{}, add, square); };
  } else if (cell.algorithm == "argmax") {
    contender.run = [=] { out->position = std::max_element(policy, in.begin(), in.end()) - in.begin(); };
    contender.result = [=] { return words_of(&out->position, sizeof out->position); };
  } else if (cell.algorithm == "scan") {
    contender.run = [=] { std::inclusive_scan(policy, in.begin(), in.end(), out->elements.begin(), add); };
  } else {
    contender.run = [=] {
      out->count = std::copy_if(policy, in.begin(), in.end(), out->elements.begin(), IsKept{}) - out->elements.begin();
    };
  }
  return contender;
}

template <class T>
Contender standard_sort(const Cell& cell) {
  const std::span in(static_cast<const T*>(cell.input), cell.n);
  const auto keys = std::make_shared<std::vector<T>>(cell.n);
  return {.run = [=] { std::sort(std::execution::par, keys->begin(), keys->end()); },
          .reset = [=] { std::copy(in.begin(), in.end(), keys->begin()); },
          .result = [=] { return words_of(keys->data(), in.size_bytes()); }};
}

template <class T>
Contender standard_sort_by_key(const Cell& cell) {
  using Pair = std::pair<T, std::uint32_t>;
  const std::span in(static_cast<const T*>(cell.input), cell.n);
  const auto pairs = std::make_shared<std::vector<Pair>>(cell.n);
  const auto by_key = [](const Pair& a, const Pair& b) { return a.first < b.first; };
  return {.run = [=] { std::stable_sort(std::execution::par, pairs->begin(), pairs->end(), by_key); },
          .reset =
              [=] {
                for (std::uint32_t i = 0; i < in.size(); ++i) (*pairs)[i] = {in[i], i};
              },
          .result =
              [=] {
                Words values(in.size());
                std::ranges::transform(*pairs, values.begin(), &Pair::second);
                return values;
              }};
}

}  // namespace
}  // namespace wavecl::bench

void wavecl_cell_peers(const wavecl::bench::Cell* cell, std::vector<wavecl::bench::Contender>* peers) {
  using namespace wavecl::bench;
  with_type(cell->type, [&]<class T>(T) {
    peers->push_back(cell->algorithm == "sort_by_key"    ? standard_sort_by_key<T>(*cell)
                     : cell->algorithm.ends_with("sort") ? standard_sort<T>(*cell)
                                                         : standard_pass<T>(*cell));
    peers->back().name = "std::execution::par";
  });
}
