#pragma once

#include <atomic>
#include <cstdint>

#include "device/driver_events.hpp"
#include "launch/binding.hpp"

namespace wavecl::detail {

/// Device memory that a queue keeps for the algorithms, so that they need no launch to prepare it. A queue runs one
/// launch at a time, so the data flow need not know of it. kernels/wavecl/algorithms/queue_scratch.cl has its layout
/// and rules.
struct QueueScratch {
  /// All count 64-bit words. These parts follow the first word, in this order.
  static constexpr std::size_t stamped_words = 30 * 1024 - 1;
  static constexpr std::size_t zero_words = 4096;
  static constexpr std::size_t loose_words = 16384;
  /// The launches that one queue scratch serves. Only tests lower it.
  static inline std::atomic<std::uint32_t> most_stamps{(1U << 22) - 1};

  /// Gives a launch on the slot's queue that queue's queue scratch, and a stamp that no word of it has.
  static void bind(const Slot& slot, Bound& memory, Bound& stamp);

  MemoryHandle memory;
  std::uint64_t serial = 0;
  std::uint32_t last_stamp = 0;
};

}  // namespace wavecl::detail
