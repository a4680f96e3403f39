#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <wavecl/graph.hpp>

#include "schedule/lane.hpp"

namespace wavecl::detail {

using CommandPtr = std::shared_ptr<Command>;

struct Dependency {
  CommandPtr command;
  bool supplies_data;  ///< Its failure is the dependant's too. Otherwise it only has to end first.
};

/// Which lanes a device command may take.
enum class Traffic : std::uint8_t { compute, upload, download };

/// What a command is and what it follows.
struct Order {
  std::string_view name;
  CommandKind kind = CommandKind::kernel;
  std::size_t device = 0;
  Traffic traffic = Traffic::compute;
  std::size_t bytes = 0;
  std::vector<Dependency> after{};

  void follow(const CommandPtr& command, bool supplies_data) {
    // Repeats are harmless, so a long list is not searched to its start.
    for (std::size_t i = after.size(); i > 0 && i + 4 > after.size(); --i) {
      if (after[i - 1].command != command) continue;
      after[i - 1].supplies_data = after[i - 1].supplies_data || supplies_data;
      return;
    }
    after.push_back({command, supplies_data});
  }
};

/// The last four arguments of a `clEnqueue...` call, and its first.
struct Slot {
  cl_command_queue queue;
  cl_uint wait_count;
  const cl_event* waits;
  cl_event* event;  ///< Null unless the engine wants one.
  /// For the first call, if the command takes several. Null unless the engine is profiling.
  cl_event* first_event = nullptr;
};

/// A command that has not reached a lane or ended: its work, and what it waits for.
struct Held {
  enum class Runner : std::uint8_t {
    device,  ///< `enqueue` goes to a lane.
    worker,  ///< `run` is called on a thread of the pool.
    poller,  ///< `poll` is called from time to time until it returns true.
    caller,  ///< The thread that submitted it does the work, and then closes it.
  };

  Runner runner = Runner::worker;
  std::string name;
  Order order;
  std::function<void(const Slot&)> enqueue;
  std::function<void()> run;
  std::function<bool()> poll;
  std::size_t blockers = 0;
  std::thread::id opener;    ///< Of a command that the caller runs.
  bool abandonable = false;  ///< It waits for something outside the context, so the context's end fails it.
};

struct Command {
  enum class State : std::uint8_t { held, issued, ended };

  State state = State::held;
  Lane* lane = nullptr;
  std::uint64_t sequence = 0;
  std::size_t id = 0;
  std::exception_ptr error;
  std::unique_ptr<Held> held;
  std::vector<CommandPtr> waiters;  ///< Held commands that count this one among their blockers.
  EventHandle event;                ///< With profiling only.
  EventHandle first_event;          ///< Likewise, if it took several calls.
  std::chrono::steady_clock::time_point started;
  std::chrono::steady_clock::time_point stopped;

  /// As far as is known without asking the driver.
  bool finished() const { return state == State::ended || (state == State::issued && lane->completed() >= sequence); }
  std::exception_ptr failure() const { return error || !lane ? error : lane->failure(sequence); }
  /// Whether it has ended well and is not the last of a lane, so that following it changes nothing.
  bool is_past() const { return finished() && !failure() && !(lane && sequence == lane->submitted()); }
  /// Whether whatever follows this command also follows `earlier`.
  bool covers(const Command& earlier) const {
    return earlier.finished() || (state == State::issued && earlier.lane == lane && earlier.sequence <= sequence);
  }
};

/// Finds whether a command only continues a chain: all that it must still await is on one lane, and includes the last
/// command there. It then needs no list of dependencies, and no wait.
class Chain {
 public:
  void follow(const Command& earlier) {
    if (earlier.finished()) {
      broken_ = broken_ || earlier.failure();
      return;
    }
    broken_ = broken_ || !earlier.lane || (lane_ && lane_ != earlier.lane);
    lane_ = earlier.lane;
    latest_ = std::max(latest_, earlier.sequence);
  }
  /// Null if it does not.
  Lane* lane() const { return !broken_ && lane_ && latest_ == lane_->submitted() ? lane_ : nullptr; }

 private:
  Lane* lane_ = nullptr;
  std::uint64_t latest_ = 0;
  bool broken_ = false;
};

}  // namespace wavecl::detail
