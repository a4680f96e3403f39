#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {
namespace {

/// One round over an [outer][length][inner] tensor, which leaves `parts` values in place of `length`.
struct AxisRound {
  std::size_t span;
  std::size_t parts;
  std::size_t groups;
  cl_uint2 layout;
};

cl_uint2 pair_of(std::size_t x, std::size_t y) { return {{static_cast<cl_uint>(x), static_cast<cl_uint>(y)}}; }

AxisRound plan_round(const Strategy& strategy, const Profile& profile, std::size_t outer, std::size_t length,
                     std::size_t inner) {
  AxisRound round{};
  const std::size_t items = strategy.items();
  if (strategy.on_cpu()) {
    // Long enough to pay for a work-item, and short enough that floats are still summed as a tree.
    round.span = inner == 1 ? items : 256;
    round.parts = divide_up(length, round.span);
    const std::size_t rows = divide_up(items, std::min(length, round.span) * std::min(inner, items));
    round.groups = divide_up(outer * round.parts, rows) * divide_up(inner, items);
    round.layout = pair_of(rows, items);
    return round;
  }
  const std::size_t across = std::min(std::bit_ceil(inner), strategy.group());
  const std::size_t along = std::clamp<std::size_t>(std::bit_floor(length / items), 1, strategy.group() / across);
  round.layout = pair_of(std::bit_width(across) - 1, std::bit_width(along) - 1);
  for (std::size_t steps = 16; steps > 0; steps /= 2) {
    round.span = along * items * steps;
    round.parts = divide_up(length, round.span);
    round.groups = divide_up(outer * round.parts, strategy.group() / across / along) * divide_up(inner, across);
    // Shorter parts fill the device, as long as the partial results stay a small share of the input.
    if (round.groups >= 16 * profile.compute_units || round.span <= 128) break;
  }
  return round;
}

}  // namespace

const Descriptor& axis_algorithm() {
  static const auto* const descriptor = new Descriptor{
      .name = "axis", .folder = "axis", .knobs = {group_knob(), items_knob(8, {8, 16}), chunk_knob(16384)}, .pack = 4};
  return *descriptor;
}

Event reduce_axis(const Context& ctx, const Source& in, const AnyBuffer& out, std::span<const std::size_t> shape,
                  std::size_t axis, const Options& options) {
  constexpr std::string_view call = "reduce_axis";
  if (axis >= shape.size()) {
    throw ArgumentError(
        fmt::format("reduce_axis: axis {} was asked of a shape with {}. Count axes from 0.", axis, shape.size()));
  }
  std::size_t outer = 1;
  std::size_t inner = 1;
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (d != axis) (d < axis ? outer : inner) = saturating_product(d < axis ? outer : inner, shape[d]);
  }
  std::size_t length = shape[axis];
  if (volume({outer, length, inner}) != in.size) {
    throw ArgumentError(
        fmt::format("reduce_axis: the shape {} does not have the input's {} elements. Correct it, or pass a view.",
                    fmt::join(shape, "x"), in.size));
  }
  const AnyBuffer target = output_view(call, out, saturating_product(outer, inner));
  const Port input = Port::input(call, in);
  const Port operation = operation_port(call, options, in.element, reduce_start(call, options, in.element));
  input.check_overlap(call, target, false);
  operation.check_overlap(call, target, false);
  if (in.size == 0) return fill_with(ctx, target, fold_of_nothing(call, options, in.element), options.order);

  const Port output = Port::output(in.element, target);
  const ElementType& element = input.element();
  const auto local_bytes = [&](std::size_t group, std::size_t) { return group * element.type.size; };
  const Strategy strategy(
      ctx, {call, axis_algorithm(), in.size, {&input, &operation, &output}, {{"T", element}}, {}, local_bytes});
  for (AnyBuffer earlier;;) {
    const AxisRound round = plan_round(strategy, target_of(ctx), outer, length, inner);
    const bool is_last = round.parts == 1;
    const AnyBuffer partials = is_last ? AnyBuffer{} : scratch_for(ctx, element, outer * round.parts * inner);
    const auto launch = [&](NameCode kernel, const auto& source, const After& order) {
      return strategy.launch(kernel, round.groups, source, operation, output.only(0, is_last ? target.size() : 0),
                             write(partials), outer, length, inner, round.parts, round.span, round.layout, order);
    };
    Event event = earlier.empty()
                      ? launch("reduce_axis", input, in_chain(ctx, input.main_buffer(), target, options.order))
                      : launch("reduce_parts", read(earlier), {});
    if (is_last) return event;
    earlier = partials;
    length = round.parts;
  }
}

}  // namespace wavecl::detail
