#pragma once

#include <functional>
#include <memory>
#include <optional>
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
  /// How long it ran on the device, once it has. Nothing if the driver does not say.
  std::optional<double> seconds() const;
};

/// The last four arguments of a `clEnqueue...` call, and its first.
struct Slot {
  cl_command_queue queue;
  cl_uint wait_count = 0;
  const cl_event* waits = nullptr;
  cl_event* event = nullptr;  ///< Null unless the engine wants one.
  /// For the events of the calls before the last, if the command takes several. Null unless the engine wants them.
  std::vector<EventHandle>* earlier = nullptr;
  std::size_t queue_number = 0;        ///< Among those of its device. One thread at a time issues to a queue.
  QueueHandle* timed_queue = nullptr;  ///< Where `enqueue_timed` keeps a queue. Null if `queue` records times itself.
  std::string* note = nullptr;         ///< For what a trace says of the command. Null unless there is one.
  std::shared_ptr<void>* kept = nullptr;  ///< What work may keep with the queue, from one command to the next.
  bool on_copies = false;  ///< The launch is part of a comparison, and has other memory than the caller gave.
};

/// Makes one command of what `enqueue` does, and returns events that will tell its time; or null if none can be had.
/// On NVIDIA every event of a queue that records times costs 7 us more, so the work takes a detour over another queue.
std::shared_ptr<const DriverEvents> enqueue_timed(const Slot& slot, const std::function<void(const Slot&)>& enqueue);

/// The status of an event: positive while it runs, zero when complete, negative if it or the query failed.
cl_int event_status(cl_event event);

/// Blocks until an event has ended, and returns its status. Where the driver's wait would spin, this one sleeps.
cl_int await_event(cl_event event, const Quirks& quirks);

}  // namespace wavecl::detail
