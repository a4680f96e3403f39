#include <fmt/core.h>

#include <algorithm>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t short_window = 256;

Event slide(const Context& ctx, std::string_view call, const Source& in, const AnyBuffer& out, std::size_t window,
            std::size_t divisor, const After& order) {
  const std::size_t n = in.size;
  const AnyBuffer target = output_view(call, out, n < window ? 0 : n - window + 1);
  const Port input = Port::input(call, in);
  input.check_overlap(call, target, false);
  if (target.empty()) return nothing_after(order);

  const Port output = Port::output(in.element, target);
  const ElementType& element = input.element();
  const auto local_bytes = [&](std::size_t group, std::size_t items) {
    return (group * items + short_window + 8) * element.type.size * 5 / 4;
  };
  const Strategy strategy(ctx, {call,
                                sliding_algorithm(),
                                in,
                                {&input, &output},
                                {{"T", element}},
                                {{"REMAINDER", window % 4}, {"NARROW", window < 4}, {"SHORT_WINDOW", short_window}},
                                local_bytes});
  const std::size_t blocks = std::max<std::size_t>(window / 4, 1) - 1;
  const std::size_t groups = strategy.groups_for_tiles(target.size());
  const ArrayLength length(in);
  if (window <= short_window)
    return strategy.launch("slide_short", groups, input, output, length, blocks, divisor, order);
  const AnyBuffer sums = scratch_buffer(ctx, element.type, n / 4);
  const AnyBuffer middles = scratch_buffer(ctx, element.type, sums.size() - blocks + 1);
  strategy.launch("sum_blocks", strategy.groups_for_tiles(n), input, length, write(sums), order);
  slide(ctx, call, length.derived(ctx, sums.size(), "n / unit", 4, order).of(plain_source(element, sums)), middles,
        blocks, 1, {});
  return strategy.launch("slide_long", groups, input, output, length, blocks, divisor, read(middles));
}

}  // namespace

const Descriptor& sliding_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "sliding",
                                                       .folder = "sliding",
                                                       .knobs = {group_knob(), items_knob(8, {4, 8, 16}), chunk_knob()},
                                                       .pack = 4};
  return *descriptor;
}

Event sliding(const Context& ctx, const Source& in, const AnyBuffer& out, std::size_t window, bool mean,
              const After& order) {
  const std::string_view call = mean ? "sliding_mean" : "sliding_sum";
  if (window == 0) throw ArgumentError(fmt::format("{}: the window is 0. Pass 1 or more.", call));
  return slide(ctx, call, in, out, window, mean ? window : 1, order);
}

}  // namespace wavecl::detail
