#include <algorithm>
#include <boost/iterator/counting_iterator.hpp>
#include <cmath>
#include <cstring>
#include <execution>
#include <map>
#include <numeric>

#include "bench/peer.hpp"

namespace {

using wavecl::bench::Words;
constexpr auto par = std::execution::par;

struct Arrays {
  Words in;
  Words out;
  std::vector<float> reals;
  std::vector<float> mirrored;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
  std::ptrdiff_t count;

  template <class T, class Combine, class Term>
  T fold(T start, Combine combine, Term term) const {
    return std::transform_reduce(par, reals.begin(), reals.end(), start, combine, term);
  }
  /// Makes one value the whole result.
  template <class T>
  void give(const T& value) {
    std::memcpy(out.data(), &value, sizeof value);
    count = sizeof value / 4;
  }
};

struct Bounds {
  float low;
  float high;
};
constexpr auto join = [](Bounds a, Bounds b) { return Bounds{std::min(a.low, b.low), std::max(a.high, b.high)}; };

constexpr auto is_even = [](std::uint32_t x) { return x % 2 == 0; };

}  // namespace

void wavecl_peer(const wavecl::bench::PeerJob* job, wavecl::bench::Contender* contender) {
  const auto sort = [](Arrays& a) { std::sort(par, a.out.begin(), a.out.end()); };
  const std::map<std::string, void (*)(Arrays&)> calls{
      {"reduce", [](Arrays& a) { a.give(std::reduce(par, a.in.begin(), a.in.end())); }},
      {"reduce_float", [](Arrays& a) { a.give(std::reduce(par, a.reals.begin(), a.reals.end())); }},
      {"sum_of_squares", [](Arrays& a) { a.give(a.fold(0.0F, std::plus(), [](float x) { return x * x; })); }},
      // In floats, its long serial sums are off by more than the check allows.
      {"dot",
       [](Arrays& a) {
         // Without the operations, libstdc++ would add in the inputs' type, and lose the sum's last digits.
         a.give(static_cast<float>(std::transform_reduce(par, a.reals.begin(), a.reals.end(), a.mirrored.begin(), 0.0,
                                                         std::plus<double>(), std::multiplies<float>())));
       }},
      {"count", [](Arrays& a) { a.give(a.fold(0U, std::plus(), [](float x) { return x > 0.5F ? 1U : 0U; })); }},
      {"min_and_max",
       [](Arrays& a) {
         a.give(a.fold(Bounds{INFINITY, -INFINITY}, join, [](float x) { return Bounds{x, x}; }));
       }},
      {"argmax", [](Arrays& a) { a.give(std::max_element(par, a.reals.begin(), a.reals.end()) - a.reals.begin()); }},
      {"copy_if_positions",
       [](Arrays& a) {
         const boost::counting_iterator<std::uint32_t, std::random_access_iterator_tag, std::ptrdiff_t> first(0);
         const auto is_high = [reals = a.reals.data()](std::uint32_t i) { return reals[i] > 0.5F; };
         a.count = std::copy_if(par, first, first + std::ssize(a.reals), a.out.begin(), is_high) - a.out.begin();
       }},
      {"scan", [](Arrays& a) { std::inclusive_scan(par, a.in.begin(), a.in.end(), a.out.begin()); }},
      {"copy_if",
       [](Arrays& a) {
         a.count = std::copy_if(par, a.in.begin(), a.in.end(), a.out.begin(), is_even) - a.out.begin();
       }},
      {"partition_unordered",
       [](Arrays& a) { std::partition_copy(par, a.in.begin(), a.in.end(), a.out.begin(), a.out.rbegin(), is_even); }},
      {"partition", [](Arrays& a) { std::stable_partition(par, a.out.begin(), a.out.end(), is_even); }},
      {"sort", sort},
      {"quicksort", sort},
      {"sort_by_key", [](Arrays& a) {
         std::stable_sort(par, a.pairs.begin(), a.pairs.end(), [](auto x, auto y) { return x.first < y.first; });
       }}};
  const std::string name = job->algorithm;
  if (!job->on_cpu || !calls.contains(name)) return;
  const std::size_t n = job->input.size();
  const auto a =
      std::make_shared<Arrays>(Arrays{job->input, Words(n, 0xDBDBDBDB), job->reals, {}, {}, std::ssize(job->input)});
  if (name == "dot") a->mirrored.assign(job->reals.rbegin(), job->reals.rend());
  a->pairs.resize(name == "sort_by_key" ? n : 0);
  contender->name = "std::execution::par";
  contender->run = [a, run = calls.at(name)] { run(*a); };
  if (name == "partition" || name.find("sort") != std::string::npos) {
    contender->reset = [a] {
      a->out = a->in;
      for (std::uint32_t i = 0; i < a->pairs.size(); ++i) a->pairs[i] = {a->in[i], i};
    };
  }
  contender->result = [a] {
    for (std::size_t i = 0; i < a->pairs.size(); ++i) a->out[i] = a->pairs[i].second;
    return Words(a->out.begin(), a->out.begin() + a->count);
  };
}
