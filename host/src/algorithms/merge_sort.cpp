#include <bit>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

const Descriptor& merge_sort_algorithm() {
  // An odd number of items keeps the work-items' shares in different banks of local memory.
  static const auto* const descriptor =
      new Descriptor{.name = "merge_sort",
                     .folder = "merge_sort",
                     .knobs = {group_knob(), {"ITEMS", 15, 1, 32, {7, 11, 15, 19, 23}}, chunk_knob(32768)},
                     .pack = 1};
  return *descriptor;
}

Event merge_sort(const Context& ctx, std::string_view call, const Port& before, const Source& keys,
                 const After& order) {
  if (const auto done = quicksort_short(ctx, call, before, keys.buffer, keys, order)) return *done;
  const ArrayLength n(keys);
  const ElementType& element = before.element();
  const auto local_bytes = [&](std::size_t group, std::size_t items) {
    return group * (items * (element.type.size + 2) + 2) + 2 * alignment_of(element);
  };
  constexpr std::size_t most_passes = 64;
  const Strategy strategy(
      ctx, {call, merge_sort_algorithm(), n, {&before}, {{"T", element}}, {{"MOST_PASSES", most_passes}}, local_bytes});

  const std::size_t tiles = strategy.tiles(n.most);
  const std::size_t passes = std::bit_width(tiles - 1);
  const AnyBuffer spare = scratch_for(ctx, element, passes != 0 || strategy.on_cpu() ? n.most : 0);
  const AnyBuffer faults = scratch_buffer<std::uint32_t>(ctx, passes != 0 ? most_passes : 0);
  const AnyBuffer splits = scratch_buffer<std::uint64_t>(ctx, searches_first(ctx, strategy, tiles) ? tiles : 0);
  const auto step = [&](NameCode kernel, std::size_t groups, const auto&... rest) {
    return strategy.launch(kernel, groups, before, read_write(keys.buffer.as(Type{})), read_write(spare), n,
                           read_write(faults), rest...);
  };
  Event sorted = step("sort_tiles", strategy.groups(tiles), order);
  for (std::size_t pass = 0; pass < passes; ++pass) {
    if (!splits.empty()) step("find_splits", divide_up(tiles, strategy.group()), pass, write(splits));
    step("merge_runs", strategy.groups(tiles), pass, read(splits));
  }
  return passes == 0 ? sorted
                     : step("bring_home", strategy.on_cpu() ? 1 : std::min(tiles, target_of(ctx).compute_units));
}

}  // namespace wavecl::detail
