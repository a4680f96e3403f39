// The algorithms whose outputs depend on nearby inputs: sliding windows and stencils.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/strategy.hpp"
#include "launch/binding.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl {

Weights::Weights(std::initializer_list<std::initializer_list<double>> rows)
    : width(rows.size() != 0 ? rows.begin()->size() : 0) {
  for (const auto& row : rows) {
    if (row.size() != width)
      throw ArgumentError("stencil: the rows of the weights differ in length. Pad them with zeros.");
    values.insert(values.end(), row);
  }
}

namespace detail {
namespace {

std::vector<Define> mask_defines(const Weights& weights, const Type& type) {
  constexpr std::size_t longest_side = 15;
  const std::size_t count = weights.values.size();
  const std::size_t width =
      weights.width != 0 ? weights.width : static_cast<std::size_t>(std::lround(std::sqrt(count)));
  const std::size_t height = weights.width != 0 ? count / width : width;
  if (width * height != count || width % 2 == 0 || height % 2 == 0 || std::max(width, height) > longest_side) {
    throw ArgumentError(
        fmt::format("stencil: {} weights do not make a mask whose sides are odd and at most {}. Pass a "
                    "square, or a list of rows.",
                    count, longest_side));
  }
  std::string taps;
  for (std::size_t i = 0; i < count; ++i) {
    const double weight = weights.values[i];
    if (weight == 0) continue;
    taps += fmt::format("F({}, {}, {}) ", static_cast<int>(i % width) - static_cast<int>(width / 2),
                        static_cast<int>(i / width) - static_cast<int>(height / 2),
                        type.size == 4 ? literal(static_cast<float>(weight)) : literal(weight));
  }
  return {{"TAPS(F)", taps}, {"RADIUS_X", width / 2}, {"RADIUS_Y", height / 2}};
}

std::size_t stencil_steps(const Options& options) {
  const auto steps = options.number ? convert_number(options.number->value(), type_of<std::uint64_t>()) : 1;
  if (!steps) throw ArgumentError("stencil: the number of steps is negative or not whole. Pass 0 or more.");
  if (options.rows && *steps != 1) throw ArgumentError("stencil: Rows applies to one step. Call it once for each.");
  return *steps;
}

}  // namespace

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

Event stencil(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, Shape shape, const Weights& weights,
              Boundary boundary, const Options& options) {
  const std::size_t cells = saturating_product(shape.width, shape.height);
  if (in.size() < cells) {
    throw ArgumentError(fmt::format("stencil: a grid of {}x{} has more cells than the input's {}. Correct the shape.",
                                    shape.width, shape.height, in.size()));
  }
  const Rows rows = options.rows.value_or(Rows{0, shape.height});
  if (saturating_sum(rows.first, rows.count) > shape.height) {
    throw ArgumentError(fmt::format("stencil: {} rows from row {} reach past the grid's {}. Ask for fewer.", rows.count,
                                    rows.first, shape.height));
  }
  AnyBuffer source = in.view(0, cells);
  const AnyBuffer target = output_view("stencil", out, cells);
  check_overlap("stencil", source, target, false);
  check_usable(ctx, "stencil", {&source, &target});
  const std::size_t steps = stencil_steps(options);
  const std::vector<Define> mask = mask_defines(weights, in.type());
  if (cells == 0 || rows.count == 0) return nothing_after(options.order);
  if (steps == 0) return ctx.copy(target, source, options.order);

  const Strategy strategy(ctx, {"stencil", "stencil", "stencil", "stencil", in.type(), mask, {}, 1});
  const std::size_t across = std::min(std::bit_ceil(shape.width), strategy.group);
  const std::size_t groups = strategy.on_cpu()
                                 ? strategy.tiles(rows.count * shape.width)
                                 : divide_up(shape.width, across) * divide_up(rows.count, strategy.tile() / across);
  // With `Rows`, the command is tracked as touching only the rows that it does, so other rows can travel meanwhile.
  const std::size_t reach =
      boundary.kind == Boundary::Kind::wrap ? shape.height : *parse_number<std::size_t>(mask[2].value);
  const std::size_t top = rows.first - std::min(rows.first, reach);
  const std::size_t bottom = std::min(rows.first + rows.count + reach, shape.height);
  const AnyBuffer spare = ctx.buffer(in.type(), steps > 1 ? cells : 0);
  Event last;
  for (std::size_t left = steps; left > 0; --left) {
    const AnyBuffer& next = left % 2 != 0 ? target : spare;
    last = strategy.launch("stencil", groups, read(source).only(top * shape.width, (bottom - top) * shape.width),
                           shape.width, shape.height, rows.first, rows.first + rows.count, std::countr_zero(across),
                           boundary.kind, boundary.value,
                           write(next).only(rows.first * shape.width, rows.count * shape.width), options.order);
    source = next;
  }
  return last;
}

}  // namespace detail
}  // namespace wavecl
