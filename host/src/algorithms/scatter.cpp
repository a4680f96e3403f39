// scatter, and gather, which has its kernels.

#include "algorithms/gather.hpp"

namespace wavecl::detail {

const Descriptor& scatter_algorithm() {
  static const auto* const descriptor =
      new Descriptor{"scatter", "scatter", {group_knob(), items_knob(4, {2, 4, 8}), chunk_knob()}, 1};
  return *descriptor;
}

namespace {

/// Puts each element of `in` into `output`, which has `room` places, at its position.
Event put_at(const Context& ctx, const Source& in, const Source& positions, const Port& output,
             std::span<const AnyBuffer> written, const ArrayLength& room, const After& order) {
  const std::string_view call = "scatter";
  const ArrayLength n = common_length(call, "elements", in, "positions", positions);
  const Port input = Port::input(call, in);
  const Port targets = Port::input(call, places_within(call, positions, room)).named("Positions");
  check_apart(call, {&input, &targets, &output}, written);
  if (in.size == 0 || room.most == 0) return nothing_after(order);
  const Strategy strategy(ctx, {call, scatter_algorithm(), n, {&input, &targets, &output}, {{"T", input.element()}}});
  return strategy.launch("scatter", strategy.groups_for_tiles(n), input, targets, output, n, room.most, order);
}

}  // namespace

Event scatter(const Context& ctx, const Source& in, const Source& positions, const Source& out, const After& order) {
  return put_at(ctx, in, positions, Port::output(in.element, out.buffer, Access::read_write), {&out.buffer, 1}, out,
                order);
}

Event scatter_arrays(const Context& ctx, Arrays in, const Source& positions, Arrays out, const After& order) {
  const Source all = zip_length("scatter", in).of(all_positions(in.front().size));
  return put_at(ctx, all, positions, Port::moving("scatter", all.element, in, out, Access::read_write), buffers_of(out),
                zip_length("scatter", out), order);
}

Gather::Gather(const Context& ctx, std::string_view call, Arrays in, const Source& positions, Arrays out, Access access)
    : n_(positions.size, common_count(call, positions.count, zip_length(call, out).count)),
      input_(Port::input(
          call, places_within(call, positions, access == Access::write ? in.front().size : zip_length(call, in)))),
      output_(Port::moving(call, input_.element(), in, out, access)) {
  prepare(ctx, call, out);
}

Gather::Gather(const Context& ctx, std::string_view call, const Source& rows, Arrays out)
    : n_(rows), input_(Port::input(call, rows).untiled()), output_(Port::splitting(rows.element, out).untiled()) {
  prepare(ctx, call, out);
}

void Gather::prepare(const Context& ctx, std::string_view call, Arrays out) {
  BufferList targets;
  for (const Source& array : out) targets.push_back(output_view(call, array.buffer, n_.most));
  check_apart(call, {&input_, &output_}, targets);
  if (n_.most == 0) return;
  strategy_.emplace(
      ctx, Recipe{call, scatter_algorithm(), n_, {&input_, &output_}, {{"T", input_.element()}}, {{"GATHERS", true}}});
}

Event Gather::run(const After& order) const {
  if (!strategy_) return nothing_after(order);
  return strategy_->launch("gather", strategy_->groups_for_tiles(n_), input_, output_.only(0, n_.most), n_, order);
}

std::vector<Source> scratch_like(const Context& ctx, Arrays arrays) {
  std::vector<Source> copies;
  for (const Source& array : arrays)
    copies.push_back({array.element, array.size, scratch_buffer(ctx, array.element.type, array.size), {}, array.count});
  return copies;
}

Event copy_arrays(const Context& ctx, std::string_view call, Arrays in, Arrays out, const ArrayLength& n,
                  const After& order) {
  return Gather(ctx, call, in, n.of(all_positions(n.most)), out, Access::write).run(order);
}

}  // namespace wavecl::detail
