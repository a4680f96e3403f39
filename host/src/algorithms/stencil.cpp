#include "algorithms/stencil.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/strategy.hpp"
#include "launch/binding.hpp"
#include "support/math.hpp"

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

Mask make_mask(const Weights& weights, const Type& type) {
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
  return {taps, width / 2, height / 2};
}

std::size_t stencil_steps(const Options& options) {
  const auto steps = options.number ? convert_number(Internals::value(*options.number), type_of<std::uint64_t>()) : 1;
  if (!steps) throw ArgumentError("stencil: the number of steps is negative or not whole. Pass 0 or more.");
  if (options.rows && *steps != 1) throw ArgumentError("stencil: Rows applies to one step. Call it once for each.");
  return *steps;
}

std::pair<AnyBuffer, AnyBuffer> stencil_views(const AnyBuffer& in, const AnyBuffer& out, Shape shape) {
  const std::size_t cells = saturating_product(shape.width, shape.height);
  if (in.size() < cells) {
    throw ArgumentError(fmt::format("stencil: a grid of {}x{} has more cells than the input's {}. Correct the shape.",
                                    shape.width, shape.height, in.size()));
  }
  const AnyBuffer source = in.view(0, cells);
  const AnyBuffer target = output_view("stencil", out, cells);
  check_overlap("stencil", source, target, false);
  return {source, target};
}

Event stencil(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, Shape shape, const Weights& weights,
              Boundary boundary, const Options& options) {
  auto [source, target] = stencil_views(in, out, shape);
  const std::size_t cells = source.size();
  const Rows rows = options.rows.value_or(Rows{0, shape.height});
  if (saturating_sum(rows.first, rows.count) > shape.height) {
    throw ArgumentError(fmt::format("stencil: {} rows from row {} reach past the grid's {}. Ask for fewer.", rows.count,
                                    rows.first, shape.height));
  }
  check_usable(ctx, "stencil", {&source, &target});
  const std::size_t steps = stencil_steps(options);
  const Mask mask = make_mask(weights, in.type());
  if (cells == 0 || rows.count == 0) return nothing_after(options.order);
  if (steps == 0) return ctx.copy(target, source, options.order);

  const bool large_mask = std::max(mask.radius_x, mask.radius_y) > 2;
  const std::size_t columns = shape.width % 4 == 0 && !large_mask ? 4 : 1;
  const Strategy strategy(ctx, {"stencil",
                                "stencil",
                                "stencil",
                                "stencil",
                                in.type(),
                                {{"TAPS(F)", mask.taps},
                                 {"RADIUS_X", mask.radius_x},
                                 {"RADIUS_Y", mask.radius_y},
                                 {"COLUMNS", columns},
                                 {"LARGE_MASK", large_mask}},
                                {},
                                1});
  const std::size_t across = std::min(std::bit_ceil(shape.width / columns), strategy.group);
  const std::size_t down = strategy.group / across * (large_mask ? 1 : divide_up(strategy.items, columns));
  const std::size_t groups = strategy.on_cpu() ? strategy.tiles(rows.count * shape.width)
                                               : divide_up(shape.width / columns, across) * divide_up(rows.count, down);
  // With `Rows`, the command is tracked as touching only the rows that it does, so other rows can travel meanwhile.
  const bool meets_edge = rows.first < mask.radius_y || rows.first + rows.count + mask.radius_y > shape.height;
  const std::size_t reach = boundary.kind == Boundary::Kind::wrap && meets_edge ? shape.height : mask.radius_y;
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
