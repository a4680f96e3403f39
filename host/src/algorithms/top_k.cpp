#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "algorithms/catalogue.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

const Descriptor& top_k_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "top_k",
                                                       .folder = "top_k",
                                                       .knobs = {group_knob(),
                                                                 items_knob(16, {8, 16, 32}),
                                                                 {"ROUNDS", 2, 1, 64, {1, 2, 4}},
                                                                 {"CHUNK", 1024, 256, 1 << 20, {256, 1024, 4096}}},
                                                       .pack = 4,
                                                       .looks_back = true};
  return *descriptor;
}

Event top_k(const Context& ctx, const Source& in, std::size_t k, const AnyBuffer& values, const AnyBuffer& positions,
            const Options& options) {
  const std::string_view call = "top_k";
  const std::size_t n = in.size;
  if (k > n) {
    throw ArgumentError(
        fmt::format("top_k: k is {}, and the input has {} elements. Pass at most that many.", grouped(k), grouped(n)));
  }
  const AnyBuffer best = output_view(call, values, k);
  const AnyBuffer where = output_view(call, positions, k).as(unsigned_type(positions.type().size));
  const Port input = Port::input(call, in);
  check_apart(call, {&input}, {best, where});
  if (k == 0) return nothing_after(options.order);
  check_range(call, positions, n - 1);

  const Type& type = input.element().type;
  const std::size_t digit_bits = type.size < 4 ? 8 : 11;
  const std::size_t passes = divide_up(8 * type.size, digit_bits);
  const bool look_back = target_of(ctx).forward_progress;
  const Port output = Port::output(in.element, best);
  const Port places_out = Port::output({where.type()}, where).named("Positions").untiled();
  ConstantList defines = key_defines(type, false);
  defines.append(ConstantList{
      {"WIDE", n >> 32 != 0}, {"DIGIT_BITS", digit_bits}, {"SEARCH_PASSES", passes}, {"LOOK_BACK", look_back}});
  const Strategy strategy(ctx, {call,
                                top_k_algorithm(),
                                in,
                                {&input, &output, &places_out},
                                {{"T", {unsigned_type(type.size)}}, {"V", input.element()}},
                                std::move(defines),
                                [&](std::size_t, std::size_t) { return std::size_t{4} << digit_bits; }});

  const SortOrder sort_order = options.sort_order.value_or(descending);
  const std::uint64_t flip = key_flip(type, sort_order == descending);
  const std::size_t tiles = strategy.tiles(n);
  // A group counts its elements in 32 bits.
  const std::size_t few_groups = std::min(std::max(8 * target_of(ctx).compute_units, n >> 30), tiles);
  const bool skips_tiles = k <= tiles;
  const AnyBuffer bests = scratch_buffer(ctx, Type{}, skips_tiles ? tiles * std::max<std::size_t>(type.size, 4) : 0);
  const AnyBuffer searches = scratch_for(ctx, element_of<std::uint64_t>(), 4 * (passes + 1));
  const AnyBuffer counts = scratch_for(ctx, element_of<std::uint64_t>(), look_back ? 0 : std::size_t{1} << digit_bits);
  After order = in_chain(ctx, input.main_buffer(), best, options.order);
  if (!look_back) ctx.fill(counts.as<std::uint64_t>(), 0, order);
  const auto over_tiles = [&](NameCode kernel, std::size_t groups, const auto&... rest) {
    return strategy.launch(kernel, groups, input, ArrayLength(in), flip, tiles, k, read_write(bests),
                           read_write(searches), rest..., std::exchange(order, {}));
  };
  // Steps that come after the search is over cost a short input less as idle groups than as launches.
  const bool at_once = groups_can_pass_data(ctx) && !strategy.on_cpu() && length_of(target_of(ctx), n) < Length::medium;
  for (std::size_t step = skips_tiles ? 0 : 1, steps = 1; step <= passes; step += steps) {
    if (at_once) steps = passes + 1 - step;
    over_tiles("search_rank", steps * few_groups, read_write(counts), step, few_groups, 0,
               look_back ? queue_scratch : TileState{});
    if (!look_back) over_tiles("search_rank", 1, read_write(counts), step, 1, 1, TileState{});
  }
  // A group reads its tiles twice, so where it reads all it takes no more than stay in the cache.
  const std::size_t groups = skips_tiles || strategy.on_cpu() || in.count
                                 ? few_groups
                                 : std::max(few_groups, divide_up(tiles, strategy.parameter("ROUNDS")));
  const TileState state = look_back ? look_back_state(ctx, 2 * groups, input.main_buffer(), best, {})
                                    : TileState{scratch_buffer<std::uint64_t>(ctx, 2 * groups)};
  if (!look_back) {
    over_tiles("write_winners", groups, output.only(0, 0), places_out.only(0, 0), 1,
               TileState{state.buffer, Access::write});
    for (const std::size_t first : {std::size_t{0}, groups}) {
      const auto winners = state.buffer.as<std::uint64_t>().view(first, groups);
      scan(ctx, input_of(winners), winners, false, {});
    }
  }
  Event last = over_tiles("write_winners", groups, output, places_out, 0, state);
  return k == 1 ? last : radix_sort(ctx, best, &where, {k, in.count}, {.sort_order = sort_order});
}

}  // namespace wavecl::detail
