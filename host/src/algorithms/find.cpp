#include <fmt/core.h>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

const Descriptor& find_algorithm() {
  static const auto* const descriptor =
      new Descriptor{"find", "find", {group_knob(), items_knob(16, {8, 16, 32}), chunk_knob(16384)}};
  return *descriptor;
}

Event find_if(const Context& ctx, const Source& in, Count position, std::string_view predicate,
              const Options& options) {
  const std::string_view call = "find_if";
  const Source holds = make_lazy(call, element_of<bool>(), 0, {&in, 1}, predicate, options.bindings);
  const Port input = Port::input(call, holds);
  const AnyBuffer result =
      position.buffer ? output_view(call, *position.buffer, 1) : result_buffer(ctx, type_of<std::uint64_t>());
  input.check_overlap(call, result, false);
  check_usable(ctx, call, result);
  const ArrayLength n = ArrayLength(holds).apart_from(ctx, &result, options.order);
  const auto finish = [&](Event last) {
    if (!position.waited) return last;
    const std::size_t found = result.as<std::uint64_t>().read()[0];
    *position.waited = found < n.read() ? found : n.most;
    return last;
  };
  if (n.most == 0) return finish(ctx.fill(result.as<std::uint64_t>(), 0, options.order));

  const bool is_one_launch = groups_can_pass_data(ctx);
  const Strategy strategy(
      ctx, {call, find_algorithm(), n, {&input}, {{"T", input.element()}}, {{"ONE_LAUNCH", is_one_launch}}});
  const std::size_t tiles = strategy.tiles(n.most);
  if (tiles >= UINT32_MAX) {
    throw ArgumentError(fmt::format("find_if: it takes fewer than {} elements here. Search a view at a time.",
                                    grouped(strategy.tile() * (UINT32_MAX - 1))));
  }
  // A CPU runs one group after another, so each takes one tile, in order.
  const std::size_t groups =
      strategy.on_cpu() ? strategy.groups(tiles) : std::min(tiles, 4 * target_of(ctx).compute_units);
  if (is_one_launch)
    return finish(strategy.launch("find", groups, input, n, write(result), queue_scratch, options.order));
  const auto found = scratch_buffer<std::uint32_t>(ctx, 1);
  ctx.fill(found, 0U, in_chain(ctx, input.main_buffer(), result, options.order));
  strategy.launch("find_tile", groups, input, n, read_write(found), options.order);
  return finish(strategy.launch("find_position", 1, input, n, read(found), write(result), options.order));
}

}  // namespace wavecl::detail
