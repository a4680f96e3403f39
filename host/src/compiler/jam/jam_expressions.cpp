#include <algorithm>

#include "compiler/jam/jammer.hpp"

namespace wavecl::detail {
namespace {

bool is_logical(const Expr& e) { return e.is(Expr::Kind::binary) && (e.text == "&&" || e.text == "||"); }

bool gives_truth(const Expr& e) {
  return is_scalar(*e.type) && (is_logical(e) || (e.is(Expr::Kind::unary) && e.text == "!") ||
                                (e.is(Expr::Kind::binary) && is_comparison(e.text)));
}

Shape loosened_shape(std::span<const Bundle> operands) {
  Shape shape;
  for (const Bundle& operand : operands) shape = shape.joined(operand.shape);
  return shape;
}

}  // namespace

std::vector<Bundle> Jammer::values(std::span<Expr* const> operands) {
  std::vector<Bundle> results;
  results.reserve(operands.size());
  for (const Expr* operand : operands) results.push_back(value(*operand));
  return results;
}

void Jammer::count_operation(const Shape& shape, bool is_vector) {
  if (!shape.is_apart(0)) return;
  tally_.size += is_vector ? 1 : 16;
  tally_.serial += is_vector ? 0 : weight_;
}

std::optional<Bundle> Jammer::guard(const Shape& shape) {
  const bool may_be_off =
      (mask_.shape.is_apart(0) && !shape.is_same(0)) || (mask_.shape.is_apart(1) && !shape.is_same(1));
  return may_be_off ? std::optional(bundler_.held(bundler_.anywhere(mask_, shape), "on")) : std::nullopt;
}

Bundle Jammer::guarded(const CType& type, const Shape& shape, const Bundler::Part& value) {
  const std::optional<Bundle> on = guard(shape);
  return bundler_.from_ids(type, shape, [&](Spot spot) {
    if (!on) return value(spot);
    Expr* made = make_.choice(bundler_.one(*on, spot), value(spot), bundler_.zero(type));
    return is_scalar(type) ? out_.as(type, made) : made;
  });
}

void Jammer::guarded(const Shape& shape, const Bundler::Part& effect) {
  const std::optional<Bundle> on = guard(shape);
  for (const Spot spot : bundler_.spots(shape, false)) {
    Expr* own = effect(spot);
    if (!own) continue;
    on ? out_.branch(bundler_.one(*on, spot), make_.evaluate(own)) : out_.add(make_.evaluate(own));
  }
}

/// PoCL does the simplest functions of integers four lanes at a time, so those are spelt out.
Expr* Jammer::call_on_vectors(const Expr& e, std::vector<Expr*> arguments) {
  const std::string_view name = e.text;
  if (!e.type->is_integer() || (name != "min" && name != "max" && name != "clamp" && name != "abs"))
    return make_.call(make_.keep(name_for_width(e, request_.tile.lanes)), std::move(arguments));
  const auto pick = [&](std::string_view mark, Expr* a, Expr* b) {
    for (Expr** each : {&a, &b})
      *each = (*each)->is(Expr::Kind::variable) || (*each)->is_literal ? *each : out_.hold(*each);
    return make_.choice(make_.binary(mark, a, b), a, b);
  };
  if (name == "clamp") return pick("<", pick(">", arguments[0], arguments[1]), arguments[2]);
  if (name != "abs") return pick(name == "min" ? "<" : ">", arguments[0], arguments[1]);
  if (!e[0].type->is_signed()) return arguments[0];
  Expr* value = out_.hold(arguments[0]);
  return bundler_.converted(
      make_.choice(make_.binary("<", value, bundler_.zero(*value->type)), make_.unary("-", value), value),
      e.type->scalar);
}

Bundle Jammer::apply(const Expr& e, std::vector<Bundle> operands, bool is_lanewise, std::optional<Shape> stepping) {
  const Shape shape = stepping.value_or(loosened_shape(operands));
  const CType& type = *out_.plain(*e.type);
  const bool is_vector = is_lanewise && bundler_.is_packed(type, shape) &&
                         std::ranges::all_of(operands, [](const Bundle& operand) { return is_scalar(*operand.type); });
  for (Bundle& operand : operands) operand = bundler_.for_use_in(std::move(operand), shape, is_vector);
  count_operation(shape, is_vector);
  if (shape.is_apart(0) && !is_vector && e.is(Expr::Kind::call)) tally_.calls += weight_;
  const auto part = [&](Spot spot) {
    std::vector<Expr*> parts;
    parts.reserve(operands.size());
    for (const Bundle& operand : operands) parts.push_back(bundler_.part(operand, spot, is_vector));
    if (e.is(Expr::Kind::convert))
      return is_vector ? bundler_.converted(parts[0], type.scalar) : out_.as(type, parts[0]);
    if (!is_vector) return with_operands(make_, e, parts);
    if (e.is(Expr::Kind::call)) return call_on_vectors(e, std::move(parts));
    // A shift takes the low bits of its count, whatever type that has.
    if (parts.size() == 2) parts[1] = bundler_.converted(parts[1], type.scalar);
    return with_operands(make_, e, parts);
  };
  return is_vector      ? bundler_.from_parts(type, shape, part)
         : may_fault(e) ? guarded(type, shape, part)
                        : bundler_.from_ids(type, shape, part);
}

Bundle Jammer::as_truth(Bundle number) {
  const Shape shape = number.shape.loosened();
  const CType& integer = *number_type(Scalar::i32);
  const bool is_vector = bundler_.is_packed(*number.type, shape);
  number = bundler_.for_use_in(std::move(number), shape, is_vector);
  const auto part = [&](Spot spot) {
    Expr* own = bundler_.part(number, spot, is_vector);
    Expr* holds = make_.binary("!=", own, bundler_.zero(*own->type));
    return is_vector ? bundler_.converted(holds, Scalar::i32) : holds;
  };
  if (!is_vector && bundler_.is_packed(integer, shape)) return as_truth(bundler_.from_ids(integer, shape, part));
  Bundle result = bundler_.from_parts(integer, shape, part);
  result.is_truth = true;
  return result;
}

Bundle Jammer::comparison(const Expr& e) {
  if (const std::optional<bool> outcome = request_.bounds.outcome(e)) return bundler_.truth(*outcome);
  std::vector<Bundle> operands = values(e.operands);
  compares_positions_ = !operands[0].shape.is_apart(0) && !operands[1].shape.is_apart(0);
  if (std::optional<Bundle> agreed = agreement(e, operands[0], operands[1])) return *std::move(agreed);
  const Shape shape = loosened_shape(operands);
  if (!is_scalar(*e[0].type) || !is_scalar(*e[1].type)) return as_truth(apply(e, std::move(operands), false));
  const bool is_vector = bundler_.is_packed(*e.type, shape);
  for (Bundle& operand : operands) operand = bundler_.for_use_in(std::move(operand), shape, is_vector);
  Bundle result = bundler_.from_parts(*e.type, shape, [&](Spot spot) {
    Expr* holds =
        make_.binary(e.text, bundler_.part(operands[0], spot, is_vector), bundler_.part(operands[1], spot, is_vector));
    return is_vector ? bundler_.converted(holds, Scalar::i32) : holds;
  });
  result.is_truth = true;
  return result;
}

Bundle Jammer::truth(const Expr& e) {
  if (!gives_truth(e)) {
    const std::optional<Between> known = request_.bounds.of(e);
    return known && known->least == known->most ? bundler_.truth(known->least != 0) : as_truth(value(e));
  }
  tally_.operations += weight_;
  if (e.is(Expr::Kind::unary)) return bundler_.negated(truth(e[0]));
  if (!is_logical(e)) return comparison(e);
  Bundle first = truth(e[0]);
  return e.text == "&&" ? bundler_.both(std::move(first), truth(e[1])) : bundler_.either(std::move(first), truth(e[1]));
}

Bundle Jammer::conversion(const Expr& e) {
  if (is_decay(e)) return pointer_to(e[0], *e.type);
  const bool drops_high_half =
      e.type->is_index() && e[0].type->is_index() && e.type->scalar < Scalar::i64 && e[0].type->scalar >= Scalar::i64;
  std::vector<Bundle> operands{drops_high_half ? low_half(e[0]) : value(e[0])};
  if (std::optional<Bundle> wide = widened(e, operands[0], false)) return *std::move(wide);
  const std::optional<Shape> shape = stepping(e, operands);
  return apply(e, std::move(operands), true, shape);
}

/// A product stays in the expression of its sum, with its factors as wide as that, so that the two are fused as before.
Bundle Jammer::sum(const Expr& e) {
  std::vector<const Expr*> leaves;
  for (const Expr* operand : e.operands) {
    const Expr* product = product_in(*operand);
    if (product) leaves.push_back(&(*product)[0]);
    leaves.push_back(product ? &(*product)[1] : operand);
  }
  std::vector<Bundle> operands;
  operands.reserve(leaves.size());
  for (const Expr* leaf : leaves) operands.push_back(value(*leaf));
  const Shape shape = loosened_shape(operands);
  const CType& type = *out_.plain(*e.type);
  const bool is_vector = bundler_.is_packed(type, shape);
  for (Bundle& operand : operands) operand = bundler_.for_use_in(std::move(operand), shape, is_vector);
  count_operation(shape, is_vector);
  return bundler_.from_parts(type, shape, [&](Spot spot) {
    return copy_of(make_, e, [&](const Expr& inner) {
      const auto leaf = static_cast<std::size_t>(std::ranges::find(leaves, &inner) - leaves.begin());
      return leaf != leaves.size() ? bundler_.part(operands[leaf], spot, is_vector) : nullptr;
    });
  });
}

Bundle Jammer::arithmetic(const Expr& e) {
  const bool is_real = e.type->is_real();
  if (is_real && e.is(Expr::Kind::binary) && (e.text == "+" || e.text == "-")) return sum(e);
  std::vector<Bundle> operands;
  for (const Expr* operand : e.operands)
    operands.push_back(e.type->is_pointer() && !operand->type->is_pointer() ? offset(*operand) : value(*operand));
  if (const std::optional<Shape> shape = stepping(e, operands)) return apply(e, std::move(operands), true, shape);
  if (std::optional<Bundle> part = within_period(e, operands)) return *std::move(part);
  if (may_fault(e) && bundler_.is_packed(*e.type, loosened_shape(operands))) {
    tally_.serial += weight_;
    operands[1] = bundler_.chosen(mask_, operands[1], Bundler::uniform(out_.number(1, e.type->scalar)));
  }
  Bundle result = apply(e, std::move(operands), !is_real || e.text != "/" || request_.vectors_divide_alike);
  // It was no operand of a sum, and must not become one.
  return product_in(e) ? bundler_.held(std::move(result)) : result;
}

Bundle Jammer::call(const Expr& e) {
  if (e.builtin->takes == Takes::dimension) return request_.answer(e);
  std::vector<Bundle> operands = values(e.operands);
  if (!has_effect(e)) {
    if (std::optional<Bundle> same = unclamped(e, operands)) return *std::move(same);
    const auto is_own_type = [&](const Expr* operand) { return operand->type->is_same_number(*e[0].type); };
    return apply(e, std::move(operands), is_lanewise(e.text) && std::ranges::all_of(e.operands, is_own_type));
  }
  const bool is_atomic = e.builtin->effect == Effect::exchange;
  const Shape shape = e.calls("barrier") ? Shape{} : is_atomic ? bundler_.apart() : loosened_shape(operands);
  for (Bundle& operand : operands) operand = bundler_.held(std::move(operand));
  count_operation(shape, false);
  const auto one_call = [&](Spot spot) {
    std::vector<Expr*> arguments;
    arguments.reserve(operands.size());
    for (const Bundle& operand : operands) arguments.push_back(bundler_.one(operand, spot));
    return with_operands(make_, e, arguments);
  };
  if (!is_atomic && !e.type->is(CType::Kind::nothing)) return bundler_.copied(guarded(*e.type, shape, one_call), "t");
  guarded(shape, one_call);
  return {};
}

Bundle Jammer::operation(const Expr& e) {
  if (gives_truth(e)) {
    Bundle holds = truth(e);
    if (bundler_.is_packed(holds)) {
      for (Expr*& part : holds.parts) part = make_.unary("-", part);
    }
    holds.is_truth = false;
    return holds;
  }
  tally_.operations += weight_;
  switch (e.kind) {
    case Expr::Kind::call: return call(e);
    case Expr::Kind::convert: return conversion(e);
    case Expr::Kind::subscript:
    case Expr::Kind::member:
    case Expr::Kind::lanes: return load(e);
    case Expr::Kind::address: return pointer_to(e[0], *e.type);
    case Expr::Kind::unary:
    case Expr::Kind::binary: return arithmetic(e);
    case Expr::Kind::choice: {
      if (e[0].type->is_vector()) break;
      Bundle test = truth(e[0]);
      if (test.constant()) return value(e[test.constant() != 0 ? 1 : 2]);
      std::vector<Bundle> arms = values(e.operands.subspan(1));
      for (Bundle& arm : arms) {
        // One may be a null pointer.
        if (e.type->is_pointer() && !arm.type->is_pointer()) arm = Bundler::uniform(bundler_.zero(*e.type));
      }
      return bundler_.chosen(std::move(test), std::move(arms[0]), std::move(arms[1]));
    }
    default: break;
  }
  return apply(e, values(e.operands), false);
}

Bundle Jammer::value(const Expr& e) {
  if (e.is(Expr::Kind::variable)) {
    if (const auto recent = recent_.find(e.variable); recent != recent_.end()) return recent->second;
    const auto slot = slots_.find(e.variable);
    if (slot != slots_.end()) return slot->second;
    // Other ids may change a variable in local memory before this value is used.
    Bundle own = Bundler::uniform(make_.mention(e.variable));
    return e.type->space() == Space::local ? bundler_.copied(std::move(own), "t") : own;
  }
  if (e.is_literal || e.operands.empty()) {
    Expr* copy = copy_of(make_, e);
    return Bundler::uniform(e.is(Expr::Kind::convert) ? out_.as(*e.type, copy) : copy);
  }
  const Expr* same = request_.bounds.idle(e);
  Bundle result = same ? value(*same) : operation(e);
  // The compiler must not work out what it could not before, since it would then fuse nothing with it.
  if (e.type->is_real() && result.parts[0]->is_literal) return bundler_.copied(std::move(result), "t");
  return result;
}

}  // namespace wavecl::detail
