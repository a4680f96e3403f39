#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "launch/queue_scratch.hpp"

namespace wavecl::detail {

namespace {

const Descriptor* describe_reduction(std::string_view name) {
  return new Descriptor{name,
                        "reduce",
                        {group_knob(),
                         items_knob(16, {16, 32, 64}),
                         {"ROUNDS", 16, 1, 256},
                         {"SPREAD", 8, 1, 64, {2, 4, 8}},
                         chunk_knob(16384)}};
}

}  // namespace

const Descriptor& reduce_algorithm() {
  static const auto* const descriptor = describe_reduction("reduce");
  return *descriptor;
}

const Descriptor& extremum_algorithm() {
  static const auto* const descriptor = describe_reduction("extremum");
  return *descriptor;
}

Event fold_into(const Context& ctx, std::string_view call, const Source& in, const Port& operation, const Port& out,
                const After& order, bool finds_least) {
  const Port input = Port::input(call, in);
  const ElementType& element = input.element();
  const AnyBuffer target = out.main_buffer();
  operation.check_overlap(call, target, false);
  const ArrayLength n = ArrayLength(in).apart_from(ctx, &target, order);
  // Two launches keep the result apart from an input that it overlaps.
  const bool overlaps = input.overlaps(target);
  const bool look_back = target_of(ctx).forward_progress && !overlaps;
  const auto local_bytes = [&](std::size_t group, std::size_t) { return group * element.type.size; };
  const Strategy strategy(ctx, {call,
                                finds_least ? extremum_algorithm() : reduce_algorithm(),
                                n,
                                {&input, &operation, &out},
                                {{"T", element}},
                                {{"FINDS_LEAST", finds_least ? element.type.size : 0}, {"LOOK_BACK", look_back}},
                                local_bytes,
                                true});

  // A few tiles take one group longer than many would, but less than another launch.
  const bool is_one_launch = look_back && !strategy.on_cpu();
  const std::size_t tiles = strategy.tiles(in.size);
  // SPREAD groups for each compute unit run side by side, and none should be left to run after them alone. A group
  // takes at most ROUNDS tiles, so that floats are still summed as a tree.
  const std::size_t side_by_side = strategy.parameter("SPREAD") * target_of(ctx).compute_units;
  const std::size_t groups =
      tiles <= (is_one_launch ? 2 : 4)
          ? 1
          : std::min(tiles, round_up(divide_up(tiles, strategy.parameter("ROUNDS")), side_by_side));
  if (strategy.on_cpu() && look_back && groups_can_pass_data(ctx) && groups > 1 &&
      groups * element.type.size <= sizeof(std::uint64_t) * QueueScratch::loose_words) {
    return strategy.launch("reduce", groups, input, operation, out, n, queue_scratch, order);
  }
  if (is_one_launch || (groups == 1 && !overlaps)) {
    const TileState partials = groups == 1 ? TileState{}
                                           : look_back_state(ctx, 1 + groups * divide_up(element.type.size, 4),
                                                             input.main_buffer(), target, order);
    return strategy.launch("reduce", groups, input, operation, out, n, partials, order);
  }
  const AnyBuffer partials = scratch_for(ctx, element, groups);
  strategy.launch("reduce", groups, input, operation, out.only(0, 0), n, TileState{partials, Access::write},
                  in_chain(ctx, input.main_buffer(), target, order));
  return strategy.launch("finish", 1, operation, out, n, groups, read_write(partials));
}

Event reduce(const Context& ctx, const Source& in, const AnyBuffer& result, const Options& options) {
  const AnyBuffer target = output_view("reduce", result, 1);
  if (in.size == 0) return fill_with(ctx, target, fold_of_nothing("reduce", options, in.element), options.order);
  const std::optional<HostValue> start = reduce_start("reduce", options, in.element);
  const Port operation = in.count && !start ? operation_port("reduce", options, in.element,
                                                             fold_of_nothing("reduce", options, in.element), false)
                                            : operation_port("reduce", options, in.element, start);
  return fold_into(ctx, "reduce", in, operation, Port::output(in.element, target).whole(), options.order);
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
  static const auto* const ranks = new Binding(code("#include <wavecl/algorithms/reduce/extremum.cl>"));
  const Source keys =
      make_lazy(call, key, 0, {&in, 1}, expressions.at((wide ? 2 : 0) + (greatest ? 1 : 0)), {ranks, 1});
  const Options least =
      wide ? Options{.expression = "(a.x < b.x) | ((a.x == b.x) & (a.y < b.y)) ? a : b"} : Options{minimum};
  return fold_into(ctx, call, keys, operation_port(call, least, key, {}),
                   Port::converting(key, wide ? "x.y" : "(uint)x", element_of<std::uint64_t>(), target).whole(), order,
                   true);
}

}  // namespace wavecl::detail
