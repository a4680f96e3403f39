// The sorts of inputs that fit one tile, for which a launch takes longer than its work.

#include <algorithm>
#include <numeric>

#include "algorithms/catalogue.hpp"
#include "launch/queue_scratch.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t longest_short_sort = 8192;
static_assert(longest_short_sort <= 2 * QueueScratch::zero_words);

std::size_t spare_bytes(const AnyBuffer& keys, const AnyBuffer& values) {
  return round_up(keys.size_bytes(), 16) + values.size_bytes();
}

bool is_short(const Context& ctx, const AnyBuffer& keys, const AnyBuffer& values) {
  return target_of(ctx).kind != DeviceKind::cpu && keys.size() <= longest_short_sort && keys.type().size <= 8 &&
         values.type().size <= 16 && spare_bytes(keys, values) <= 8 * QueueScratch::loose_words;
}

/// Nothing if the device has no room for the keys in one tile.
std::optional<Strategy> short_strategy(const Context& ctx, Recipe recipe) {
  // The first type sets a tile's length.
  decltype(recipe.types) types{{"PLACE", element_of<std::uint32_t>()}};
  types.append(recipe.types);
  recipe.types = std::move(types);
  recipe.defines.emplace_back("ONE_LAUNCH", groups_can_pass_data(ctx));
  recipe.local_bytes = [](std::size_t group, std::size_t items) { return group * (3 * items + 32); };
  std::optional<Strategy> strategy(std::in_place, ctx, recipe);
  return strategy->on_cpu() || recipe.length.most > strategy->tile() ? std::nullopt : strategy;
}

std::size_t groups_for(const Context& ctx, const Strategy& strategy, std::size_t n) {
  return std::clamp<std::size_t>(n / strategy.parameter("LEAF"), 1,
                                 std::min(strategy.group(), std::max<std::size_t>(target_of(ctx).compute_units, 32)));
}

}  // namespace

const Descriptor& short_sort_algorithm() {
  static const auto* const descriptor = new Descriptor{
      .name = "short_sort",
      .folder = "short_sort",
      .knobs = {{"GROUP", 256, 32, 1024}, {"ITEMS", 16, 1, 128}, {"LEAF", 32, 4, 8192}, {"CHUNK", 256, 256, 256}},
      .pack = 1,
      .looks_back = true};
  return *descriptor;
}

std::optional<Event> sort_short(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values,
                                const ArrayLength& n, const Options& options) {
  const AnyBuffer own_values = values ? *values : AnyBuffer{};
  if (!is_short(ctx, keys, own_values)) return {};
  const Type& key = keys.type();
  ConstantList defines = key_defines(key, values != nullptr);
  defines.emplace_back("COMPARES", false);
  const auto strategy =
      short_strategy(ctx, {values ? "sort_by_key" : "sort",
                           short_sort_algorithm(),
                           n,
                           {},
                           {{"T", {unsigned_type(key.size)}}, {"V", bits_of_size(own_values.type().size)}},
                           std::move(defines)});
  if (!strategy) return {};
  const std::uint64_t flip = key_flip(key, descends(options));
  const auto data = read_write(keys.as(Type{}));
  if (key.size == 1 && !values) return strategy->launch("count_few", 1, flip, data, n, options.order);
  const auto step = [&](NameCode kernel, std::size_t groups, const TileState& spare) {
    return strategy->launch(kernel, groups, flip, data, read_write(own_values.as(Type{})), n, spare, options.order);
  };
  const std::size_t groups = groups_for(ctx, *strategy, keys.size());
  if (groups_can_pass_data(ctx)) return step("sort_few", groups, queue_scratch);
  const TileState spare{scratch_buffer(ctx, Type{}, spare_bytes(keys, own_values))};
  step("sort_few", groups, spare);
  return step("fetch_sorted", 1, spare);
}

std::optional<Event> quicksort_short(const Context& ctx, std::string_view call, const Port& before,
                                     const AnyBuffer& keys, const ArrayLength& n, const After& order) {
  if (!is_short(ctx, keys, {}) || !groups_can_pass_data(ctx)) return {};
  const auto strategy = short_strategy(ctx, {call,
                                             short_sort_algorithm(),
                                             n,
                                             {&before},
                                             {{"T", before.element()}, {"V", bits_of_size(1)}},
                                             {{"PAIRS", false}, {"COMPARES", true}}});
  if (!strategy) return {};
  return strategy->launch("sort_few", groups_for(ctx, *strategy, keys.size()), before, read_write(keys.as(Type{})),
                          nullptr, n, queue_scratch, order);
}

}  // namespace wavecl::detail
