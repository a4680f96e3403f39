#include "compiler/analysis/rounding_rules.hpp"

#include <algorithm>

namespace wavecl::detail {

void RoundingRules::note_operand(const Estimate& operand) {
  note(found.arithmetic);
  if (operand.is_unsteady()) note(found.signed_zero);
}

/// A sum that the compiler is free to fuse with an operand that is a product.
void RoundingRules::note_free_sum(const Estimate& a, const Estimate& b) {
  if (a.product == 0 && b.product == 0) return;
  const Estimate& product = a.product != 0 ? a : b;
  // What does not change from round to round may be taken out of the loop.
  const bool stays = product.product == stretch && (open_loops & ~product.varies) == 0;
  note(stays && (a.product == 0 || b.product == 0) ? found.fused_nearby : found.fused_afar);
}

/// A product that is written into a sum is always fused with it, unless a factor vanishes.
void RoundingRules::note_fused_sum(const Estimate& left, const Estimate& right, const Estimate& addend) {
  if (left.fold == Estimate::Fold::any && !left.plain) note_free_sum(right, addend);
  if (right.fold == Estimate::Fold::any && !right.plain) note_free_sum(left, addend);
}

Estimate RoundingRules::multiply(const Estimate& a, const Estimate& b) {
  for (const Estimate* operand : {&a, &b}) note_operand(*operand);
  Estimate value = a.with(b);
  value.fold = std::min(a.fold, b.fold);
  if (value.fold == Estimate::Fold::any && !value.literal) note(found.folded);
  note_fused_sum(a, b, {});
  value.product = value.literal ? 0 : stretch;
  return value;
}

Estimate RoundingRules::divide(const Estimate& a, const Estimate& b) {
  for (const Estimate* operand : {&a, &b}) note_operand(*operand);
  Estimate value = a.with(b);
  value.fold = std::min(a.fold, b.fold) == Estimate::Fold::none ? Estimate::Fold::none : a.fold;
  if (b.is_unsteady() || (a.is_unsteady() && a.fold == Estimate::Fold::any)) note(found.folded_quotient);
  value.product = value.literal ? 0 : stretch;
  return value;
}

Estimate RoundingRules::sum(const Estimate& a, const Estimate& b) {
  Estimate value = a.with(b);
  if (std::min(a.fold, b.fold) == Estimate::Fold::none) value.fold = Estimate::Fold::none;
  value.product = 0;
  return value;
}

Estimate RoundingRules::add(const Estimate& a, const Estimate& b) {
  for (const Estimate* operand : {&a, &b}) note_operand(*operand);
  note_free_sum(a, b);
  return sum(a, b);
}

Estimate RoundingRules::multiply_add(const Estimate& left, const Estimate& right, const Estimate& addend) {
  const Estimate product = multiply(left, right);
  if (product.literal) return add(product, addend);
  note_operand(addend);
  note_fused_sum(left, right, addend);
  return sum(product, addend);
}

Estimate RoundingRules::compare(const Estimate& a, const Estimate& b) {
  for (const Estimate* operand : {&a, &b}) note_operand(*operand);
  Estimate value = a.with(b);
  value.product = 0;
  return value;
}

void RoundingRules::call(std::string_view name, Numerics numerics, std::span<const Estimate> operands,
                         Estimate& value) {
  note(found.arithmetic);
  for (const Estimate& operand : operands) note_operand(operand);
  if (numerics == Numerics::multiply_add && operands.size() == 3) {
    value.fold = std::min(multiply(operands[0], operands[1]).fold, operands[2].fold) == Estimate::Fold::none
                     ? Estimate::Fold::none
                     : Estimate::Fold::any;
    note_fused_sum(operands[0], operands[1], operands[2]);
  } else if (numerics >= Numerics::multiply_add) {
    note(found.library);
    if (name != "sqrt" && name != "rsqrt") note(found.beyond_roots);
    // These give an exact result for zero, wherever it is computed.
    const bool takes_zero = numerics == Numerics::root || name == "exp" || name == "tanh" || name == "log";
    for (const Estimate& operand : operands) {
      if (operand.is_unsteady() && !(takes_zero && operand.fold == Estimate::Fold::zero)) note(found.folded);
      if (numerics == Numerics::approximate) note_free_sum(operand, {});
    }
    if (std::ranges::count(operands, Estimate::Fold::none, &Estimate::fold) != 0) value.fold = Estimate::Fold::none;
  }
  if (value.fold == Estimate::Fold::zero && numerics != Numerics::root) value.fold = Estimate::Fold::any;
  if (numerics != Numerics::passes) value.product = numerics == Numerics::approximate ? stretch : 0;
}

}  // namespace wavecl::detail
