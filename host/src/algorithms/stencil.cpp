#include "algorithms/stencil.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "launch/binding.hpp"
#include "launch/fill.hpp"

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

StencilMask make_mask(const Weights& weights, const ElementType& element) {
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
                        element.type.size <= 4 ? literal(static_cast<float>(weight)) : literal(weight));
  }
  return {taps, width / 2, height / 2};
}

std::size_t stencil_steps(const Options& options) {
  if (!options.steps) return 1;
  const auto steps = options.steps->element.type.is_number()
                         ? convert_number(Internals::value(number_in(*options.steps)), type_of<std::uint64_t>())
                         : std::nullopt;
  if (!steps) throw ArgumentError("stencil: the number of steps is negative or not whole. Pass 0 or more.");
  if (options.rows && *steps != 1) throw ArgumentError("stencil: Rows applies to one step. Call it once for each.");
  return *steps;
}

std::pair<Source, AnyBuffer> stencil_views(const Source& in, const AnyBuffer& out, Shape shape) {
  const std::size_t cells = saturating_product(shape.width, shape.height);
  if (in.size < cells) {
    throw ArgumentError(fmt::format("stencil: a grid of {}x{} has more cells than the input's {}. Correct the shape.",
                                    shape.width, shape.height, in.size));
  }
  const Source source{in.element, cells, in.formula ? AnyBuffer{} : in.buffer.view(0, cells), in.formula};
  const AnyBuffer target = output_view("stencil", out, cells);
  Port::input("stencil", source).check_overlap("stencil", target, false);
  return {source, target};
}

StencilPass::StencilPass(const Context& ctx, const ElementType& element, Shape shape, const StencilMask& mask,
                         Boundary boundary)
    : ctx_(ctx), shape_(shape), mask_(mask), boundary_(boundary) {
  // Halves are rounded after each step.
  if (target_of(ctx).kind != DeviceKind::cpu || is_f16(element)) return;
  // The rows between steps must fit a core's cache, and the rows that two bands both compute must be few.
  constexpr std::size_t cache_bytes = 512 << 10;
  const std::size_t fitting = 1 + cache_bytes / ((2 * mask.radius_y + 1) * ring_pitch() * element.type.size);
  const std::size_t thrifty =
      1 + shape.height / target_of(ctx).compute_units / (32 * std::max<std::size_t>(mask.radius_y, 1));
  most_steps_ = std::min({fitting, thrifty, std::size_t{8}});
}

/// Longer than a row, so that the rows of a ring do not fall on the same sets of the cache.
std::size_t StencilPass::ring_pitch() const { return round_up(shape_.width, 16) + 80; }

/// Whether every row of each of the port's buffers starts on a pack of four.
bool StencilPass::has_aligned_rows(const Port& port) const {
  return shape_.width % 4 == 0 && std::ranges::all_of(port.fields(), [&](const Port::Field& field) {
           if (field.kind == Port::Field::Kind::value || field.kind == Port::Field::Kind::table) return true;
           return field.view.bytes.begin % 16 == 0 &&
                  (!ctx_.profile().shares_host_memory || starts_aligned(*field.view.storage));
         });
}

