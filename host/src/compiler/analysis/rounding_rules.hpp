#pragma once

#include "compiler/analysis/estimate.hpp"
#include "compiler/analysis/rounding.hpp"

namespace wavecl::detail {

/// What each floating-point operation gives, and how it could round in two ways. It knows nothing of statements.
class RoundingRules {
 public:
  /// Where the operation stands. The caller keeps these up to date.
  std::uint32_t line = 0;
  std::uint64_t stretch = 1;     ///< Of code without junctions.
  std::uint64_t open_loops = 0;  ///< A bit for each.

  Rounding found;

  Estimate multiply(const Estimate& a, const Estimate& b);
  Estimate divide(const Estimate& a, const Estimate& b);
  /// A sum or a difference that the source does not fuse with a product.
  Estimate add(const Estimate& a, const Estimate& b);
  /// One that it does.
  Estimate multiply_add(const Estimate& left, const Estimate& right, const Estimate& addend);
  Estimate compare(const Estimate& a, const Estimate& b);
  /// `value` is the operands together, and becomes the result.
  void call(std::string_view name, Numerics numerics, std::span<const Estimate> operands, Estimate& value);

 private:
  void note(std::uint32_t& place) const { place = place != 0 ? place : line; }
  void note_operand(const Estimate& operand);
  static Estimate sum(const Estimate& a, const Estimate& b);
  void note_free_sum(const Estimate& a, const Estimate& b);
  void note_fused_sum(const Estimate& left, const Estimate& right, const Estimate& addend);
};

}  // namespace wavecl::detail
