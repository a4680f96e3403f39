#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "device/driver_events.hpp"

namespace wavecl::detail {

struct Command;

/// What the scheduler knows of one in-order queue of a device. Its commands are numbered from 1.
///
/// A driver event costs much of a launch on NVIDIA, so there only some commands get one. Those are the queue's marks:
/// when a mark is seen to have ended, so has everything before it.
struct Queue {
  enum class State : std::uint8_t {
    free,
    issuing,  ///< A thread is in the driver with the next command, and will soon be back.
    lent,     ///< A caller's code is enqueueing on it, for as long as it likes.
  };
  struct Mark {
    std::uint64_t sequence;
    std::shared_ptr<const DriverEvents> events;
  };
  /// A command of another queue.
  struct Position {
    Queue* queue;
    std::uint64_t sequence;
  };
  /// Command `sequence` has waited for one of another queue, and cannot count as sound until that one does.
  struct Link {
    std::uint64_t sequence;
    Position awaited;
  };

  /// A marked command, with the `Pace::load` of the work since the last such.
  struct Milestone {
    std::uint64_t sequence;
    float load;
  };

  Queue(std::size_t device_index, std::size_t queue_number, std::string queue_name)
      : device(device_index), number(queue_number), name(std::move(queue_name)) {}

  /// The error of a command that ended badly. Once one has, so have all later ones.
  std::exception_ptr failure_at(std::uint64_t sequence) const { return sequence > sound ? failure : nullptr; }
  /// The earliest mark at or after a command, or null.
  const Mark* mark_for(std::uint64_t sequence) const;

  /// Whether it would still have enough paced work if it reached its next milestone.
  bool has_enough() const;

  const std::size_t device;
  const std::size_t number;  ///< Among those of its device. A new queue takes the number of one that failed.
  const std::string name;
  State state = State::free;
  bool closed = false;  ///< It has failed, and takes no more.
  std::uint64_t submitted = 0;
  std::atomic<std::uint64_t> completed{0};  ///< Commands up to this one have ended. It may be read without the lock.
  std::uint64_t sound = UINT64_MAX;
  std::exception_ptr failure;
  bool failure_reported = false;
  std::uint64_t last_used = 0;
  std::uint64_t rested_at = 0;     ///< How many commands it had when it was last waited for.
  std::uint64_t last_lengthy = 0;  ///< The last command that is not `Request::brief`.
  unsigned marks_owed = 0;         ///< The next commands get events, since others may wait for them.
  float load = 0;                  ///< Since the last milestone.
  std::deque<Milestone> milestones;
  std::vector<std::shared_ptr<Command>> paced;  ///< Held until it no longer has enough.
  std::deque<Mark> marks;
  std::deque<Link> links;
  std::map<const Queue*, std::uint64_t> followed;                  ///< How far along others this one has waited.
  std::multimap<std::uint64_t, std::shared_ptr<Command>> watched;  ///< Commands whose end releases held ones.
  QueueHandle handle;          ///< Made by the first thread that issues to it. The scheduler never touches it.
  QueueHandle timed;           ///< Likewise, for `enqueue_timed`.
  std::shared_ptr<void> kept;  ///< Likewise, for `Slot::kept`.
  /// The first command that the driver refused after an `IssueThread` had taken it, and why. The queue fails there.
  std::atomic<std::uint64_t> refused_at{UINT64_MAX};
  std::exception_ptr refusal;
};

}  // namespace wavecl::detail