Event StencilPass::run(const Source& source, const AnyBuffer& target, Rows rows, std::size_t steps, const After& order,
                       std::size_t target_top) const {
  const auto [width, height] = shape_;
  if (rows.count == 0 || width == 0) return nothing_after(order);
  const Port input = Port::input("stencil", source);
  const Port output = Port::output(source.element, target);
  const bool large_mask = std::max(mask_.radius_x, mask_.radius_y) > 2;
  const bool in_packs =
      !large_mask && target_of(ctx_).kind != DeviceKind::cpu && has_aligned_rows(input) && has_aligned_rows(output);
  const std::size_t columns = in_packs ? 4 : 1;
  const Strategy strategy(ctx_, {"stencil",
                                 stencil_algorithm(),
                                 source.size,
                                 {&input, &output},
                                 {{"T", input.element()}},
                                 {{"TAPS(F)", mask_.taps},
                                  {"RADIUS_X", mask_.radius_x},
                                  {"RADIUS_Y", mask_.radius_y},
                                  {"COLUMNS", columns},
                                  {"LARGE_MASK", large_mask}}});

  const std::size_t end = rows.first + rows.count;
  const std::size_t near = steps * mask_.radius_y;
  const bool wraps = boundary_.kind == Boundary::Kind::wrap && (rows.first < near || end + near > height);
  const std::size_t reach = wraps ? height : near;
  const std::size_t top = rows.first - std::min(rows.first, reach);
  const Port::Part in = input.only(top * width, (std::min(end + reach, height) - top) * width);
  const Port::Part out = output.only((rows.first - target_top) * width, rows.count * width);
  const auto launch = [&](NameCode kernel, std::size_t groups, const auto&... rest) {
    return strategy.launch(kernel, groups, in, out, shape_.width, shape_.height, boundary_.kind, boundary_.value,
                           rows.first, end, target_top, rest..., order);
  };
  if (steps > 1) {
    const std::size_t band = std::max(divide_up(rows.count, 2 * target_of(ctx_).compute_units), 8 * near);
    const std::size_t bands = divide_up(rows.count, band);
    const AnyBuffer rings =
        scratch_for(ctx_, source.element, bands * (steps - 1) * (2 * mask_.radius_y + 1) * ring_pitch());
    return launch("stencil_steps", bands, band, steps, write(rings), ring_pitch());
  }
  const std::size_t across = std::min(std::bit_ceil(width / columns), strategy.group());
  const std::size_t down = strategy.group() / across * (large_mask ? 1 : divide_up(strategy.items(), columns));
  const std::size_t groups = strategy.on_cpu() ? strategy.tiles(rows.count * width)
                                               : divide_up(width / columns, across) * divide_up(rows.count, down);
  return launch("stencil", groups, std::countr_zero(across));
}

Event stencil(const Context& ctx, const Source& in, const AnyBuffer& out, Shape shape, const Weights& weights,
              Boundary boundary, const Options& options) {
  auto [source, target] = stencil_views(in, out, shape);
  const Rows rows = options.rows.value_or(Rows{0, shape.height});
  if (saturating_sum(rows.first, rows.count) > shape.height) {
    throw ArgumentError(fmt::format("stencil: {} rows from row {} reach past the grid's {}. Ask for fewer.", rows.count,
                                    rows.first, shape.height));
  }
  check_usable(ctx, "stencil", target);
  std::size_t steps = stencil_steps(options);
  const StencilMask mask = make_mask(weights, in.element);
  if (source.size == 0 || rows.count == 0) return nothing_after(options.order);
  if (steps == 0) return store(ctx, source, target, options.order);

  // A lazy input takes its first step alone. The passes share the other steps evenly, and the last ends in the output.
  const StencilPass pass(ctx, in.element, shape, mask, boundary);
  const std::size_t passes =
      source.formula ? 1 + divide_up(steps - 1, pass.most_steps()) : divide_up(steps, pass.most_steps());
  const AnyBuffer spare = scratch_buffer(ctx, in.element.type, passes > 1 ? source.size : 0);
  Event last;
  for (std::size_t left = passes; left > 0; --left) {
    const AnyBuffer& next = left % 2 != 0 ? target : spare;
    const std::size_t taken = source.formula ? 1 : divide_up(steps, left);
    last = pass.run(source, next, rows, taken, options.order);
    source = plain_source(in.element, next);
    steps -= taken;
  }
  return last;
}

const Descriptor& stencil_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "stencil",
                                                       .folder = "stencil",
                                                       .knobs = {group_knob(), items_knob(8, {4, 8, 16}), chunk_knob()},
                                                       .pack = 4,
                                                       .whole_packs = false};
  return *descriptor;
}

}  // namespace detail
}  // namespace wavecl
