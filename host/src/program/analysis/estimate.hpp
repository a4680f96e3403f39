#pragma once

#include <set>

#include "program/analysis/syntax.hpp"

namespace wavecl::detail {

/// What a compiler might find out about the value of an expression. `find_rounding` computes with these.
struct Estimate {
  /// The constants that it may turn out to be.
  enum class Fold : std::uint8_t { none, zero, any };
  static constexpr std::uint64_t afar = UINT64_MAX;

  Scalar scalar = Scalar::untyped;  ///< `i32` for any integer or pointer; `untyped` if it is not known.
  std::uint8_t width = 1;
  Fold fold = Fold::none;
  bool literal = false;  ///< It is the same constant whether or not the kernel is rewritten.
  bool plain = false;    ///< It is a literal, and not 1 or 2, by which multiplying is adding.
  /// If it may be a product, the stretch of code without junctions in which it was made, or `afar`. Otherwise zero.
  std::uint64_t product = 0;
  std::uint64_t varies = 0;          ///< A bit for each loop from whose one round to the next it surely changes.
  std::set<std::size_t> mentions{};  ///< The integer parameters that it is computed from, by token position.
  std::set<std::size_t> cells{};     ///< What it may point to.

  bool operator==(const Estimate&) const = default;
  bool is_integer() const { return scalar == Scalar::i32; }
  /// Whether it may be a constant in one build and not in another.
  bool is_unsteady() const { return fold != Fold::none && !literal; }

  /// Makes it stand for the other value as well.
  void join(const Estimate& other);
  /// Takes the type of an operation between the two.
  void widen(const Estimate& other);
  void set_type(const CType& type);
};

Estimate literal_estimate(const Node& node);

}  // namespace wavecl::detail
