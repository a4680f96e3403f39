#pragma once

#include <unordered_map>

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// A bit for each dimension of the range.
using Dimensions = std::uint8_t;
inline constexpr Dimensions all_dimensions = 7;

/// Which values are the same for all ids. An expression is *uniform* in a dimension if work-items that differ only
/// there get the same value from it, whenever they reach it through the same calls and in the same turn of each loop
/// around it. A branch is as uniform as its condition.
class Uniformity {
 public:
  /// For a kernel that is proven. With `exchanges`, its work-items may talk through memory; otherwise it is taken to
  /// have no race. Its groups are taken to be of one size.
  Uniformity(const Tree& tree, const Function& kernel, bool exchanges);

  /// The dimensions in which it may not be uniform.
  Dimensions varying(const Expr& expression) const;
  Dimensions varying(const Variable& variable) const;

 private:
  class Search;

  std::unordered_map<const Expr*, Dimensions> expressions_;
  std::unordered_map<const Variable*, Dimensions> variables_;
};

}  // namespace wavecl::detail
