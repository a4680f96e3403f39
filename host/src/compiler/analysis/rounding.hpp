#pragma once

// A compiler may round the same source differently once it knows more. It works out `a * b` by itself if both are
// constants, where the device would have fused the product with a sum. And some compilers fuse a product with a sum of
// another statement whenever the two happen to end up side by side. This finds the places where either could happen.

#include <set>

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// What could round differently after a rewrite. Each member is the line of one such place, or zero if there is none.
struct Rounding {
  std::uint32_t arithmetic = 0;       ///< Any floating-point operation.
  std::uint32_t library = 0;          ///< A call of an approximate function.
  std::uint32_t beyond_roots = 0;     ///< One of those that is not `sqrt` or `rsqrt`.
  std::uint32_t folded = 0;           ///< A product or an approximate function whose operands may become constants.
  std::uint32_t folded_quotient = 0;  ///< A division with such an operand.
  std::uint32_t fused_afar = 0;       ///< A sum of a product that the compiler may move towards it or away from it.
  std::uint32_t fused_nearby = 0;  ///< A sum of a product that stays beside it, unless the kernel's body is repeated.
  std::uint32_t signed_zero = 0;   ///< An operation on what may become a constant, and so a zero of either sign.
  /// The mentions of integer parameters that are on their way to becoming floating-point values.
  std::set<const Expr*> converted{};
};

/// For a kernel that is proven. `with_constants` asks about a variant that has its sizes as constants, and its integer
/// parameters too, except where they are `converted`.
Rounding find_rounding(const Tree& tree, const Function& kernel, bool with_constants);

}  // namespace wavecl::detail
