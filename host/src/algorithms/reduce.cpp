#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "algorithms/core/operation.hpp"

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
       .words_moved = 1},
      extremum_sample<true>("argmax"),
      extremum_sample<false>("argmin")};
}

}  // namespace

const Descriptor& reduce_algorithm() {
  static const auto* const descriptor = new Descriptor{
      "reduce",
      "reduce",
      {group_knob(), items_knob(16, {16, 32}), {"ROUNDS", 16, 1, 256, {2, 4, 16, 64}}, chunk_knob(16384)},
      reduce_samples()};
  return *descriptor;
}

Event fold_into(const Context& ctx, std::string_view call, const Source& in, const Port& operation, const Port& out,
                const After& order, bool finds_least) {
  const Port input = Port::input(call, in);
  const ElementType& element = input.element();
  const AnyBuffer& target = out.main_buffer();
  operation.check_overlap(call, target, false);
  // Two launches keep the result apart from an input that it overlaps.
  const bool overlaps = input.overlaps(target);
  const bool look_back = target_of(ctx).forward_progress && !overlaps;
  const auto local_bytes = [&](std::size_t group, std::size_t) { return group * element.type.size; };
  const Strategy strategy(ctx, {call,
                                reduce_algorithm(),
                                in.size,
                                {&input, &operation, &out},
                                {{"T", element}},
                                {{"FINDS_LEAST", finds_least ? element.type.size : 0}, {"LOOK_BACK", look_back}},
                                local_bytes,
                                true});

  // A few tiles take one group longer than many would, but less than another launch.
  const bool is_one_launch = look_back && !strategy.on_cpu();
  const std::size_t tiles = strategy.tiles(in.size);
  const std::size_t enough_groups = 8 * target_of(ctx).compute_units;
  const std::size_t rounds = tiles <= (is_one_launch ? 2 : 4)
                                 ? tiles
                                 : std::clamp<std::size_t>(tiles / enough_groups, 1, strategy.parameter("ROUNDS"));
  const std::size_t groups = divide_up(tiles, rounds);
  if (is_one_launch || (groups == 1 && !overlaps)) {
    const TileState partials = groups == 1 ? TileState{}
                                           : look_back_state(ctx, groups * divide_up(element.type.size, 4),
                                                             input.main_buffer(), target, order);
    return strategy.launch("reduce", groups, input, operation, out, in.size, rounds, partials, order);
  }
  const AnyBuffer partials = scratch_for(ctx, element, groups);
  strategy.launch("reduce", groups, input, operation, out.only(0, 0), in.size, rounds,
                  TileState{partials, Access::write}, in_chain(ctx, input.main_buffer(), target, order));
  return strategy.launch("finish", 1, operation, out, groups, read_write(partials));
}

Event reduce(const Context& ctx, const Source& in, const AnyBuffer& result, const Options& options) {
  const AnyBuffer target = output_view("reduce", result, 1);
  if (in.size == 0) return fill_with(ctx, target, fold_of_nothing("reduce", options, in.element), options.order);
  return fold_into(ctx, "reduce", in,
                   operation_port("reduce", options, in.element, reduce_start("reduce", options, in.element)),
                   Port::output(in.element, target), options.order);
}

Event extremum(const Context& ctx, const Source& in, const AnyBuffer& result, bool greatest, const After& order) {
  const std::string_view call = greatest ? "argmax" : "argmin";
  const AnyBuffer target = output_view(call, result, 1);
  if (in.size == 0) return ctx.fill(target.as<std::uint64_t>(), 0, order);
  // A rank and a position share a word where both fit.
  const bool wide = in.element.type.size > 4 || in.size >> 32 != 0;
  const ElementType key = wide ? element_of<cl_ulong2>() : element_of<std::uint64_t>();
  constexpr std::array<std::string_view, 4> expressions{
      "(ulong)wavecl_rank(x, false) << 32 | (uint)i", "(ulong)wavecl_rank(x, true) << 32 | (uint)i",
      "(ulong2)((ulong)wavecl_rank(x, false), i)", "(ulong2)((ulong)wavecl_rank(x, true), i)"};
  const Source keys = make_lazy(call, key, 0, {in}, expressions.at((wide ? 2 : 0) + (greatest ? 1 : 0)),
                                std::array{code("#include <wavecl/algorithms/reduce/extremum.cl>")});
  const Options least = wide ? Options("(a.x < b.x) | ((a.x == b.x) & (a.y < b.y)) ? a : b") : Options(minimum);
  return fold_into(ctx, call, keys, operation_port(call, least, key, {}),
                   Port::converting(key, wide ? "x.y" : "(uint)x", element_of<std::uint64_t>(), target), order, true);
}

}  // namespace wavecl::detail
