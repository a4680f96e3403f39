// Which operations leave an integer or a pointer with a fixed step from id to id, by themselves or in most tiles.

#include <algorithm>
#include <bit>

#include "compiler/jam/jammer.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

/// A step times a tile's side stays below this, which is far from what 32 bits hold.
constexpr std::int64_t longest_reach = std::int64_t{1} << 25;

/// How far a value gets below and above that of the first id of its part.
Between reach_of(const Shape& shape, const Tile& tile) {
  Between reach{0, 0};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::int64_t far = shape.steps.at(axis).value_or(0) * static_cast<std::int64_t>(tile.sides.at(axis) - 1);
    (far < 0 ? reach.least : reach.most) += far;
  }
  return reach;
}

/// Whether it depends on the ids by steps alone. Each row may have a start of its own, as `y * width + x` has.
bool is_position(const Bundle& value) {
  const Shape& shape = value.shape;
  return value.type->is_index() && !shape.is_apart(0) && (!shape.is_apart(1) || !shape.is_same(0));
}

Expr* all_hold(Maker& make, Expr* a, Expr* b) { return a && b ? make.binary("&&", a, b) : a ? a : b; }

}  // namespace

void Jammer::require(Expr* condition) {
  if (!condition || condition->constant.value_or(0) != 0) return;
  falls_back_ = true;
  out_.branch(make_.unary("!", condition),
              make_.statement({.kind = Stmt::Kind::jump, .text = "goto", .target = request_.fallback}));
}

std::vector<Spot> Jammer::corners(const Shape& shape) const {
  const auto [columns, rows] = request_.tile.sides;
  std::vector<Spot> all;
  for (std::size_t v = 0; v < (shape.is_same(1) ? 1 : rows);
       v += shape.is_apart(1) ? 1 : std::max<std::size_t>(rows - 1, 1)) {
    all.push_back({0, v});
    if (!shape.is_same(0)) all.push_back({columns - 1, v});
  }
  return all;
}

Expr* Jammer::stays_in_type(const Expr& e, const Bundle& value) {
  const CType& type = *value.type;
  const std::optional<Between> known = request_.bounds.of(e);
  // The bounds say nothing of ids that are off, but those are within reach.
  constexpr std::int64_t safe = std::int64_t{1} << 30;
  if (known && known->least > -safe && known->most < safe && (type.is_signed() || depth_ == 0)) return nullptr;
  const Between reach = reach_of(value.shape, request_.tile);
  const std::uint64_t top = UINT64_MAX >> (64 - 8 * scalar_size(type.scalar) + (type.is_signed() ? 1 : 0));
  const std::uint64_t bottom = type.is_signed() ? ~top : 0;
  Expr* stays = nullptr;
  for (Expr* start : value.parts) {
    if (reach.most != 0)
      stays = all_hold(make_, stays,
                       make_.binary("<=", start, make_.number(top - static_cast<std::uint64_t>(reach.most), &type)));
    if (reach.least != 0)
      stays =
          all_hold(make_, stays,
                   make_.binary(">=", start, make_.number(bottom - static_cast<std::uint64_t>(reach.least), &type)));
  }
  return stays;
}

std::optional<Shape> Jammer::stepping(const Expr& e, std::span<const Bundle> operands) const {
  const auto steps = [](const Bundle& operand) { return operand.type->is_index() || operand.type->is_pointer(); };
  if (!std::ranges::all_of(operands, steps) || !(e.type->is_index() || e.type->is_pointer())) return std::nullopt;
  const Bundle& a = operands.front();
  const Bundle& b = operands.back();
  // The result steps by `first` times the step of one operand and `second` times that of the other, over `divisor`.
  std::int64_t first = 1;
  std::int64_t second = 0;
  std::int64_t divisor = 1;
  const auto is_factor = [](const Bundle& operand) {
    const std::int64_t factor = operand.constant().value_or(longest_reach);
    return factor > -longest_reach && factor < longest_reach;
  };
  if (e.is(Expr::Kind::convert)) {
    if (e.type->is_pointer() != a.type->is_pointer()) return std::nullopt;
    if (!e.type->is_pointer() && scalar_size(e.type->scalar) > scalar_size(a.type->scalar)) return std::nullopt;
    if (e.type->is_pointer()) {
      first = static_cast<std::int64_t>(a.type->inner->layout().value_or(Layout{}).size);
      divisor = static_cast<std::int64_t>(e.type->inner->layout().value_or(Layout{}).size);
      if (first == 0 || divisor == 0) return std::nullopt;
    }
  } else if (e.is(Expr::Kind::unary)) {
    first = -1;
  } else if ((e.text == "+" || e.text == "-") && (e.type->is_pointer() || !a.type->is_pointer())) {
    second = e.text == "+" ? 1 : -1;
  } else if (e.text == "*" && (is_factor(a) || is_factor(b))) {
    first = is_factor(b) ? b.constant().value_or(0) : 0;
    second = is_factor(b) ? 0 : a.constant().value_or(0);
  } else if (const std::int64_t count = b.constant().value_or(-1); e.text == "<<" && count >= 0 && count < 25) {
    first = std::int64_t{1} << count;
  } else {
    return std::nullopt;
  }
  Shape shape;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::optional<std::int64_t> p = a.shape.steps.at(axis);
    const std::optional<std::int64_t> q = b.shape.steps.at(axis);
    const std::int64_t step = first * p.value_or(0) + second * q.value_or(0);
    const bool is_near =
        std::abs(step / divisor) * static_cast<std::int64_t>(request_.tile.sides.at(axis)) < longest_reach;
    shape.steps.at(axis) = p && q && step % divisor == 0 && is_near ? std::optional(step / divisor) : std::nullopt;
  }
  return shape;
}

