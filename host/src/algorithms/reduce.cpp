#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/strategy.hpp"
#include "launch/binding.hpp"
#include "support/math.hpp"

namespace wavecl::detail {
namespace {

Argument identity_of(std::string_view call, const Options& options, const Type& type) {
  if (options.text.has_value() != options.number.has_value()) {
    throw ArgumentError(fmt::format("{}: a custom operation and its identity go together, as in \"a * b\", 1.", call));
  }
  if (options.number) {
    if (convert_number(Internals::value(*options.number), type)) return *options.number;
    throw ArgumentError(fmt::format("{}: the identity does not fit {}. Pass a value of that type.", call, type.name()));
  }
  const bool least = options.operation == Operation::minimum;
  if (options.operation == Operation::sum) return 0;
  if (type.is_float()) return least ? INFINITY : -INFINITY;
  const std::uint64_t most = UINT64_MAX >> (64 - 8 * type.size + (type.is_signed_integer() ? 1 : 0));
  if (least) return most;
  return type.is_signed_integer() ? -static_cast<std::int64_t>(most) - 1 : 0;
}

Recipe fold_recipe(std::string_view call, std::string_view name, std::string_view cpu_file, const Type& type,
                   const Options& options) {
  return {call,
          name,
          name,
          cpu_file,
          type,
          operation_defines(options, type),
          options.text ? *options.text : std::string_view{}};
}

/// One round over an [outer][length][inner] tensor, which leaves `parts` values in place of `length`.
struct AxisRound {
  std::size_t span;
  std::size_t parts;
  std::size_t groups;
  unsigned x_bits = 0;
  unsigned y_bits = 0;
  std::size_t rows = 1;
};

AxisRound plan_round(const Strategy& strategy, const Profile& profile, std::size_t outer, std::size_t length,
                     std::size_t inner) {
  AxisRound round{};
  if (strategy.on_cpu()) {
    // Long enough to pay for a work-item, and short enough that floats are still summed as a tree.
    round.span = inner == 1 ? strategy.items : 256;
    round.parts = std::max<std::size_t>(divide_up(length, round.span), 1);
    round.rows =
        divide_up(strategy.items, std::clamp<std::size_t>(length, 1, round.span) * std::min(inner, strategy.items));
    round.groups = divide_up(outer * round.parts, round.rows) * divide_up(inner, strategy.items);
    return round;
  }
  const std::size_t across = std::min(std::bit_ceil(inner), strategy.group);
  const std::size_t along =
      std::clamp<std::size_t>(std::bit_floor(length / strategy.items), 1, strategy.group / across);
  round.x_bits = static_cast<unsigned>(std::countr_zero(across));
  round.y_bits = static_cast<unsigned>(std::countr_zero(along));
  for (std::size_t steps = 16; steps > 0; steps /= 2) {
    round.span = along * strategy.items * steps;
    round.parts = std::max<std::size_t>(divide_up(length, round.span), 1);
    round.groups = divide_up(outer * round.parts, strategy.group / across / along) * divide_up(inner, across);
    // Shorter parts fill the device, as long as the partial results stay a small share of the input.
    if (round.groups >= 16 * profile.compute_units || round.span <= 128) break;
  }
  return round;
}

}  // namespace

Event reduce(const Context& ctx, const AnyBuffer& in, const AnyBuffer& result, const Options& options) {
  const AnyBuffer target = output_view("reduce", result, 1);
  const Argument identity = identity_of("reduce", options, in.type());
  check_usable(ctx, "reduce", {&in});
  const Strategy strategy(ctx, fold_recipe("reduce", "reduce", "reduce_cpu", in.type(), options));
  const std::size_t most_rounds = std::min<std::size_t>(strategy.parameter("ROUNDS"), 256);
  const std::size_t enough_groups = 8 * ctx.profile().compute_units;
  for (AnyBuffer source = in;;) {
    const std::size_t tiles = std::max<std::size_t>(strategy.tiles(source.size()), 1);
    // A few tiles take one group longer than many would, but less than another launch.
    const std::size_t rounds = tiles <= 4 ? tiles : std::clamp<std::size_t>(tiles / enough_groups, 1, most_rounds);
    const std::size_t groups = divide_up(tiles, rounds);
    const bool direct = groups == 1 && is_aligned(ctx, target) && !target.overlaps(source);
    const AnyBuffer partials = direct ? target : ctx.buffer(in.type(), groups);
    Event event = strategy.launch("reduce", groups, read(source), source.size(), rounds, identity, write(partials),
                                  in_chain(ctx, source, target, options.order));
    if (groups == 1) return direct ? event : ctx.copy(target, partials);
    source = partials;
  }
}

Event reduce_axis(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const std::vector<std::size_t>& shape,
                  std::size_t axis, const Options& options) {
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
  if (volume({outer, length, inner}) != in.size()) {
    throw ArgumentError(
        fmt::format("reduce_axis: the shape {} does not have the input's {} elements. Correct it, or pass a view.",
                    fmt::join(shape, "x"), in.size()));
  }
  const AnyBuffer target = output_view("reduce_axis", out, saturating_product(outer, inner));
  check_overlap("reduce_axis", in, target, false);
  check_usable(ctx, "reduce_axis", {&in, &target});
  const Argument identity = identity_of("reduce_axis", options, in.type());
  if (target.empty()) return nothing_after(options.order);
  const Strategy strategy(ctx, fold_recipe("reduce_axis", "axis", "axis_cpu", in.type(), options));
  for (AnyBuffer source = in;;) {
    const AxisRound round = plan_round(strategy, ctx.profile(), outer, length, inner);
    const AnyBuffer partials = round.parts == 1 ? target : ctx.buffer(in.type(), outer * round.parts * inner);
    const auto launch = [&](const auto&... layout) {
      return strategy.launch("reduce_axis", round.groups, read(source), outer, length, inner, round.span, round.parts,
                             layout..., identity, write(partials), in_chain(ctx, source, target, options.order));
    };
    Event event = strategy.on_cpu() ? launch(round.rows) : launch(round.x_bits, round.y_bits);
    if (round.parts == 1) return event;
    source = partials;
    length = round.parts;
  }
}

Event extremum(const Context& ctx, const AnyBuffer& in, const AnyBuffer& result, bool greatest, const After& order) {
  const std::string_view call = greatest ? "argmax" : "argmin";
  const AnyBuffer target = output_view(call, result, 1);
  if (in.empty()) return ctx.fill(target.as<std::uint64_t>(), 0, order);
  check_usable(ctx, call, {&in});
  const Strategy strategy(ctx, {call, "reduce", "extremum", "extremum", in.type(), {{"GREATEST", greatest}}});
  const std::size_t span = 4 * strategy.tile();
  AnyBuffer values = in;
  AnyBuffer positions;
  do {
    const std::size_t groups = divide_up(values.size(), span);
    const AnyBuffer best_values = ctx.buffer(in.type(), groups);
    const AnyBuffer best_positions = ctx.buffer<std::uint64_t>(groups);
    strategy.launch("extremum", groups, read(values), read(positions), values.size(), span, write(best_values),
                    write(best_positions), order);
    values = best_values;
    positions = best_positions;
  } while (values.size() > 1);
  return ctx.copy(target, positions);
}

}  // namespace wavecl::detail
