#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <wavecl/graph.hpp>

#include "schedule/queue.hpp"
#include "support/assert.hpp"

namespace wavecl::detail {

using CommandPtr = std::shared_ptr<Command>;

struct Dependency {
  const CommandPtr* command;  ///< Borrowed from where it was found.
  bool supplies_data;         ///< Its failure is the dependant's too. Otherwise it only has to end first.

  Command& operator*() const { return **command; }
  Command* operator->() const { return command->get(); }
};
using Dependencies = std::vector<Dependency>;

/// Work that may yet become faster is kept on the host while its queue has enough to do.
struct Pace {
  float load = 0;  ///< Its expected time, as a share of what is enough. Zero for work that is never kept.
};

/// What puts a command on a queue. It lives on the submitter's stack unless the command has to be held.
class DeviceWork {
 public:
  virtual ~DeviceWork() = default;
  /// Makes exactly one command. If it throws a `DriverError`, it has enqueued nothing.
  virtual void enqueue(const Slot& slot) const = 0;
  /// Called under the engine's lock.
  virtual Pace pace() const { return {}; }
  /// The same work, borrowing nothing.
  virtual std::unique_ptr<DeviceWork> detach() = 0;
};

/// Who does a command's work.
enum class Runner : std::uint8_t {
  device,  ///< `work` goes to a queue.
  worker,  ///< `run` is called on a thread of the pool.
  finder,  ///< `run` is short, and is called by the thread that finds that its turn has come.
  poller,  ///< `poll` is called from time to time until it returns true.
  caller,  ///< The thread that submitted it does the work, and then closes it.
};

/// Which queues a device command may take.
enum class Traffic : std::uint8_t { compute, upload, download };

/// A command as a plain value, before it is placed.
struct Request {
  std::string_view name{};
  CommandKind kind = CommandKind::host;
  std::size_t device = 0;
  Runner runner = Runner::finder;
  Traffic traffic = Traffic::compute;
  bool foreign = false;      ///< It runs a caller's code or awaits the world outside, and so may take for ever.
  bool abandonable = false;  ///< The context's end fails it, since nothing else may ever end it.
  /// A launch that the driver has no reason to refuse: its plan has run before, and its memory is on the device.
  bool routine = false;
  /// A launch of WaveCL's own that runs for about as long as the driver takes to make it.
  bool brief = false;
  const CommandPtr* gate = nullptr;  ///< See `Command::gate`. It must be among the events too.
  std::size_t bytes = 0;
  DeviceWork* work = nullptr;
  std::function<void()> run{};
  std::function<bool()> poll{};
};

/// Where a host access is, as far as can be told. It tells a thread that waits for itself from one that does not.
struct Custody {
  std::thread::id opener = std::this_thread::get_id();
  std::atomic<bool> copied{false};       ///< It has left the variable that it was returned to.
  std::atomic<bool> handed_over{false};  ///< Another thread has had it.
};

/// What a command needs until it reaches a queue or ends.
struct Held {
  Held(Request asked, const Dependencies& dependencies);

  std::string name;
  Request request;
  std::unique_ptr<DeviceWork> work;
  std::vector<CommandPtr> earlier;
  Dependencies after;  ///< Into `earlier`.
  std::size_t blockers = 0;
  std::uint64_t number = 0;  ///< In the order of submission.
  std::shared_ptr<Custody> custody;
};

/// A command is `held` on the host until all that it follows has ended or, for device work, is on a queue of the same
/// device. In a queue it would block, or fail, everything behind it. Device work is then `placed`: it has a queue to
/// itself while a thread is in the driver with it, outside the lock. From then on it is `issued`, and the queue tells
/// whether it has ended. Other work is `running` until it has `ended`. A command whose input has failed ends without
/// running, but only after all that it follows, so it keeps later commands in order.
struct Command {
  enum class State : std::uint8_t { held, placed, issued, running, ended };

  State state() const { return state_.load(std::memory_order_acquire); }
  void become(State next) {
    // A placed command is held again if the driver refuses it.
    WAVECL_ASSERT(state() == State::held     ? next == State::placed || next == State::running
                  : state() == State::placed ? next == State::issued || next == State::held
                                             : state() == State::running && next == State::ended);
    state_.store(next, std::memory_order_release);
  }

  /// As far as is known without asking the driver. This alone needs no lock.
  bool finished() const {
    const State now = state();
    return now == State::ended || (now == State::issued && queue->completed >= sequence);
  }
  bool is_on_queue() const { return state() == State::issued; }
  bool failed() const { return is_on_queue() ? sequence > queue->sound : error != nullptr; }
  std::exception_ptr failure() const { return is_on_queue() ? queue->failure_at(sequence) : error; }
  /// Whether it has ended well and is not the last of a queue, so that following it changes nothing.
  bool is_past() const { return finished() && !failed() && !(is_on_queue() && sequence == queue->submitted); }

  Queue* queue = nullptr;
  std::uint64_t sequence = 0;
  std::exception_ptr error;
  /// A check of its input, for a command that needs the old contents of all that it writes. If the check fails, the
  /// command has changed nothing, so its data is usable again once the caller has heard of the failure.
  CommandPtr gate;
  std::unique_ptr<Held> held;
  std::vector<CommandPtr> waiters;             ///< Held commands that count this one among their blockers.
  std::shared_ptr<const DriverEvents> events;  ///< With profiling only, like the times.
  std::chrono::steady_clock::time_point started;
  std::chrono::steady_clock::time_point stopped;
  std::size_t node = 0;  ///< In a recorded graph.

 private:
  std::atomic<State> state_{State::held};
};

}  // namespace wavecl::detail