/// From 32 bits to 64. The steps hold unless the value wraps around within the tile.
std::optional<Bundle> Jammer::widened(const Expr& e, const Bundle& narrow, bool is_offset) {
  const auto bytes = [](const CType& type) { return type.is_index() ? scalar_size(type.scalar) : 0; };
  if (bytes(*e.type) != 8 || bytes(*narrow.type) != 4 || !narrow.shape.has_step() || narrow.shape.is_apart(0))
    return std::nullopt;
  // Where the ids that are on have small values, the first is near them if it is taken as signed.
  const std::optional<Between> known = request_.bounds.of(e[0]);
  constexpr std::int64_t safe = std::int64_t{1} << 30;
  const bool is_small =
      (is_offset && request_.has_small_buffers) || (known && known->least > -safe && known->most < safe);
  if (!is_small && !may_fall_back_) return std::nullopt;
  Bundle wide = is_small ? narrow : bundler_.held(narrow);
  if (!is_small) require(stays_in_type(e[0], wide));
  for (Expr*& part : wide.parts) part = out_.as(*e.type, is_small ? out_.as(*number_type(Scalar::i32), part) : part);
  wide.type = out_.plain(*e.type);
  wide.is_widened = true;
  return wide;
}

/// As in `i += get_global_size(0)`: a sum of 64 bits that is cut to 32 keeps its steps, whatever wraps around.
Bundle Jammer::low_half(const Expr& e) {
  if (e.is(Expr::Kind::convert) && e[0].type->is_index() && !e.is_literal) {
    const Bundle narrow = value(e[0]);
    return apply(e, {narrow}, true, narrow.shape);
  }
  if (!e.is(Expr::Kind::binary) || (e.text != "+" && e.text != "-" && e.text != "*") || !e[0].type->is_index() ||
      e.is_literal)
    return value(e);
  std::vector<Bundle> operands{low_half(e[0]), low_half(e[1])};
  const std::optional<Shape> shape = stepping(e, operands);
  return apply(e, std::move(operands), true, shape);
}

/// A comparison of two positions has one result in the whole tile if it has at the corners.
std::optional<Bundle> Jammer::agreement(const Expr& e, Bundle& a, Bundle& b) {
  if (!is_position(a) || !is_position(b) || (a.shape.is_uniform() && b.shape.is_uniform())) return std::nullopt;
  const bool is_equality = e.text == "==" || e.text == "!=";
  const bool keep_distance = a.shape == b.shape && !a.shape.is_apart(1);
  // A bound that moves would cross every tile at some time.
  const auto moves = [&](const Expr& side, const Bundle& own) {
    return own.shape.is_uniform() &&
           std::ranges::any_of(mentioned_in(side), [&](const Variable* each) { return turning_.contains(each); });
  };
  const bool is_certain = keep_distance && is_equality;
  if (!is_certain && (!may_fall_back_ || (!keep_distance && (is_in_loop_test_ || moves(e[0], a) || moves(e[1], b)))))
    return std::nullopt;
  a = bundler_.held(std::move(a));
  b = bundler_.held(std::move(b));
  const auto compare = [&](std::string_view mark, Spot spot) {
    return make_.binary(mark, bundler_.one(a, spot), bundler_.one(b, spot));
  };
  Bundle result{e.type, {}, {compare(e.text, {0, 0})}, true};
  if (!is_certain) require(all_hold(make_, stays_in_type(e[0], a), stays_in_type(e[1], b)));
  if (keep_distance) return result;
  Shape both = a.shape.joined(b.shape).loosened();
  if (!a.shape.is_apart(1) && !b.shape.is_apart(1) && both.is_apart(1)) both.steps[1] = 1;
  Expr* agree = nullptr;
  if (is_equality) {
    Expr* above = nullptr;
    for (const Spot corner : corners(both)) {
      agree = all_hold(make_, agree, compare("<", corner));
      above = all_hold(make_, above, compare(">", corner));
    }
    require(make_.binary("||", agree, above));
    return bundler_.truth(e.text == "!=");
  }
  result = bundler_.held(std::move(result), "holds");
  for (const Spot corner : corners(both)) {
    if (corner != Spot{}) agree = all_hold(make_, agree, make_.binary("==", compare(e.text, corner), result.parts[0]));
  }
  require(agree);
  return result;
}

