#include "compiler/analysis/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace wavecl::detail {

void Estimate::join(const Estimate& other) {
  fold = std::max(fold, other.fold);
  literal = plain = false;
  if (other.product != 0) product = product == 0 || product == other.product ? other.product : afar;
  varies &= other.varies;
  mentions.insert(other.mentions.begin(), other.mentions.end());
  cells.insert(other.cells.begin(), other.cells.end());
}

Estimate Estimate::with(const Estimate& other) const {
  Estimate value = *this;
  value.join(other);
  value.literal = literal && other.literal;
  value.varies = varies | other.varies;
  return value;
}

std::optional<double> number_in(const Expr& literal) {
  if (literal.constant) {
    return literal.type->is_signed() ? static_cast<double>(*literal.constant)
                                     : static_cast<double>(static_cast<std::uint64_t>(*literal.constant));
  }
  const std::string text = lower(literal.text);
  if (!literal.is(Expr::Kind::literal) || !literal.type->is_real() || text.starts_with("0x")) return std::nullopt;
  return parse_number<double>(std::string_view(text).substr(0, text.find_first_of("fh")));
}

Estimate literal_estimate(const Expr& literal) {
  const std::optional<double> number = number_in(literal);
  // A literal that is near enough becomes 1 or 2 when it is narrowed.
  const bool is_plain = number ? std::abs(*number - 1) > 1e-3 && std::abs(*number - 2) > 1e-3
                               : literal.is(Expr::Kind::name) && literal.text.starts_with("M_");
  return {number == 0 ? Estimate::Fold::zero : Estimate::Fold::any, true, is_plain};
}

}  // namespace wavecl::detail
