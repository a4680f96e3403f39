#include <algorithm>

#include "algorithms/cuts.hpp"

namespace wavecl::detail {

const Descriptor& scan_segments_algorithm() {
  static const auto* const descriptor =
      new Descriptor{.name = "scan_segments",
                     .folder = "segments/scan",
                     .knobs = {group_knob(), items_knob(16, {12, 16, 24, 32}), pack_knob({2, 4}), chunk_knob()},
                     .looks_back = true};
  return *descriptor;
}

Event scan_segments(const Context& ctx, const Source& in, const AnyBuffer& out, bool exclusive,
                    const std::optional<HostValue>& start, const Options& options) {
  const std::string_view call = exclusive ? "exclusive_scan" : "inclusive_scan";
  Cuts cuts(ctx, call, *options.segments, in, options.order);
  const AnyBuffer target = output_view(call, out, in.size);
  const Port input = Port::input(call, in);
  const Port operation = operation_port(call, options, in.element, start);
  input.check_overlap(call, target, true);
  check_apart(call, {&operation, cuts.ports().front()}, {target});
  if (in.size == 0) return nothing_after(options.order);

  const ElementType& element = input.element();
  const bool may_look_back = scan_looks_back(ctx, element, options);
  // Offsets may leave elements out.
  const bool covers = options.segments->kind != Segments::Kind::offsets;
  const Port output = Port::output(in.element, target, covers ? Access::write : Access::read_write);
  Recipe recipe{call,
                scan_segments_algorithm(),
                in.size,
                {&input, &operation, &output},
                {{"T", element}},
                {{"SCANS", true}, {"EXCLUSIVE", exclusive}, {"LOOK_BACK", may_look_back}},
                [&](std::size_t group, std::size_t items) {
                  return group *
                         ((options.segments->kind == Segments::Kind::keys ? 0 : 4 * items) + flagged_bytes(element));
                }};
  add_vector_operation(recipe, options);
  cuts.add_to(recipe);
  Strategy strategy(ctx, recipe);

  const std::size_t tiles = strategy.tiles(in.size);
  const bool looks_back = may_look_back && !strategy.on_cpu();
  cuts.prepare(ctx, strategy, tiles, input.main_buffer(), target, options.order);
  const Records records(ctx, element, cuts.most_tiles(strategy) > 1 && !looks_back ? tiles : 0);
  if (!records.folds.empty()) {
    strategy.launch("total_tiles", strategy.groups(tiles), input, operation, cuts, records,
                    in_chain(ctx, input.main_buffer(), target, options.order));
    strategy.launch("join_tiles", 1, operation, output.only(0, 0), cuts, records);
  }
  const TileState state = looks_back && tiles > 1 ? look_back_state(ctx, tiles * flagged_words(element),
                                                                    input.main_buffer(), target, options.order)
                                                  : TileState{};
  return strategy.launch("scan", strategy.groups(tiles), input, operation, output, cuts, records, state, options.order);
}

}  // namespace wavecl::detail
