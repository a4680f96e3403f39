#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <string>

#include "device/discovery.hpp"

namespace wavecl::detail {

struct Command;

/// An in-order queue whose commands are numbered from 1. A driver event costs much of a launch, so only some commands
/// get one; those are the lane's marks. Not thread-safe: the engine's lock covers it.
class Lane {
 public:
  struct Mark {
    std::uint64_t sequence;
    EventHandle event;
  };

  Lane(const OpenDevice& open_device, std::size_t device_index, std::string lane_name, bool profiling);

  cl_command_queue queue() const { return queue_.get(); }
  std::uint64_t submitted() const { return submitted_; }
  /// Commands up to this one are known to have ended.
  std::uint64_t completed() const { return completed_; }
  /// The error of a command that ended badly. Once one has, so have all later ones, and the lane takes no more.
  std::exception_ptr failure(std::uint64_t sequence) const { return sequence > sound_ ? failure_ : nullptr; }

  /// Numbers a command that was just enqueued, with its event if it has one.
  std::uint64_t append(EventHandle event);
  /// The earliest mark at or after an unfinished command. If there is none, a marker is put at the lane's end.
  const Mark& mark_for(std::uint64_t sequence);
  /// Whether that command can be awaited without awaiting the lane's last one.
  bool can_single_out(std::uint64_t sequence) const;
  /// Asks the driver how far the lane has come. It stops at `sequence`.
  void poll(std::uint64_t sequence = UINT64_MAX);
  /// Records that a mark has ended with this status.
  void reached(std::uint64_t sequence, cl_int status);
  /// Gives up on every unfinished command, once the driver has let go of them.
  void fail(const std::exception_ptr& cause);

  const std::size_t device;
  const std::string name;
  std::uint64_t last_used = 0;
  unsigned events_owed = 0;                       ///< The next commands get events, since others may wait for them.
  std::map<const Lane*, std::uint64_t> followed;  ///< How far along other lanes this one has already waited.
  std::multimap<std::uint64_t, std::shared_ptr<Command>> watched;  ///< Commands whose end releases held ones.

 private:
  QueueHandle queue_;
  std::deque<Mark> marks_;
  std::uint64_t submitted_ = 0;
  std::uint64_t completed_ = 0;
  std::uint64_t sound_ = UINT64_MAX;
  std::exception_ptr failure_;
};

/// The status of an event: positive while it runs, zero when complete, negative if it or the query failed.
cl_int event_status(cl_event event);

/// Blocks until an event has ended, and returns its status. Where the driver's wait would spin, this one sleeps.
cl_int await_event(cl_event event, const Quirks& quirks);

}  // namespace wavecl::detail
