#pragma once

#include <mutex>

#include "device/profile.hpp"

namespace wavecl::detail {

/// Oclgrind runs commands in the thread that flushes or waits, and none of it is safe between threads. So every engine
/// that drives it has this for its lock.
inline std::recursive_mutex& simulator_mutex() {
  static auto* const mutex = new std::recursive_mutex;
  return *mutex;
}

/// For calling a driver outside the engine's lock. Holds nothing unless it is the simulator.
inline std::unique_lock<std::recursive_mutex> lock_simulator(const Quirks& quirks) {
  return quirks.simulator ? std::unique_lock(simulator_mutex()) : std::unique_lock<std::recursive_mutex>();
}

}  // namespace wavecl::detail
