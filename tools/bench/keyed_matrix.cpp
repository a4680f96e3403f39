// The algorithms on segments, keys, bins, sorted inputs and zips, each beside its peer, across mixes of lengths and
// bins.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "bench/array_cells.hpp"
#include "tooling/text.hpp"

namespace wavecl::bench {
namespace {

constexpr std::array<std::string_view, 15> algorithms_on_keys{
    "reduce_segments", "scan_segments", "sort_segments",    "reduce_by_key", "scan_by_key",
    "unique",          "histogram",     "reduce_by_index",  "scatter",       "lower_bound",
    "merge",           "set_union",     "set_intersection", "top_k",         "unique_by_key"};
constexpr auto keyed_algorithms = [] {
  std::array<std::string_view, algorithms_on_keys.size() + array_algorithms.size()> all;
  std::ranges::copy(array_algorithms, std::ranges::copy(algorithms_on_keys, all.begin()).out);
  return all;
}();
constexpr std::array<std::string_view, 2> keyed_types{"uint32", "double"};
constexpr std::array<std::string_view, 14> keyed_mixes{"ones",    "thousands", "huge",       "power-law", "many-empty",
                                                       "2-bins",  "256-bins",  "2^16-bins",  "2^24-bins", "one-hot-bin",
                                                       "best-10", "best-1000", "best-tenth", "random"};

bool moves_arrays(std::string_view algorithm) { return std::ranges::count(array_algorithms, algorithm) != 0; }

std::span<const std::string_view> mixes_of(std::string_view algorithm) {
  const std::span all(keyed_mixes);
  if (algorithm.ends_with("segments")) return all.first(5);
  if (algorithm.ends_with("by_key") || algorithm == "unique") return all.first(4);
  if (algorithm == "histogram" || algorithm == "reduce_by_index") return all.subspan(5, 5);
  return algorithm == "top_k" ? all.subspan(10, 3) : all.last(1);
}

/// In the power law, one segment in L is longer than L. With many empty, 15 in 16 are, and the others have 1 to 31
/// elements.
Words offsets_for(std::string_view mix, std::size_t n) {
  std::mt19937 engine(1);
  Words offsets{0};
  while (offsets.back() < n) {
    const std::size_t length = mix == "ones"        ? 1
                               : mix == "thousands" ? 1000
                               : mix == "huge"      ? n
                               : mix == "power-law" ? (std::size_t{1} << 32) / (engine() + 1)
                               : engine() % 16 == 0 ? 1 + engine() % 31
                                                    : 0;
    offsets.push_back(static_cast<std::uint32_t>(std::min(offsets.back() + length, n)));
  }
  return offsets;
}

/// A cell's `indices` and `count`.
std::pair<Words, std::size_t> indices_for(std::string_view algorithm, std::string_view mix, std::size_t n) {
  if (algorithm == "top_k")
    return {{}, std::min<std::size_t>(n, mix == "best-10" ? 10 : mix == "best-1000" ? 1000 : n / 10)};
  if (algorithm == "scatter" || moves_arrays(algorithm)) {
    Words positions(n);
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::shuffle(positions, std::mt19937(1));
    return {positions, n};
  }
  if (mix == "random") return {};
  if (tooling::contains(mix, "bin")) {
    const std::uint32_t count = mix == "2-bins" ? 2 : mix == "256-bins" ? 256 : mix == "2^24-bins" ? 1 << 24 : 1 << 16;
    Words bins = random_words(n);
    for (std::uint32_t& bin : bins) bin = mix == "one-hot-bin" ? 7 : bin % count;
    return {bins, count};
  }
  const Words offsets = offsets_for(mix, n);
  if (algorithm.ends_with("segments")) return {offsets, offsets.size() - 1};
  Words keys(n);
  for (std::uint32_t s = 0; s + 1 < offsets.size(); ++s)
    std::fill(keys.data() + offsets[s], keys.data() + offsets[s + 1], s);
  return {keys, offsets.size() - 1};
}

/// The halves of a sorted input hold numbers below n / 2, so that they have many in common.
template <class T>
Buffer<T> keyed_elements(const Context& ctx, std::string_view algorithm, std::size_t n) {
  const bool summed = algorithm.starts_with("reduce") || algorithm.starts_with("scan") || algorithm == "for_each";
  Buffer<T> elements = make_elements<T>(ctx, n, 0, summed);
  if (algorithm != "lower_bound" && algorithm != "merge" && !algorithm.starts_with("set_")) return elements;
  transform(ctx, ctx.buffer(random_words(n)), elements, "x % limit", let("limit", std::uint64_t{n / 2}));
  sort(ctx, elements.view(0, n / 2));
  if (algorithm != "lower_bound") sort(ctx, elements.view(n / 2, n - n / 2));
  return elements;
}

template <class T>
Contender our_keyed(const Bench& bench, const Cell& cell, const Buffer<T>& in) {
  const Context& ctx = bench.ctx;
  const std::string_view algorithm = cell.algorithm;
  const std::size_t count = cell.count;
  const auto indices = ctx.buffer(*cell.indices);
  const auto first = in.view(0, cell.n / 2);
  const auto second = in.view(cell.n / 2, cell.n - cell.n / 2);
  const auto out = ctx.buffer<T>(std::max(cell.n, count));
  const auto words = ctx.buffer<std::uint32_t>(out.size());
  const auto total = ctx.buffer<std::uint64_t>(1);
  for (const AnyBuffer& output : std::array<AnyBuffer, 3>{out, words, total}) ctx.fill(output.as<std::uint8_t>(), 0xDB);

  // Without a length, the result is as long as `total` says.
  const auto job = [&](std::function<void()> run, const AnyBuffer& result, std::optional<std::size_t> length = {}) {
    Contender ours = bench.ours(std::move(run));
    ours.result = [=] { return download(result.view(0, length ? *length : total.read()[0])); };
    return ours;
  };
  if (algorithm == "reduce_segments")
    return job([=, &ctx] { reduce_segments(ctx, in, by_offsets(indices), out); }, out, count);
  if (algorithm == "scan_segments")
    return job([=, &ctx] { inclusive_scan(ctx, in, out, by_offsets(indices)); }, out, cell.n);
  if (algorithm == "reduce_by_key")
    return job([=, &ctx] { reduce_by_key_into(ctx, indices, in, words, out, total); }, out);
  if (algorithm == "scan_by_key") return job([=, &ctx] { inclusive_scan(ctx, in, out, by_key(indices)); }, out, cell.n);
  if (algorithm == "unique") return job([=, &ctx] { unique_into(ctx, indices, words, total); }, words);
  if (algorithm == "unique_by_key")
    return job([=, &ctx] { unique_by_key_into(ctx, indices, in, words, out, total); }, out);
  if (algorithm == "histogram") return job([=, &ctx] { histogram(ctx, indices, words.view(0, count)); }, words, count);
  if (algorithm == "reduce_by_index")
    return job([=, &ctx] { reduce_by_index(ctx, indices, in, out.view(0, count)); }, out, count);
  if (algorithm == "scatter") return job([=, &ctx] { scatter(ctx, in, indices, out); }, out, cell.n);
  if (algorithm == "lower_bound")
    return job([=, &ctx] { lower_bound(ctx, first, second, words); }, words, second.size());
  if (algorithm == "merge") return job([=, &ctx] { merge(ctx, first, second, out); }, out, cell.n);
  if (algorithm == "set_union") return job([=, &ctx] { set_union_into(ctx, first, second, out, total); }, out);
  if (algorithm == "set_intersection")
    return job([=, &ctx] { set_intersection_into(ctx, first, second, out, total); }, out);
  if (algorithm == "top_k") return job([=, &ctx] { top_k(ctx, in, count, out, words); }, out, count);
  const auto keys = out.view(0, cell.n);
  Contender ours = job([=, &ctx] { sort(ctx, keys, by_offsets(indices)); }, keys, cell.n);
  ours.reset = [=, &ctx] { ctx.copy(keys, in); };
  return ours;
}

void measure_keyed_work(Bench& bench, Matrix& matrix, const MatrixChoice& choice, std::string_view algorithm,
                        std::string_view mix, std::size_t n) {
  const std::pair<Words, std::size_t> indices = indices_for(algorithm, mix, n);
  for (const std::string_view type : keyed_types) {
    const bool has_values = algorithm != "unique" && algorithm != "histogram" && algorithm != "find_if";
    if (!choice.wants(type, keyed_types) || (type == "double" && !(has_values && bench.ctx.profile().doubles)))
      continue;
    const auto measure = [&]<class T>(T) {
      const Buffer<T> in = keyed_elements<T>(bench.ctx, algorithm, n);
      const Words host = download(in);
      const Cell cell{algorithm,      type,          n, host.data(), bench.ctx.profile().name, bench.on_cpu(),
                      &indices.first, indices.second};
      const std::string work = mix == "random" ? std::string(algorithm) : fmt::format("{} {}", algorithm, mix);
      if (moves_arrays(algorithm)) {
        measure_cell(bench, matrix, cell, work, "wavecl_array_peers", our_arrays(bench, cell, in));
      } else {
        measure_cell(bench, matrix, cell, work, "wavecl_keyed_peers", our_keyed(bench, cell, in));
      }
    };
    type == "double" ? measure(double{}) : measure(std::uint32_t{});
  }
}

}  // namespace

std::vector<std::string> keyed_matrix_words() { return all_words({keyed_algorithms, keyed_types, keyed_mixes}); }

Matrix measure_keyed_matrix(Bench& bench, const MatrixChoice& choice) {
  Matrix matrix;
  for (const std::size_t n : choice.sizes_on(bench, {1 << 16, 1 << 20, 1 << 24, 1 << 27})) {
    for (const std::string_view algorithm : keyed_algorithms) {
      for (const std::string_view mix : mixes_of(algorithm)) {
        if (choice.wants(algorithm, keyed_algorithms) && choice.wants(mix, keyed_mixes))
          measure_keyed_work(bench, matrix, choice, algorithm, mix, n);
      }
    }
    bench.ctx.release_pool();
  }
  report_matrix(bench, matrix);
  return matrix;
}

}  // namespace wavecl::bench
