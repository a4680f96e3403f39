#include "program/analysis/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace wavecl::detail {

void Estimate::join(const Estimate& other) {
  widen(other);
  fold = std::max(fold, other.fold);
  literal = plain = false;
  if (other.product != 0) product = product == 0 || product == other.product ? other.product : afar;
  varies &= other.varies;
  mentions.insert(other.mentions.begin(), other.mentions.end());
  cells.insert(other.cells.begin(), other.cells.end());
}

void Estimate::widen(const Estimate& other) {
  scalar = std::min(scalar, other.scalar) == Scalar::untyped ? Scalar::untyped : std::max(scalar, other.scalar);
  width = std::max(width, other.width);
}

void Estimate::set_type(const CType& type) {
  const bool is_address = type.is(CType::Kind::pointer) || type.is(CType::Kind::array);
  scalar = is_address || Type{type.scalar}.is_integer() ? Scalar::i32 : type.scalar;
  width = type.width;
}

Estimate literal_estimate(const Node& node) {
  Estimate value{.fold = Estimate::Fold::any, .literal = true};
  const std::string text = lower(node.name);
  std::optional<double> number;
  if (node.kind == Node::Kind::outside) {
    const bool is_real = std::ranges::any_of(std::array{"m_", "flt_", "dbl_", "half_", "nan", "inf", "maxf", "huge"},
                                             [&](const char* part) { return contains(text, part); });
    value.scalar = !is_real ? Scalar::i32 : text.ends_with("_f") ? Scalar::f32 : Scalar::untyped;
    value.plain = text.starts_with("m_");
  } else if (text == "sizeof" || text.ends_with('\'') ||
             text.find_first_of(text.starts_with("0x") ? ".p" : ".e\"") == std::string::npos) {
    value.scalar = Scalar::i32;
    if (node.constant) number = static_cast<double>(*node.constant);
  } else if (!text.starts_with("0x") && !text.ends_with('"')) {
    value.scalar = text.ends_with('f') ? Scalar::f32 : text.ends_with('h') ? Scalar::f16 : Scalar::f64;
    number = parse_number<double>(std::string_view(text).substr(0, text.find_first_of("fhl")));
  }
  if (number == 0) value.fold = Estimate::Fold::zero;
  // A literal that is near enough becomes 1 or 2 when it is narrowed.
  if (number) value.plain = std::abs(*number - 1) > 1e-3 && std::abs(*number - 2) > 1e-3;
  return value;
}

}  // namespace wavecl::detail
