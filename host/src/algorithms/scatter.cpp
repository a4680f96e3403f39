#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

const Descriptor& scatter_algorithm() {
  static const auto* const descriptor =
      new Descriptor{"scatter", "scatter", {group_knob(), items_knob(4, {2, 4, 8}), chunk_knob()}, 1};
  return *descriptor;
}

namespace {

/// Puts each element of `in` into `output`, which has `room` places, at its position.
Event put_at(const Context& ctx, std::string_view call, const Source& in, const Source& positions, const Port& output,
             std::span<const AnyBuffer> written, std::size_t room, const After& order) {
  check_same_length(call, "elements", in.size, "positions", positions.size);
  const Port input = Port::input(call, in);
  const Port targets = Port::input(call, as_places(positions, room)).named("Positions");
  check_apart(call, {&input, &targets, &output}, written);
  if (in.size == 0 || room == 0) return nothing_after(order);
  const Strategy strategy(ctx,
                          {call, scatter_algorithm(), in.size, {&input, &targets, &output}, {{"T", input.element()}}});
  return strategy.launch("scatter", strategy.tiles(in.size), input, targets, output, in.size, room, order);
}

}  // namespace

Event scatter(const Context& ctx, const Source& in, const Source& positions, const AnyBuffer& out, const After& order) {
  return put_at(ctx, "scatter", in, positions, Port::output(in.element, out, Access::read_write), {&out, 1}, out.size(),
                order);
}

Event scatter_arrays(const Context& ctx, Arrays in, const Source& positions, Arrays out, const After& order) {
  const Source all = all_positions(in.front().size);
  return put_at(ctx, "scatter", all, positions, Port::moving("scatter", all.element, in, out, Access::read_write),
                buffers_of(out), out.front().size, order);
}

Event gather(const Context& ctx, std::string_view call, Arrays in, const Source& positions, Arrays out, Access access,
             const After& order) {
  const std::size_t n = positions.size;
  ShortList<Source, 2> targets;
  for (const Source& array : out) targets.push_back(plain_source(array.element, output_view(call, array.buffer, n)));
  const Source origins = as_places(positions, in.front().size);
  return put_at(ctx, call, origins, all_positions(n), Port::moving(call, origins.element, in, targets, access),
                buffers_of(targets), n, order);
}

}  // namespace wavecl::detail
