#include "algorithms/catalogue.hpp"
#include "support/types.hpp"

namespace wavecl::detail {

const Descriptor& scan_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "scan",
                                                       .folder = "scan",
                                                       .knobs = {group_knob(), items_knob(16, {24, 32, 48, 64, 80, 96}),
                                                                 pack_knob({2, 4}), pause_knob(), chunk_knob(16384)},
                                                       .looks_back = true};
  return *descriptor;
}

void add_vector_operation(Recipe& recipe, const Options& options) {
  const ElementType& element = recipe.types.front().element;
  if (options.expression || !element.type.is_number()) return;
  const Operation operation = element.is_bool && operation_of(options) == sum ? maximum : operation_of(options);
  recipe.defines.emplace_back("COMBINE_16",
                              built_in_shape(operation, {vector_type(element.type.scalar, 16)}).expression);
}

Event scan_from(const Context& ctx, const Source& in, const Source& out, bool exclusive,
                const std::optional<HostValue>& start, const Options& options) {
  const std::string_view call = exclusive ? "exclusive_scan" : "inclusive_scan";
  const AnyBuffer target = output_view(call, out.buffer, in.size);
  const Port input = Port::input(call, in);
  const Port operation = operation_port(call, options, in.element, start);
  input.check_overlap(call, target, true);
  operation.check_overlap(call, target, false);
  if (in.size == 0) return nothing_after(options.order);

  const ElementType& element = input.element();
  const bool look_back = scan_looks_back(ctx, element, options);
  const Port output = Port::output(out.element, target);
  const auto local_bytes = [&](std::size_t group, std::size_t) { return group * element.type.size; };
  Recipe recipe{call,
                scan_algorithm(),
                in,
                {&input, &operation, &output},
                {{"T", element}},
                {{"EXCLUSIVE", exclusive}, {"LOOK_BACK", look_back}},
                local_bytes};
  add_vector_operation(recipe, options);
  const Strategy strategy(ctx, recipe);

  const std::size_t tiles = strategy.tiles(in.size);
  const ArrayLength n(in);
  TileState state;
  if (tiles > 1 && look_back) {
    state =
        look_back_state(ctx, 1 + tiles * divide_up(element.type.size, 4), input.main_buffer(), target, options.order);
  } else if (tiles > 1) {
    state = {scratch_for(ctx, element, tiles)};
    strategy.launch("total_tiles", strategy.groups(tiles), input, operation, n, write(state.buffer),
                    in_chain(ctx, input.main_buffer(), target, options.order));
    const Source totals = n.derived(ctx, tiles, "(n + unit - 1) / unit", strategy.tile(), options.order)
                              .of(plain_source(element, state.buffer.as(element.type)));
    scan_from(ctx, totals, totals, false, {}, options);
  }
  return strategy.launch("scan", strategy.groups(tiles), input, operation, output, n, state, options.order);
}

Event scan(const Context& ctx, const Source& in, const AnyBuffer& out, bool exclusive, const Options& options) {
  const auto start = given_start(exclusive ? "exclusive_scan" : "inclusive_scan", options, in.element);
  if (options.segments) return scan_segments(ctx, in, out, exclusive, start, options);
  return scan_from(ctx, in, plain_source(in.element, out), exclusive, start, options);
}

}  // namespace wavecl::detail
