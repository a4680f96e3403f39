#pragma once

#include "compiler/jam/tally.hpp"
#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

struct KernelFacts;

/// How the ids are dealt out to the work-items.
struct JamShape {
  Size3 tile{1, 1, 1};    ///< The ids of one work-item. At most one side besides that of its rows is more than 1.
  std::size_t along = 0;  ///< The dimension of its rows.
  std::size_t lanes = 1;  ///< The ids of a row that share a vector: 1, 4, 8 or 16. It divides the row.
  bool spread = false;    ///< Without lanes: its ids in dimension 0 are a group's width apart, not neighbours.

  auto operator<=>(const JamShape&) const = default;  // NOLINT(modernize-use-nullptr)
  bool is_valid() const;
};

/// Each work-item of a `StatedGroup` does the flat code of a tile of ids. It is launched on `items`, from zero. Without
/// a `KnownRange`, the origin and the size in each dimension are `ulong` parameters.
struct Jam {
  static constexpr std::string_view name = "jam";
  /// No id is above this.
  static constexpr std::size_t most_ids = (std::size_t{1} << 30) - 1;
  static constexpr std::size_t most_small_bytes = (std::size_t{1} << 31) - (std::size_t{1} << 26);

  JamShape shape{};
  std::size_t dimensions = 0;
  /// No argument has more than `most_small_bytes`, so an index of 32 bits that is in bounds is far from wrapping
  /// around.
  bool has_small_buffers = false;
  bool is_aligned = false;  ///< As `RunAhead::is_aligned`.

  /// Whether the kernel can tell its group. The launch then keeps its groups, each with fewer work-items.
  static bool keeps_groups(const KernelFacts& facts);
  /// In whole groups.
  Size3 items(const Size3& size, const Size3& group) const;
  /// For rows along this dimension.
  static JamTally tally(Rewriting& work, std::size_t along);

  static auto fields(auto& self) {
    return std::tie(self.shape.tile, self.shape.along, self.shape.lanes, self.shape.spread, self.dimensions,
                    self.has_small_buffers, self.is_aligned);
  }
  auto operator<=>(const Jam&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
