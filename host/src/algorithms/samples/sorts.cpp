// The samples of the sorts.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {
namespace {

/// Whether `positions` are those of the keys in a stable order, in which `key(position)` never falls.
template <class Key>
std::string stability_fault(const Workspace& w, const Numbers& positions, const Key& key) {
  // Gathering every key would take longer than all the rest, so a long result is checked on a sample of neighbours.
  for (std::size_t i = 1; i < positions.size; i += 1 + w.n / (1 << 23)) {
    const std::size_t left = positions[i - 1];
    const std::size_t right = positions[i];
    if (std::max(left, right) >= w.n || std::pair(key(left), left) >= std::pair(key(right), right))
      return fmt::format("value {} is out of order", i);
  }
  Numbers all{4, positions.size, std::vector<std::uint32_t>(positions.size)};
  std::iota(all.words.begin(), all.words.end(), 0);
  return positions.fingerprint() == all.fingerprint() ? "" : "its values are not those of the input";
}

/// Floats of both signs, with many ties.
float tied_key(const Workspace& w, std::size_t i) { return static_cast<float>(w.numbers[i] % 70'000) - 30'000; }

std::size_t few_of(const Workspace& w) { return std::min<std::size_t>(w.n, 1999); }

/// What is wrong with `positions`, if they should be those of the first few keys in a stable order.
std::string few_positions_fault(const Workspace& w, const Numbers& positions) {
  std::vector<std::size_t> expected(few_of(w));
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::stable_sort(expected, {}, [&](std::size_t i) { return w.numbers[i]; });
  return positions.difference(expected.size(), [&](std::size_t i) { return expected[i]; });
}

void prepare_few(const Workspace& w) { copy_in_to_out(w), number_the_values(w); }

}  // namespace

std::vector<Sample> sort_samples() {
  return {{.name = "sort",
           .run = [](const Workspace& w) { return radix_sort(w.ctx, w.out, nullptr, w.n, Options()), w.out; },
           .fault = [](const Workspace& w, const Numbers& got) { return got.disorder(w.numbers, std::identity()); },
           .words_moved = 2,
           .any_width = true,
           .prepare = copy_in_to_out,
           .in_place = true}};
}

std::vector<Sample> sort_by_key_samples() {
  return {
      {.name = "sort_by_key",
       .run = [](const Workspace& w) { return radix_sort(w.ctx, w.out, &w.extra, w.n, Options()), AnyBuffer(w.extra); },
       .fault = [](const Workspace& w,
                   const Numbers& got) { return stability_fault(w, got, [&](std::size_t i) { return w.numbers[i]; }); },
       .words_moved = 4,
       .any_width = true,
       .prepare = [](const Workspace& w) { copy_in_to_out(w), number_the_values(w); },
       .in_place = true},
      {.name = "sort_by_key of floats, descending",
       .run =
           [](const Workspace& w) {
             return sort_by_key(w.ctx, w.out.as<float>(), w.extra, descending), AnyBuffer(w.extra);
           },
       .fault =
           [](const Workspace& w, const Numbers& got) {
             const std::string fault = stability_fault(w, got, [&](std::size_t i) { return -tied_key(w, i); });
             return !fault.empty() ? fault : Numbers::read(w.out).real_difference(w.n, 0, [&](std::size_t i) {
               return tied_key(w, got[i]);
             });
           },
       .prepare =
           [](const Workspace& w) {
             wavecl::transform(w.ctx, w.words(), w.out.as<float>(), "(int)(x % 70000) - 30000");
             number_the_values(w);
           },
       .in_place = true}};
}

std::vector<Sample> short_sort_samples() {
  return {{.name = "sort_by_key of one tile",
           .run =
               [](const Workspace& w) {
                 const auto values = w.extra.view(0, few_of(w));
                 return radix_sort(w.ctx, w.out.view(0, values.size()), &values, values.size(), Options()),
                        AnyBuffer(values);
               },
           .fault = few_positions_fault,
           .any_width = true,
           .prepare = prepare_few,
           .in_place = true},
          {.name = "quicksort of one tile",
           .run =
               [](const Workspace& w) {
                 const auto values = w.extra.view(0, few_of(w));
                 wavecl::quicksort(w.ctx, values, "keys[a] < keys[b] || (keys[a] == keys[b] && a < b)",
                                   let("keys", w.words()));
                 return AnyBuffer(values);
               },
           .fault = few_positions_fault,
           .prepare = prepare_few,
           .in_place = true}};
}

std::vector<Sample> quicksort_samples() {
  return {{.name = "quicksort",
           .run =
               [](const Workspace& w) {
                 return quicksort(w.ctx, plain_source(w.in.element, w.out), "a < b", Options()), w.out;
               },
           .fault = [](const Workspace& w, const Numbers& got) { return got.disorder(w.numbers, std::identity()); },
           .words_moved = 2,
           .any_width = true,
           .prepare = copy_in_to_out,
           .in_place = true},
          {.name = "quicksort of few values",
           .run =
               [](const Workspace& w) {
                 return wavecl::quicksort(w.ctx, w.out.as<std::uint32_t>(), "a % m < b % m", let("m", 7U)), w.out;
               },
           .fault = [](const Workspace& w,
                       const Numbers& got) { return got.disorder(w.numbers, [](std::uint64_t x) { return x % 7; }); },
           .prepare = copy_in_to_out,
           .in_place = true}};
}

}  // namespace wavecl::detail
