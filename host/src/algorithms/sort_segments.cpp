#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "algorithms/cuts.hpp"

namespace wavecl::detail {

namespace {

std::size_t most_overhang(std::size_t group, std::size_t items) { return group == 1 ? 0 : group * items * 3 / 4; }

}  // namespace

const Descriptor& sort_segments_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "sort_segments",
                                                       .folder = "segments/sort",
                                                       .knobs = {group_knob(),
                                                                 {"ITEMS", 11, 1, 32, {7, 11, 15, 19}},
                                                                 {"OVERHANG", 32, 0, 32768, {}, most_overhang},
                                                                 chunk_knob(131072)},
                                                       .pack = 1,
                                                       .looks_back = true};
  return *descriptor;
}

Event sort_segments(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const ArrayLength& length,
                    const Options& options) {
  const std::string_view call = values ? "sort_by_key" : "sort";
  if (options.segments->kind == Segments::Kind::keys) {
    throw ArgumentError(fmt::format(
        "{}: it takes by_offsets or by_length, but not by_key. Get the offsets of the runs with lower_bound.", call));
  }
  const std::size_t n = keys.size();
  const Type& key = keys.type();
  const AnyBuffer own_keys = keys.as(Type{});
  const AnyBuffer own_values = values ? values->as(Type{}) : AnyBuffer{};
  Cuts cuts(ctx, call, *options.segments, length, options.order);
  check_apart(call, cuts.ports(), {own_keys, own_values});
  check_usable(ctx, call, keys);
  if (n < 2) return nothing_after(options.order);

  Recipe recipe{call,
                sort_segments_algorithm(),
                n,
                {},
                {{"T", {unsigned_type(key.size)}}, {"V", bits_of_size(values ? values->type().size : 1)}},
                key_defines(key, values != nullptr),
                [&](std::size_t group, std::size_t items) {
                  return group * (items * std::max<std::size_t>(key.size + 2, 4) + 4);
                }};
  recipe.defines.emplace_back("WIDE", n >> 32 != 0);
  recipe.defines.emplace_back("ONE_LAUNCH", groups_can_pass_data(ctx));
  cuts.add_to(recipe);
  Strategy strategy(ctx, recipe);

  const std::size_t overhang = strategy.parameter("OVERHANG");
  const std::size_t tiles = divide_up(n, strategy.tile() - overhang);
  const std::size_t passes = std::bit_width(cuts.most_tiles(strategy, overhang) - 1);
  const bool has_spares = passes != 0 || strategy.on_cpu();
  const AnyBuffer spare_keys = scratch_buffer(ctx, Type{}, has_spares ? own_keys.size() : 0);
  const AnyBuffer spare_values = scratch_buffer(ctx, Type{}, has_spares ? own_values.size() : 0);
  const bool has_progress = passes != 0 && !strategy.on_cpu();
  const AnyBuffer progress = scratch_for(ctx, element_of<cl_uchar16>(), has_progress ? 1 + divide_up(tiles, 16) : 0);
  const AnyBuffer bounds = scratch_buffer<std::uint64_t>(ctx, has_progress ? tiles + 1 : 0);
  cuts.prepare(ctx, strategy, tiles, own_keys, own_keys, options.order);
  const auto step = [&](NameCode kernel, std::size_t groups, const auto&... rest) {
    return strategy.launch(kernel, groups, cuts, key_flip(key, descends(options)), read_write(own_keys),
                           read_write(own_values), read_write(spare_keys), read_write(spare_values), rest...,
                           options.order);
  };
  Event last = step("sort_tiles", strategy.groups(tiles), write(progress), write(bounds));
  cuts.use_bounds(bounds);
  const std::size_t units = target_of(ctx).compute_units;
  const std::size_t shares = strategy.on_cpu() ? strategy.groups(tiles) : std::min(tiles, 32 * units);
  if (has_progress && groups_can_pass_data(ctx))
    return step("merge_pieces", std::min(shares, units * 2048 / strategy.group()), 0, shares, read_write(progress));
  for (std::size_t pass = 0; pass < passes; ++pass) last = step("merge_pieces", shares, pass, shares, read(progress));
  return last;
}

}  // namespace wavecl::detail
