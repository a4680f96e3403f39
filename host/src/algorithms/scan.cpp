#include "algorithms/strategy.hpp"

namespace wavecl::detail {

Event scan(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const std::optional<Argument>& init,
           const Options& options) {
  const std::string_view call = init ? "exclusive_scan" : "inclusive_scan";
  const Type& type = in.type();
  const AnyBuffer target = output_view(call, out, in.size());
  check_overlap(call, in, target, true);
  check_usable(ctx, call, {&in, &target});
  if (in.empty()) return nothing_after(options.order);

  // How far a tile looks back varies from run to run, and with it the order in which floats are added.
  const bool look_back = ctx.profile().forward_progress && !(options.reproducible && type.is_float());
  Recipe recipe{call,
                "scan",
                "scan",
                "scan_cpu",
                type,
                operation_defines(options, type),
                options.text ? *options.text : std::string_view{}};
  recipe.defines.insert(
      recipe.defines.end(),
      {{"EXCLUSIVE", init.has_value()}, {"LOOK_BACK", look_back}, {"T_BITS", unsigned_type(type.size).name()}});
  const Strategy strategy(ctx, recipe);
  const std::size_t tiles = strategy.tiles(in.size());
  AnyBuffer state;
  if (tiles > 1 && look_back) {
    state = look_back_state(ctx, tiles * (type.size > 4 ? 2 : 1), in_chain(ctx, in, target, options.order));
  } else if (tiles > 1) {
    state = ctx.buffer(type, tiles);
    strategy.launch("total_tiles", tiles, read(in), in.size(), write(state), in_chain(ctx, in, target, options.order));
    scan(ctx, state, state, std::nullopt, options);
  }
  return strategy.launch("scan", tiles, read(in), in.size(), init.value_or(0), read_write(state), write(target),
                         options.order);
}

}  // namespace wavecl::detail
