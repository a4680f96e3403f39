#pragma once

// Where a work-item's tile lies in the range of the original launch, and what that launch would answer to a query.

#include <wavecl/device.hpp>

#include "compiler/flat/bounds.hpp"
#include "compiler/jam/bundle.hpp"

namespace wavecl::detail {

/// Ids, counted from the origin of the range.
using Box = std::array<Between, 3>;

struct Tiling {
  Size3 tile;
  std::array<std::size_t, 2> axes;  ///< The dimension of each.
  Size3 step;                       ///< From one id of a tile to the next.
  Size3 group;                      ///< In work-items.
  std::size_t dimensions;
  bool keeps_groups;  ///< Otherwise the kernel cannot tell its group, and is told that it has one id.
  Size3 size;         ///< Zeros if the range is not known.
  Size3 origin;

  /// Expressions of type `int`.
  struct Corner {
    std::array<Expr*, 3> in_range;
    std::array<Expr*, 3> in_group;
  };
  struct Range {
    std::array<Expr*, 3> origin;
    std::array<Expr*, 3> size;
  };

  bool is_known() const { return size[0] != 0; }
  /// The ids from the first of a tile to its last.
  std::size_t reach(std::size_t d) const { return (tile.at(d) - 1) * step.at(d); }
  /// Whether each tile lies wholly inside the range or wholly outside.
  bool divides(std::size_t d) const;

  /// Declares the first id of this work-item's tile.
  Corner find_corner(Writer& out) const;
  /// For a piece of the tile that begins at a corner.
  Bundle answer(const Expr& query, const Tile& piece, const Corner& corner, const Range& range, Writer& out) const;
  /// What divides that for the first id of a row.
  std::size_t divisor(const Expr& query) const;

  Box whole_range() const;
  Bounds bounds(const Stmt& code, const Box& box) const;
  /// The greatest box in which as much is proved of the code as in the middle of the range.
  Box interior(const Stmt& code) const;
};

}  // namespace wavecl::detail
