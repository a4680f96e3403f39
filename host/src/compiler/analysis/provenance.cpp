#include "compiler/analysis/provenance.hpp"

#include <algorithm>

#include "compiler/analysis/estimate.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

using Overflow = Provenance::Overflow;

Overflow overflow_of_product(const Provenance& a, const Provenance& b) {
  // A product of arguments alone is the same for every work-item, so any comparison with the kernel as written shows
  // it.
  if (a.is_uniform() && b.is_uniform()) return Overflow::none;
  const auto hides = [](const Provenance& factor) { return factor.is_uniform() && !factor.foreseeable; };
  const bool is_exposed = a.from_loop || b.from_loop || ((a.from_id || b.from_id) && !hides(a) && !hides(b));
  return is_exposed ? Overflow::exposed : Overflow::hidden;
}

}  // namespace

void Provenance::join(const Provenance& other) {
  most = std::max(most, other.most);
  from_data = from_data || other.from_data;
  from_id = from_id || other.from_id;
  from_loop = from_loop || other.from_loop;
  may_vary = may_vary || other.may_vary;
  foreseeable = foreseeable || other.foreseeable;
  is_retyped = is_retyped || other.is_retyped;
  overflow = std::max(overflow, other.overflow);
  mentions.insert(other.mentions.begin(), other.mentions.end());
  cells.insert(other.cells.begin(), other.cells.end());
  sources.insert(other.sources.begin(), other.sources.end());
}

double most_of(Scalar scalar) {
  const Type type{scalar};
  if (!type.is_integer()) return INFINITY;
  const double count = std::ldexp(1, 8 * static_cast<int>(scalar_size(scalar)));
  return type.is_signed_integer() ? count / 2 : count - 1;
}

Provenance literal_provenance(const Expr& literal) {
  const Scalar scalar = literal.type->scalar;
  // What has no known value is a `sizeof`, a character, or a limit such as INT_MAX.
  const double most = literal.type->is_integer() && !literal.is(Expr::Kind::name) ? 256 : most_of(scalar);
  return {.scalar = scalar == Scalar::untyped && literal.is(Expr::Kind::name) ? Scalar::f32 : scalar,
          .most = std::abs(number_in(literal).value_or(most)),
          .foreseeable = true};
}

Provenance arithmetic_provenance(char mark, const Provenance& a, const Provenance& b) {
  Provenance value = a;
  value.join(b);
  // One operand that is known to be zero is enough for these.
  const auto may_be_known_zero = [](const Provenance& each) { return each.foreseeable && each.may_vary; };
  value.foreseeable = (a.foreseeable && b.foreseeable) || (contains("*&", {&mark, 1}) && may_be_known_zero(b)) ||
                      (contains("*&/%<>", {&mark, 1}) && may_be_known_zero(a));
  if (value.is_real()) {
    value.most = std::isinf(value.most) ? INFINITY
                 : mark == '*'          ? a.most * b.most
                 : mark == '+'          ? a.most + b.most
                                        : INFINITY;
    return value;
  }
  const double limit = most_of(value.scalar);
  const bool is_signed = Type{value.scalar}.is_signed_integer();
  if (mark == '*' || mark == '<') {
    value.most = a.most * (mark == '*' ? b.most : std::exp2(std::min(b.most, 64.0)));
    if (is_signed && value.most >= limit) value.overflow = std::max(value.overflow, overflow_of_product(a, b));
  } else if (mark == '+' || mark == '-') {
    // A compiler reasons about a sum only where it knows the signs, as it does of data that was masked or shifted.
    const bool is_large_but_signless = value.most < limit && value.most >= limit / 256;
    if (is_signed && value.from_data && value.from_loop && is_large_but_signless) value.overflow = Overflow::exposed;
  } else if (mark == '&' || mark == '%') {
    value.most = std::min(a.most, b.most);
    if (mark == '&' && value.most < limit / 2) value.overflow = Overflow::none;
  } else if (mark == '>' || mark == '/') {
    value.most = mark == '>' && !b.may_vary ? a.most / std::exp2(std::min(b.most, 64.0)) : a.most;
  }
  value.most = std::min(value.most, limit);
  return value;
}

}  // namespace wavecl::detail
