#pragma once

#include <cstdint>

namespace wavecl::detail {

/// What a kernel's code comes to if it is jammed with its rows along one dimension. A loop counts as `turns` turns.
struct JamTally {
  static constexpr std::uint64_t turns = 16;

  std::uint64_t operations = 0;  ///< All that an id does.
  std::uint64_t serial = 0;      ///< Those that no vector can do for several ids.
  std::uint64_t calls = 0;       ///< Those of these that call a function.
  // The accesses to memory that differ between the ids of a row.
  std::uint64_t adjacent = 0;
  std::uint64_t strided = 0;    ///< By a step that no data decides.
  std::uint64_t scattered = 0;  ///< By data.
  // The loads that differ on just one axis, so that the other shares them.
  std::uint64_t shared_along = 0;
  std::uint64_t shared_across = 0;
  std::uint64_t masked_turns = 0;  ///< Of loops that the ids leave apart, other than by their position.
  // These are not weighted.
  std::uint64_t size = 0;           ///< The code for one vector, in operations.
  std::uint64_t carried_bytes = 0;  ///< Of an id's own variables that a loop changes.
  std::uint64_t clamps = 0;         ///< And remainders of positions, which make the edges of a range gather.
  std::uint64_t widest_access = 0;  ///< The bytes from one id to the next, among the adjacent accesses.
  std::uint64_t private_bytes = 0;  ///< Of its arrays.
};

}  // namespace wavecl::detail
