#pragma once

// C leaves some results open: a signed overflow, a division by zero, a conversion out of range, an object that is read
// as another type. A kernel that has one still gives steady results, until its compiler learns enough to exploit it.
// This finds such places, and the values that the compiler must therefore not be told.

#include <set>

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

struct OpenBehaviour {
  // Each is the line of one such place, or zero if there is none.
  std::uint32_t overflow = 0;    ///< A signed result of ids or loop variables may overflow, and its sign is then used.
  std::uint32_t divisor = 0;     ///< An integer division by what the compiler may find to be zero.
  std::uint32_t conversion = 0;  ///< A floating-point value becomes an integer that it may not fit.
  std::uint32_t punning = 0;     ///< Memory is used as two types.

  /// The mentions of the integer parameters and size queries that do more than steer addresses, bounds and
  /// loops.
  std::set<const Expr*> computing;
  /// Those that are a divisor as they stand.
  std::set<const Expr*> divisors;
  /// The pointer parameters, by position, whose data may decide an address or a branch.
  std::set<std::size_t> steering;
};

/// For a kernel that is proven. Nothing if it is too long to follow.
std::optional<OpenBehaviour> find_open_behaviour(const Tree& tree, const Function& kernel);

}  // namespace wavecl::detail