std::optional<Bundle> Jammer::unclamped(const Expr& e, std::vector<Bundle>& operands) {
  const bool is_clamp = e.text == "clamp";
  if (!may_fall_back_ || !e.type->is_index() || (!is_clamp && e.text != "min" && e.text != "max")) return std::nullopt;
  const std::size_t own = !is_clamp && operands[0].shape.is_uniform() ? 1 : 0;
  const auto is_uniform = [](const Bundle& operand) { return operand.shape.is_uniform(); };
  if (!is_position(operands[own]) || std::ranges::count_if(operands, is_uniform) + 1 != std::ssize(operands) ||
      is_uniform(operands[own]))
    return std::nullopt;
  for (Bundle& operand : operands) operand = bundler_.held(std::move(operand));
  const Bundle& position = operands[own];
  Expr* inside = stays_in_type(e[own], position);
  for (const Spot corner : corners(position.shape)) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const bool is_top = is_clamp ? i == 2 : e.text == "min";
      if (i != own)
        inside = all_hold(make_, inside,
                          make_.binary(is_top ? "<=" : ">=", bundler_.one(position, corner), operands[i].parts[0]));
    }
  }
  require(inside);
  ++tally_.clamps;
  return position;
}

/// As in `id / width` and `id % width`, for a tile that lies within one row of that width.
std::optional<Bundle> Jammer::within_period(const Expr& e, std::vector<Bundle>& operands) {
  const bool is_quotient = e.text == "/" || e.text == ">>";
  const bool is_binary = e.text == ">>" || e.text == "&";
  if (!may_fall_back_ || operands.size() != 2 || (!is_quotient && !is_binary && e.text != "%") || !e.type->is_index())
    return std::nullopt;
  const Between reach = reach_of(operands[0].shape, request_.tile);
  if (!is_position(operands[0]) || reach.least != 0 || reach.most == 0 || !operands[1].shape.is_uniform())
    return std::nullopt;
  const std::optional<std::int64_t> given = operands[1].constant();
  std::int64_t period = given.value_or(0);
  if (is_binary) {
    if (period < 0 || period >= (is_quotient ? 30 : 1 << 30)) return std::nullopt;
    period = is_quotient ? std::int64_t{1} << period : period + 1;
  }
  const bool is_power = period > 0 && std::has_single_bit(static_cast<std::uint64_t>(period));
  if ((is_binary && (!given || !is_power)) || (given && period <= (is_power ? 1 : 4) * reach.most)) return std::nullopt;
  const Bundle position = bundler_.held(operands[0]);
  Expr* divisor = given ? out_.number(period, e.type->scalar) : bundler_.held(operands[1]).parts[0];
  Expr* far = out_.number(reach.most, e.type->scalar);
  Expr* inside = all_hold(make_, stays_in_type(e[0], position), make_.binary(">", divisor, far));
  Bundle result{position.type, position.shape};
  if (is_quotient) result.shape.steps = {0, position.shape.is_apart(1) ? std::nullopt : std::optional<std::int64_t>(0)};
  for (Expr* start : position.parts) {
    Expr* rest = make_.binary("%", start, divisor);
    if (e.type->is_signed()) inside = all_hold(make_, inside, make_.binary(">=", start, out_.number(0)));
    inside = all_hold(make_, inside, make_.binary("<", rest, make_.binary("-", divisor, far)));
    result.parts.push_back(is_quotient ? make_.binary("/", start, divisor) : rest);
  }
  require(inside);
  ++tally_.clamps;
  return result;
}

}  // namespace wavecl::detail
