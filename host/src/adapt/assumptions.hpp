#pragma once

#include "launch/adapting.hpp"

namespace wavecl::detail {

/// The global ids that a launch runs, and the group that it has without adapting.
struct Ids {
  std::size_t dimensions = 1;
  Size3 origin{0, 0, 0};
  Size3 size{0, 0, 0};
  Size3 group{0, 0, 0};

  bool operator==(const Ids&) const = default;
  Range range() const;
};
Ids ids_of(const PlainLaunch& launch);

/// What some launches of a kernel have in common, and so what a variant for them may assume. Sets of parameters have a
/// bit for each position.
struct Assumptions {
  std::vector<std::uint64_t> values;  ///< Of the first of them, by position.
  Ids ids;                            ///< Likewise.
  std::uint64_t written = 0;          ///< The pointers that the kernel may write through.
  std::uint64_t same = 0;             ///< The integers that have had no other value.
  std::uint64_t apart = 0;            ///< The pointers that have overlapped no other of which either is written.
  bool same_ids = true;
  bool are_small = false;    ///< As `Jam::has_small_buffers`.
  bool are_aligned = false;  ///< As `RunAhead::is_aligned`.

  bool operator==(const Assumptions&) const = default;
  static Assumptions of(const KernelInfo& kernel, const Ids& ids, const Passed& passed);
  /// Whether the arguments are like the others. This is all that an adapted launch has to check.
  bool admits(const Passed& passed) const;
  bool admits(const Ids& other) const { return !same_ids || other == ids; }
  /// Forgets what this launch does not share.
  void include(const Ids& other, const Passed& passed);
};

std::uint64_t written_pointers(const KernelInfo& kernel);

}  // namespace wavecl::detail
