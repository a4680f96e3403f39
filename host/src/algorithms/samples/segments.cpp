// The samples of the algorithms on segments.

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {
namespace {

/// The segments of the samples. Their lengths run through 0, 1, 4, 9 and so on, up to 99 * 99, again and again.
struct SampleSegments {
  explicit SampleSegments(const Workspace& work);

  std::size_t size() const { return starts.size() - 1; }
  /// For `Sample::prepare`. It leaves the offsets in `Workspace::extra`.
  static void prepare(const Workspace& work);
  Segments prepared(const Workspace& work) const { return by_offsets(work.extra.view(0, starts.size())); }

  std::vector<std::uint32_t> starts;
};

SampleSegments::SampleSegments(const Workspace& work) : starts{0} {
  for (std::size_t s = 0; starts.back() < work.n && starts.size() < work.n - 1; ++s)
    starts.push_back(static_cast<std::uint32_t>(std::min(starts.back() + s % 100 * (s % 100), work.n)));
  starts.back() = static_cast<std::uint32_t>(work.n);
}

void SampleSegments::prepare(const Workspace& work) {
  const SampleSegments segments(work);
  work.ctx.copy(work.extra.view(0, segments.starts.size()), work.ctx.buffer(segments.starts));
}

/// What is wrong with the sums of the numbers between these offsets.
std::string segment_sums_fault(const Workspace& w, const Numbers& got, const std::vector<std::uint32_t>& starts) {
  return got.difference(starts.size() - 1, [&](std::size_t s) {
    std::uint64_t total = 0;
    for (std::size_t i = starts[s]; i < starts[s + 1]; ++i) total += w.numbers[i];
    return total;
  });
}

Sample segment_sums_sample() {
  return {.name = "reduce_segments",
          .run =
              [](const Workspace& w) {
                return reduce_segments(w.ctx, w.in, SampleSegments(w).prepared(w), w.out, Options()), w.out;
              },
          .fault = [](const Workspace& w,
                      const Numbers& got) { return segment_sums_fault(w, got, SampleSegments(w).starts); },
          .any_width = true,
          .prepare = SampleSegments::prepare};
}

Sample run_sums_sample() {
  return {.name = "reduce_by_key",
          .run =
              [](const Workspace& w) {
                reduce_by_key_into(w.ctx, lazy<std::uint32_t>(w.words(), "x % 16 == 0"), w.words(), w.extra,
                                   w.out.as<std::uint32_t>(), w.count);
                return w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                const auto key = [&](std::size_t i) { return w.numbers[i] % 16 == 0; };
                std::vector<std::uint32_t> starts{0};
                for (std::uint32_t i = 1; i <= w.n; ++i) {
                  if (i == w.n || key(i) != key(i - 1)) starts.push_back(i);
                }
                const std::size_t runs = starts.size() - 1;
                if (w.count.read()[0] != runs) return fmt::format("the count is not {}", runs);
                const std::string fault =
                    Numbers::read(w.extra).difference(runs, [&](std::size_t s) { return key(starts[s]); });
                return fault.empty() ? segment_sums_fault(w, got, starts) : fault;
              }};
}

Sample segmented_sort_sample() {
  return {.name = "sort by offsets",
          .run =
              [](const Workspace& w) {
                return radix_sort(w.ctx, w.out, nullptr, w.n, options_of(SampleSegments(w).prepared(w))), w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                const SampleSegments segments(w);
                std::vector<std::uint64_t> keys(w.n);
                for (std::size_t i = 0; i < w.n; ++i) keys[i] = w.numbers[i];
                for (std::size_t s = 0; s < segments.size(); ++s)
                  std::sort(keys.data() + segments.starts[s], keys.data() + segments.starts[s + 1]);
                return got.difference(w.n, [&](std::size_t i) { return keys[i]; });
              },
          .any_width = true,
          .prepare = [](const Workspace& w) { copy_in_to_out(w), SampleSegments::prepare(w); },
          .in_place = true};
}

}  // namespace

std::vector<Sample> reduce_segments_samples() { return {segment_sums_sample()}; }

std::vector<Sample> reduce_by_key_samples() { return {run_sums_sample()}; }

std::vector<Sample> scan_segments_samples() {
  return {{.name = "scan by offsets",
           .run =
               [](const Workspace& w) {
                 return scan(w.ctx, w.in, w.out, false, options_of(SampleSegments(w).prepared(w))), w.out;
               },
           .fault =
               [](const Workspace& w, const Numbers& got) {
                 const SampleSegments segments(w);
                 return got.difference(w.n, [&](std::size_t i) {
                   return w.numbers[i] + (std::ranges::binary_search(segments.starts, i) ? 0 : got[i - 1]);
                 });
               },
           .any_width = true,
           .prepare = SampleSegments::prepare},
          {.name = "exclusive_scan by key",
           .run =
               [](const Workspace& w) {
                 const auto options = options_of(3, by_key(lazy<std::uint32_t>(w.words(), "x % 64 == 0")));
                 return scan(w.ctx, w.in, w.out, true, options), w.out;
               },
           .fault =
               [](const Workspace& w, const Numbers& got) {
                 const auto key = [&](std::size_t i) { return w.numbers[i] % 64 == 0; };
                 return got.difference(w.n, [&](std::size_t i) {
                   return i == 0 || key(i) != key(i - 1) ? 3 : w.numbers[i - 1] + got[i - 1];
                 });
               }}};
}

std::vector<Sample> sort_segments_samples() { return {segmented_sort_sample()}; }

}  // namespace wavecl::detail
