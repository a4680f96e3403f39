// The samples of the algorithms on sorted inputs, and of top_k.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {
namespace {

/// Among the multiples of 7, each twice.
Sample search_sample() {
  return {.name = "lower_bound",
          .run =
              [](const Workspace& w) {
                const auto queries = lazy<std::uint32_t>(w.words(), "x % limit", let("limit", std::uint64_t{4 * w.n}));
                return lower_bound(w.ctx, w.extra, queries, w.out.as<std::uint32_t>()), w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                return got.difference(
                    w.n, [&](std::size_t i) { return std::min(divide_up(w.numbers[i] % (4 * w.n), 7) * 2, w.n); });
              },
          .prepare = [](const Workspace& w) { wavecl::store(w.ctx, lazy<std::uint32_t>(w.n, "i / 2 * 7"), w.extra); }};
}

/// The samples' two inputs are the parts of `Workspace::extra`. Each rises unevenly, and repeats many of its numbers.
struct SampleHalves {
  explicit SampleHalves(const Workspace& w) : middle(w.n / 3), numbers(w.n) {
    for (std::size_t i = 0; i < w.n; ++i)
      numbers[i] = static_cast<std::uint32_t>((i == 0 || i == middle ? 0 : numbers[i - 1]) +
                                              w.numbers[i] % (i < middle ? 5 : 3));
  }
  static void prepare(const Workspace& w) { w.ctx.copy(w.extra, w.ctx.buffer(SampleHalves(w).numbers)); }
  static Buffer<std::uint32_t> first(const Workspace& w) { return w.extra.view(0, w.n / 3); }
  static Buffer<std::uint32_t> second(const Workspace& w) { return w.extra.view(w.n / 3, w.n - w.n / 3); }

  std::size_t middle;
  std::vector<std::uint32_t> numbers;
};

Sample merge_sample() {
  return {.name = "merge",
          .run =
              [](const Workspace& w) {
                return wavecl::merge(w.ctx, SampleHalves::first(w), SampleHalves::second(w), w.out.as<std::uint32_t>()),
                       w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                SampleHalves halves(w);
                std::ranges::sort(halves.numbers);
                return got.difference(w.n, [&](std::size_t i) { return halves.numbers[i]; });
              },
          .prepare = SampleHalves::prepare};
}

Sample union_sample() {
  return {.name = "set_union",
          .run =
              [](const Workspace& w) {
                return set_union_into(w.ctx, SampleHalves::first(w), SampleHalves::second(w), w.out.as<std::uint32_t>(),
                                      w.count),
                       w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                const SampleHalves halves(w);
                const std::uint32_t* all = halves.numbers.data();
                std::vector<std::uint32_t> both;
                std::set_union(all, all + halves.middle, all + halves.middle, all + w.n, std::back_inserter(both));
                if (w.count.read()[0] != both.size()) return fmt::format("the count is not {}", both.size());
                return got.difference(w.n,
                                      [&](std::size_t i) { return i < both.size() ? both[i] : Workspace::poison; });
              },
          .prepare = SampleHalves::prepare};
}

Sample top_k_sample() {
  return {.name = "top_k",
          .run =
              [](const Workspace& w) {
                return top_k(w.ctx, w.in, w.columns, w.out, w.extra, options_of(descending)), AnyBuffer(w.extra);
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                std::vector<std::size_t> best(w.n);
                std::iota(best.begin(), best.end(), 0);
                std::partial_sort(best.data(), best.data() + w.columns, best.data() + w.n,
                                  [&](std::size_t a, std::size_t b) {
                                    return std::pair(w.numbers[b], a) < std::pair(w.numbers[a], b);
                                  });
                const std::string fault =
                    Numbers::read(w.out).difference(w.columns, [&](std::size_t i) { return w.numbers[best[i]]; });
                return fault.empty() ? got.difference(w.columns, [&](std::size_t i) { return best[i]; }) : fault;
              },
          .any_width = true};
}

}  // namespace

std::vector<Sample> search_samples() { return {search_sample()}; }

std::vector<Sample> merge_samples() { return {merge_sample()}; }

std::vector<Sample> sets_samples() { return {union_sample()}; }

std::vector<Sample> top_k_samples() { return {top_k_sample()}; }

}  // namespace wavecl::detail
