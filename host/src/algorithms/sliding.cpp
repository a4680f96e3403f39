#include <fmt/core.h>

#include <algorithm>

#include "algorithms/strategy.hpp"

namespace wavecl::detail {

Event sliding(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, std::size_t window, bool mean,
              const After& order) {
  constexpr std::size_t short_window = 256;
  const std::string_view call = mean ? "sliding_mean" : "sliding_sum";
  if (window == 0) throw ArgumentError(fmt::format("{}: the window is 0. Pass 1 or more.", call));
  const std::size_t n = in.size();
  const AnyBuffer target = output_view(call, out, n < window ? 0 : n - window + 1);
  check_overlap(call, in, target, false);
  check_usable(ctx, call, {&in, &target});
  if (target.empty()) return nothing_after(order);

  const Type& type = in.type();
  const auto local_bytes = [&](std::size_t group, std::size_t items) {
    return (group * items + short_window + 8) * type.size * 5 / 4;
  };
  const Strategy strategy(ctx, {call,
                                "sliding",
                                "sliding",
                                "sliding",
                                type,
                                {{"REMAINDER", window % 4}, {"NARROW", window < 4}, {"SHORT_WINDOW", short_window}},
                                {},
                                4,
                                local_bytes});
  const std::size_t blocks = std::max<std::size_t>(window / 4, 1) - 1;
  const std::size_t divisor = mean ? window : 1;
  const std::size_t tiles = strategy.tiles(target.size());
  if (window <= short_window)
    return strategy.launch("slide_short", tiles, read(in), n, blocks, divisor, write(target), target.size(), order);
  const AnyBuffer sums = ctx.buffer(type, n / 4);
  const AnyBuffer middles = ctx.buffer(type, sums.size() - blocks + 1);
  strategy.launch("sum_blocks", strategy.tiles(n), read(in), n, write(sums), order);
  sliding(ctx, sums, middles, blocks, false, {});
  return strategy.launch("slide_long", tiles, read(in), n, blocks, read(middles), divisor, write(target),
                         target.size());
}

}  // namespace wavecl::detail
