#pragma once

#include <set>

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// Integers and pointers, which never round.
inline bool is_exact(const CType& type) {
  return type.is_integer() || type.is_pointer() || type.is(CType::Kind::array);
}

/// What a compiler might find out about the value of an expression.
struct Estimate {
  /// The constants that it may turn out to be.
  enum class Fold : std::uint8_t { none, zero, any };
  static constexpr std::uint64_t afar = UINT64_MAX;

  Fold fold = Fold::none;
  bool literal = false;  ///< It is the same constant whether or not the kernel is rewritten.
  bool plain = false;    ///< It is a literal, and not 1 or 2, by which multiplying is adding.
  /// If it may be a product, the stretch of code without junctions in which it was made, or `afar`. Otherwise zero.
  std::uint64_t product = 0;
  std::uint64_t varies = 0;          ///< A bit for each loop from whose one round to the next it surely changes.
  std::set<const Expr*> mentions{};  ///< Those of the integer parameters that it is computed from.
  std::set<std::size_t> cells{};     ///< What it may point to.

  bool operator==(const Estimate&) const = default;
  /// Whether it may be a constant in one build and not in another.
  bool is_unsteady() const { return fold != Fold::none && !literal; }

  /// Makes it stand for the other value as well.
  void join(const Estimate& other);
  /// Of an operation on the two.
  Estimate with(const Estimate& other) const;
};

/// The value of a literal, of either kind, or of an integer constant.
std::optional<double> number_in(const Expr& literal);
/// Of a literal, a name or a `sizeof`.
Estimate literal_estimate(const Expr& literal);

}  // namespace wavecl::detail
