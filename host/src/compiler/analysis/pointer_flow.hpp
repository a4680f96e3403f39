#pragma once

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// What may happen to the memory behind a pointer, and to every pointer that is derived from it.
struct PointerUse {
  bool written = false;
  bool escapes = false;       ///< It goes where it is not followed: into memory, an integer or unknown code.
  bool loses_const = false;   ///< It becomes a pointer to what is not `const`.
  std::size_t alignment = 1;  ///< It becomes a pointer to another type, which needs this many bytes.

  bool operator==(const PointerUse&) const = default;
};

/// Of a pointer that is not followed.
inline constexpr PointerUse unknown_pointer_use{true, true, true, 128};

/// For each of `Tree::variables`. It follows pointers through assignments, casts, calls and returns in any order,
/// and a function's callers are not told apart. So it may report too much, and never too little.
std::vector<PointerUse> follow_pointers(const Tree& tree);

}  // namespace wavecl::detail
