#pragma once

// A child of fork() has none of its parent's threads, the driver's included, and its locks may be held for good. So
// there, every call is refused and every destructor leaves things as they are.

#include <atomic>

namespace wavecl::detail {

/// Whether this process was forked from one that had used a driver.
inline std::atomic<bool> forked{false};

/// To be called before the driver is first used.
void watch_for_fork();

[[noreturn]] void refuse_after_fork();
inline void require_own_process() {
  if (forked.load(std::memory_order_relaxed)) refuse_after_fork();
}

}  // namespace wavecl::detail
