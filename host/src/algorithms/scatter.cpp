#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

const Descriptor& scatter_algorithm() {
  static const auto* const descriptor =
      new Descriptor{"scatter", "scatter", {group_knob(), items_knob(4, {2, 4, 8}), chunk_knob()}, 1};
  return *descriptor;
}

Event scatter(const Context& ctx, const Source& in, const Source& positions, const AnyBuffer& out, const After& order) {
  const std::string_view call = "scatter";
  check_same_length(call, "elements", in.size, "positions", positions.size);
  const Port input = Port::input(call, in);
  const Port targets = Port::input(call, as_places(positions, out.size())).named("Positions");
  check_apart(call, {&input, &targets}, {out});
  if (in.size == 0 || out.empty()) return nothing_after(order);
  const Port output = Port::output(in.element, out, Access::read_write);
  const Strategy strategy(ctx,
                          {call, scatter_algorithm(), in.size, {&input, &targets, &output}, {{"T", input.element()}}});
  return strategy.launch("scatter", strategy.tiles(in.size), input, targets, output, in.size, out.size(), order);
}

}  // namespace wavecl::detail
