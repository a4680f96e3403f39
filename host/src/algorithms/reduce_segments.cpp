// reduce_segments and reduce_by_key.

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/cuts.hpp"
#include "algorithms/result_count.hpp"

namespace wavecl::detail {
namespace {

const Descriptor* describe_segment_folds(std::string_view name) {
  return new Descriptor{.name = name,
                        .folder = "segments/reduce",
                        .knobs = {group_knob(), items_knob(16, {8, 16, 24, 32}), pack_knob({4, 8}), chunk_knob()},
                        .looks_back = true};
}

/// A tile also holds so many `staged_bytes` for each element.
Strategy segment_folds_strategy(const Context& ctx, Recipe recipe, const Cuts& cuts, bool look_back,
                                std::size_t staged_bytes) {
  const ElementType element = recipe.types.front().element;
  recipe.defines = {{"SCANS", false}, {"LOOK_BACK", look_back}};
  recipe.local_bytes = [&](std::size_t group, std::size_t items) {
    return (group * items * 33 / 32 + 4) * staged_bytes + (group + 4) * flagged_bytes(element);
  };
  cuts.add_to(recipe);
  return {ctx, recipe};
}

}  // namespace

const Descriptor& reduce_segments_algorithm() {
  static const auto* const descriptor = describe_segment_folds("reduce_segments");
  return *descriptor;
}

const Descriptor& reduce_by_key_algorithm() {
  static const auto* const descriptor = describe_segment_folds("reduce_by_key");
  return *descriptor;
}

Event fold_segments(const Context& ctx, std::string_view call, const Source& in, const Segments& segments,
                    const AnyBuffer& out, const HostValue& nothing, bool is_start, const Options& options,
                    bool trusts_offsets) {
  Cuts cuts(ctx, call, segments, in, options.order, trusts_offsets);
  const AnyBuffer target = output_view(call, out, cuts.segments());
  const Port input = Port::input(call, in);
  const Port operation = operation_port(call, options, in.element, nothing, is_start);
  check_apart(call, {&input, &operation, cuts.ports().front()}, {target});
  if (target.empty()) return nothing_after(options.order);
  if (in.size == 0 && !segments.source.count) return fill_with(ctx, target, nothing, options.order);

  const Port output = Port::output(in.element, target, Access::read_write);
  const bool may_look_back = target_of(ctx).forward_progress;
  Strategy strategy = segment_folds_strategy(
      ctx, {call, reduce_segments_algorithm(), in.size, {&input, &operation, &output}, {{"T", input.element()}}}, cuts,
      may_look_back, 4);
  const std::size_t tiles = strategy.tiles(in.size);
  const bool has_leads = cuts.most_tiles(strategy) > 1;
  const bool looks_back = may_look_back && !strategy.on_cpu();
  const Records records(ctx, input.element(), has_leads && !looks_back ? tiles : 0);
  const TileState state = has_leads && looks_back ? look_back_state(ctx, tiles * flagged_words(input.element()),
                                                                    input.main_buffer(), target, options.order)
                                                  : TileState{};
  cuts.prepare(ctx, strategy, tiles, input.main_buffer(), target, options.order);
  const std::size_t groups = strategy.groups(std::max(tiles, strategy.on_cpu() ? 1 : strategy.tiles(target.size())));
  Event last =
      strategy.launch("reduce_segments", groups, input, operation, output, cuts, records, state, options.order);
  return records.folds.empty() ? last : strategy.launch("join_tiles", 1, operation, output, cuts, records);
}

Event reduce_segments(const Context& ctx, const Source& in, const Segments& segments, const AnyBuffer& out,
                      const Options& options) {
  const std::string_view call = "reduce_segments";
  if (segments.kind == Segments::Kind::keys)
    throw ArgumentError("reduce_segments: the number of segments by key is not known beforehand. Call reduce_by_key.");
  return fold_segments(ctx, call, in, segments, out, fold_of_nothing(call, options, in.element),
                       reduce_start(call, options, in.element).has_value(), options, false);
}

Event reduce_by_key(const Context& ctx, const Source& keys, const Source& values, const AnyBuffer& out_keys,
                    const AnyBuffer& out, Count count, const Options& options) {
  const std::string_view call = "reduce_by_key";
  Cuts cuts(ctx, call, {Segments::Kind::keys, keys}, values, options.order);
  const Port input = Port::input(call, values);
  const Port operation = operation_port(call, options, values.element, reduce_start(call, options, values.element));
  ResultCount result_count(ctx, call, count, {&input, &operation, cuts.ports().front()}, {out, out_keys}, values.size);
  if (values.size == 0) return result_count.none(options.order);
  cuts.length() = result_count.kept_apart(cuts.length(), options.order);

  const Port output = Port::output(values.element, result_count.output(0), Access::read_write);
  const Port firsts = Port::output(keys.element, result_count.output(1), Access::read_write).named("OutKeys");
  const Strategy strategy = segment_folds_strategy(
      ctx,
      {call, reduce_by_key_algorithm(), values.size, {&input, &operation, &output, &firsts}, {{"T", input.element()}}},
      cuts, result_count.may_look_back(), input.element().type.size + 2);
  const std::size_t tiles = strategy.tiles(values.size);
  const bool looks_back = result_count.may_look_back() && !strategy.on_cpu();
  const Records records(ctx, input.element(), tiles > 1 && !looks_back ? tiles : 0);
  const auto count_tiles = [&](const AnyBuffer& counts, const After& chain) {
    strategy.launch("count_tiles", strategy.groups(tiles), cuts, write(counts), chain);
  };
  const TileState state =
      result_count.start(looks_back, tiles, options.order, count_tiles, flagged_words(input.element()));
  const Port::Part results = output.only(0, result_count.room());
  const Event last = strategy.launch("reduce_runs", strategy.groups(tiles), input, operation, results,
                                     firsts.only(0, result_count.room()), cuts, records, state,
                                     write(result_count.total()), options.order);
  return result_count.finish(
      records.folds.empty() ? last : strategy.launch("join_tiles", 1, operation, results, cuts, records));
}

}  // namespace wavecl::detail
