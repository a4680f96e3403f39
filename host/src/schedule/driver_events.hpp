#pragma once

#include <vector>

#include "device/profile.hpp"
#include "support/driver.hpp"

namespace wavecl::detail {

/// The driver's events for one command.
struct DriverEvents {
  EventHandle last;
  std::vector<EventHandle> earlier{};  ///< If the command took several calls.
  mutable std::atomic<bool> flushed{false};

  /// As `event_status`, of the whole command.
  cl_int status() const;
};

/// The last four arguments of a `clEnqueue...` call, and its first.
struct Slot {
  cl_command_queue queue;
  cl_uint wait_count = 0;
  const cl_event* waits = nullptr;
  cl_event* event = nullptr;  ///< Null unless the engine wants one.
  /// For the events of the calls before the last, if the command takes several. Null unless the engine wants them.
  std::vector<EventHandle>* earlier = nullptr;
  std::size_t queue_number = 0;  ///< Among those of its device. One thread at a time issues to a queue.
};

/// The status of an event: positive while it runs, zero when complete, negative if it or the query failed.
cl_int event_status(cl_event event);

/// Blocks until an event has ended, and returns its status. Where the driver's wait would spin, this one sleeps.
cl_int await_event(cl_event event, const Quirks& quirks);

}  // namespace wavecl::detail
