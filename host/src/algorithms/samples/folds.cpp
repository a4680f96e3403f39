// The samples of the reductions.

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {
namespace {

WAVECL_STRUCT(Bounds, float low, high;);

template <class Term>
auto total_of(const Workspace& w, const Term& term) {
  decltype(term(0)) total = 0;
  for (std::size_t i = 0; i < w.n; ++i) total += term(i);
  return total;
}

template <class Term>
std::string whole_sum_fault(const Workspace& w, const Numbers& got, const Term& term) {
  return got.difference(1, [&](std::size_t) { return total_of(w, term); });
}

/// Loose, for the benchmark's peers, which add long runs in order.
template <class Term>
std::string real_sum_fault(const Workspace& w, const Numbers& got, const Term& term) {
  return got.real_difference(
      1, 1e-3, [&](std::size_t) { return total_of(w, [&](std::size_t i) -> double { return term(i); }); });
}

template <class T, class... Rest>
AnyBuffer sample_reduce(const Workspace& w, const Input<T>& in, const Rest&... rest) {
  const auto result = w.out.as<std::byte>().view(0, sizeof(T)).template as<T>();
  reduce_into(w.ctx, in, result, rest...);
  return result.template as<std::uint32_t>();
}

/// The first position whose float is the least, or the greatest.
template <bool Greatest>
std::size_t extreme_position(const Workspace& w) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < w.n; ++i)
    best = (Greatest ? w.real(i) > w.real(best) : w.real(i) < w.real(best)) ? i : best;
  return best;
}

template <bool Greatest>
Sample extremum_sample(std::string_view name) {
  return {.name = name,
          .run =
              [](const Workspace& w) {
                return extremum(w.ctx, input_of(w.reals), w.count, Greatest, {}), AnyBuffer(w.count);
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                return got.difference(1, [&](std::size_t) { return extreme_position<Greatest>(w); });
              },
          .words_moved = Greatest ? 1 : 0};
}

/// Sums the numbers as a matrix, whose rows are as long as the workspace's, or of a `Narrow` odd length.
template <std::size_t Axis, bool Narrow>
Sample axis_sample(std::string_view name) {
  static constexpr auto shape_of = [](const Workspace& w) {
    const std::size_t columns = Narrow ? std::min<std::size_t>(w.n, 37) : w.columns;
    return std::vector{w.n / columns, columns};
  };
  return {.name = name,
          .run =
              [](const Workspace& w) {
                const std::vector<std::size_t> shape = shape_of(w);
                const Source matrix = plain_source(w.in.element, w.in.buffer.view(0, shape[0] * shape[1]));
                reduce_axis(w.ctx, matrix, w.out, shape, Axis, Options());
                return w.out.view(0, shape[1 - Axis]);
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                const std::vector<std::size_t> shape = shape_of(w);
                std::vector<std::uint64_t> sums(shape[1 - Axis]);
                for (std::size_t y = 0; y < shape[0]; ++y) {
                  for (std::size_t x = 0; x < shape[1]; ++x) sums[Axis == 0 ? x : y] += w.numbers[y * shape[1] + x];
                }
                return got.difference(sums.size(), [&](std::size_t i) { return sums[i]; });
              },
          .words_moved = Narrow ? 0 : 1,
          .any_width = true};
}

}  // namespace

std::vector<Sample> reduce_samples() {
  return {
      {.name = "reduce",
       .run = [](const Workspace& w) { return reduce(w.ctx, w.in, w.out, Options()), w.out.view(0, 1); },
       .fault = [](const Workspace& w,
                   const Numbers& got) { return whole_sum_fault(w, got, [&](std::size_t i) { return w.numbers[i]; }); },
       .words_moved = 1,
       .any_width = true},
      {.name = "reduce_float",
       .run = [](const Workspace& w) { return sample_reduce(w, w.reals); },
       .fault = [](const Workspace& w,
                   const Numbers& got) { return real_sum_fault(w, got, [&](std::size_t i) { return w.real(i); }); },
       .words_moved = 1},
      {.name = "sum_of_squares",
       .run = [](const Workspace& w) { return sample_reduce(w, lazy<float>(w.reals, "x * x")); },
       .fault =
           [](const Workspace& w, const Numbers& got) {
             return real_sum_fault(w, got, [&](std::size_t i) { return w.real(i) * w.real(i); });
           },
       .words_moved = 1},
      {.name = "dot",
       .run = [](const Workspace& w) { return sample_reduce(w, lazy<float>(w.reals, w.extra.as<float>(), "a * b")); },
       .fault =
           [](const Workspace& w, const Numbers& got) {
             return real_sum_fault(w, got, [&](std::size_t i) { return w.real(i) * w.real(w.n - 1 - i); });
           },
       .words_moved = 2,
       .prepare = [](const Workspace& w) { wavecl::reverse(w.ctx, w.reals, w.extra.as<float>()); }},
      {.name = "count",
       .run =
           [](const Workspace& w) { return sample_reduce(w, lazy<std::uint32_t>(w.reals, "x > t", let("t", 0.5F))); },
       .fault =
           [](const Workspace& w, const Numbers& got) {
             return whole_sum_fault(w, got, [&](std::size_t i) -> std::size_t { return w.real(i) > 0.5F; });
           },
       .words_moved = 1},
      {.name = "min_and_max",
       .run =
           [](const Workspace& w) {
             return sample_reduce(w, lazy<Bounds>(w.reals, "(Bounds){x, x}"),
                                  "(Bounds){min(a.low, b.low), max(a.high, b.high)}", Bounds{INFINITY, -INFINITY});
           },
       .fault =
           [](const Workspace& w, const Numbers& got) {
             return got.real_difference(2, 0, [&](std::size_t k) {
               return w.real(k == 0 ? extreme_position<false>(w) : extreme_position<true>(w));
             });
           },
       .words_moved = 1}};
}

std::vector<Sample> extremum_samples() { return {extremum_sample<true>("argmax"), extremum_sample<false>("argmin")}; }

std::vector<Sample> axis_samples() {
  return {axis_sample<0, false>("reduce_columns"), axis_sample<1, false>("reduce_rows"),
          axis_sample<0, true>("reduce of long columns"), axis_sample<1, true>("reduce of short rows")};
}

}  // namespace wavecl::detail
