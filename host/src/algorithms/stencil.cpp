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

StencilPass::StencilPass(const Context& ctx, const Type& type, Shape shape, const Mask& mask, Boundary boundary)
    : ctx_(ctx),
      shape_(shape),
      radius_y_(mask.radius_y),
      boundary_(boundary),
      large_mask_(std::max(mask.radius_x, mask.radius_y) > 2),
      columns_(shape.width % 4 == 0 && !large_mask_ ? 4 : 1),
      strategy_(ctx, {"stencil",
                      "stencil",
                      "stencil",
                      "stencil_cpu",
                      type,
                      {{"TAPS(F)", mask.taps},
                       {"RADIUS_X", mask.radius_x},
                       {"RADIUS_Y", mask.radius_y},
                       {"COLUMNS", columns_},
                       {"LARGE_MASK", large_mask_}},
                      {},
                      1}) {
  if (!strategy_.on_cpu()) return;
  // The rows between steps must fit a core's cache, and the rows that two bands both compute must be few.
  constexpr std::size_t cache_bytes = 512 << 10;
  const std::size_t fitting = 1 + cache_bytes / ((2 * radius_y_ + 1) * ring_pitch() * type.size);
  const std::size_t thrifty =
      1 + shape.height / ctx.profile().compute_units / (32 * std::max<std::size_t>(radius_y_, 1));
  most_steps_ = std::min({fitting, thrifty, std::size_t{8}});
}

/// Longer than a row, so that the rows of a ring do not fall on the same sets of the cache.
std::size_t StencilPass::ring_pitch() const { return round_up(shape_.width, 16) + 80; }

Event StencilPass::run(const AnyBuffer& source, const AnyBuffer& target, Rows rows, std::size_t steps,
                       const After& order, std::size_t target_top) const {
  const auto [width, height] = shape_;
  if (rows.count == 0 || width == 0) return nothing_after(order);
  const std::size_t end = rows.first + rows.count;
  const std::size_t near = steps * radius_y_;
  const bool wraps = boundary_.kind == Boundary::Kind::wrap && (rows.first < near || end + near > height);
  const std::size_t reach = wraps ? height : near;
  const std::size_t top = rows.first - std::min(rows.first, reach);
  const auto in = read(source).only(top * width, (std::min(end + reach, height) - top) * width);
  const auto out = write(target).only((rows.first - target_top) * width, rows.count * width);
  if (steps > 1) {
    const std::size_t band = std::max(divide_up(rows.count, 2 * ctx_.profile().compute_units), 8 * near);
    const std::size_t bands = divide_up(rows.count, band);
    const AnyBuffer rings = ctx_.buffer(source.type(), bands * (steps - 1) * (2 * radius_y_ + 1) * ring_pitch());
    return strategy_.launch("stencil_steps", bands, in, width, height, rows.first, end, band, steps, boundary_.kind,
                            boundary_.value, write(rings), ring_pitch(), out, target_top, order);
  }
  const std::size_t across = std::min(std::bit_ceil(width / columns_), strategy_.group);
  const std::size_t down = strategy_.group / across * (large_mask_ ? 1 : divide_up(strategy_.items, columns_));
  const std::size_t groups = strategy_.on_cpu() ? strategy_.tiles(rows.count * width)
                                                : divide_up(width / columns_, across) * divide_up(rows.count, down);
  return strategy_.launch("stencil", groups, in, width, height, rows.first, end, std::countr_zero(across),
                          boundary_.kind, boundary_.value, out, target_top, order);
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

  const StencilPass pass(ctx, in.type(), shape, mask, boundary);
  const std::size_t passes = divide_up(steps, pass.most_steps());
  const AnyBuffer spare = ctx.buffer(in.type(), passes > 1 ? cells : 0);
  Event last;
  for (std::size_t left = passes; left > 0; --left) {
    const AnyBuffer& next = left % 2 != 0 ? target : spare;
    last = pass.run(source, next, rows, steps / passes + (left <= steps % passes ? 1 : 0), options.order);
    source = next;
  }
  return last;
}

}  // namespace detail
}  // namespace wavecl
