#pragma once

#include <mutex>

#include "device/profile.hpp"

namespace wavecl::detail {

/// Oclgrind runs commands in the thread that flushes or waits, and none of it is safe between threads. So every call
/// to it is made under this lock, which is never taken under the engine's. For a real driver it holds nothing.
inline std::unique_lock<std::recursive_mutex> lock_simulator(bool simulated) {
  if (!simulated) return {};
  static auto* const mutex = new std::recursive_mutex;
  return std::unique_lock(*mutex);
}
inline std::unique_lock<std::recursive_mutex> lock_simulator(const Quirks& quirks) {
  return lock_simulator(quirks.simulator);
}

}  // namespace wavecl::detail
