#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>

#include <wavecl/event.hpp>

#include "schedule/lanes.hpp"
#include "schedule/recorder.hpp"
#include "schedule/workers.hpp"

namespace wavecl::detail {

/// Runs commands after their dependencies.
///
/// A device command whose dependencies are all on lanes of its device goes to a lane at once. Any other is held on
/// the host until they are, since in a lane it would block, or fail, everything behind it. A command that fails
/// still ends only after all that it follows, so it keeps later commands in order.
///
/// One lock covers the engine, and all the bookkeeping of memory and launches. Members that take no `Lock` need it
/// held, unless they say otherwise; those that take one may release it while they wait.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  /// Recursive, because a caller's external call, which runs under it, may drop a buffer.
  using Lock = std::unique_lock<std::recursive_mutex>;

  static std::shared_ptr<Engine> create(DeviceList devices, bool profiling, bool record);
  Engine(DeviceList devices, bool profiling, bool record);

  /// Takes the lock in order to submit or wait. Throws `ArgumentError` inside a host task or an external call.
  Lock enter();
  /// Takes the lock for bookkeeping.
  Lock lock() { return Lock(mutex_); }

  const OpenDevice& device(std::size_t index) const { return (*devices_)[index]; }
  std::size_t device_count() const { return devices_->size(); }
  bool recording() const { return recorder_.has_value(); }
  Event event(CommandPtr command);
  /// Adds the caller's events to `order`. One from another context becomes a command of this one.
  void follow(Order& order, const After& events);

  /// `enqueue(slot)` makes exactly one command. If it throws here, nothing was submitted.
  template <class Enqueue>
  CommandPtr submit_device(Order& order, Enqueue&& enqueue) {
    // An external call that throws may have done part of its work, so it takes the path that records a failure.
    if (order.kind == CommandKind::external || !ready_for_lane(order)) {
      auto held = std::make_unique<Held>();
      held->runner = Held::Runner::device;
      held->enqueue = std::forward<Enqueue>(enqueue);
      return hold(order, std::move(held));
    }
    auto command = std::make_shared<Command>();
    issue(*command, order, std::ref(enqueue));
    if (recorder_) recorder_->add(command, order);
    return command;
  }
  /// Whether `submit_chained` can put this kernel on `lane`.
  bool may_chain(const Order& order, const Lane& lane) const {
    return !recorder_ && !profiling_ && lane.device == order.device && !lanes_.copies(lane);
  }
  /// A short cut to `submit_device` for a kernel that continues a `Chain`.
  template <class Enqueue>
  CommandPtr submit_chained(Lane& lane, const Enqueue& enqueue) {
    auto command = std::make_shared<Command>();
    EventHandle event;
    enqueue(Slot{lane.queue(), 0, nullptr, lanes_.wants_event(lane) ? event.out() : nullptr});
    note_issued(*command, lane, std::move(event));
    return command;
  }
  CommandPtr submit_host(Order& order, std::function<void()> run);
  /// `poll` is called on one thread, the same for all such commands, without the lock.
  CommandPtr submit_polled(Order& order, std::function<bool()> poll, bool abandonable);
  /// A command whose work the caller does: `await_turn`, then the work, then `close`.
  CommandPtr open(Order& order);
  /// Waits for the dependencies. If one that supplies data failed, closes the command and throws that failure.
  void await_turn(Lock& lock, const CommandPtr& command);
  void close(const CommandPtr& command, const std::exception_ptr& cause = nullptr);

  /// Whether all of `order`'s dependencies have ended well.
  bool clear_to_run(const Order& order);
  /// Whether a host access is open, or a command awaits something outside the context.
  bool waits_on_outside() const { return open_count_ != 0 || !polled_.empty(); }
  bool poll(const Command& command);
  /// Throws the command's failure.
  void wait(Lock& lock, const CommandPtr& command);
  /// Returns when the command has ended, well or not.
  void wait_quietly(Lock& lock, const CommandPtr& command);
  /// Keeps a caller from running unboundedly far ahead of a lane, whose driver queue takes memory.
  void throttle(Lock& lock, const Command& command);
  /// Waits for all commands so far, and returns the first failure that no wait has thrown.
  std::exception_ptr finish(Lock& lock);
  /// Waits for what can still end, fails what waits for something outside, and stops the threads. Takes the lock.
  void quiesce() noexcept;

  Graph graph(Lock& lock);
  std::chrono::duration<double> duration(Lock& lock, const CommandPtr& command);
  /// Marks the calling thread as running a caller's code for this engine.
  class Callback {
   public:
    explicit Callback(const Engine* engine);
    Callback(const Callback&) = delete;
    Callback& operator=(const Callback&) = delete;
    ~Callback();

   private:
    const Engine* outer_;
  };

 private:
  bool ready_for_lane(const Order& order);
  void issue(Command& command, const Order& order, const std::function<void(const Slot&)>& enqueue);
  void note_issued(Command& command, Lane& lane, EventHandle event);
  CommandPtr hold(Order& order, std::unique_ptr<Held> held);
  void advance();
  void try_start(const CommandPtr& command);
  void start(const CommandPtr& command);
  void run_on_worker(const CommandPtr& command);
  void end(const CommandPtr& command, const std::exception_ptr& cause);
  void release(const CommandPtr& command);
  void wake_watcher();
  void watch();
  bool poll_lanes();
  bool poll_commands(Lock& lock);
  void wait_lane(Lock& lock, Lane& lane, std::uint64_t sequence);
  void note_failure(const std::exception_ptr& failure);
  /// Whether a held command depends on one that is still open: in this thread, or in any if not `own_thread`.
  bool behind_open(const CommandPtr& command, bool own_thread) const;
  void refuse_deadlock(const CommandPtr& command) const;

  DeviceList devices_;
  bool profiling_;
  std::recursive_mutex own_mutex_;
  std::recursive_mutex& mutex_;
  std::condition_variable_any changed_;
  std::condition_variable_any watcher_wake_;
  Lanes lanes_;
  std::optional<Recorder> recorder_;
  std::map<std::uint64_t, CommandPtr> held_;  ///< By `Command::sequence`, which numbers them until they are issued.
  std::uint64_t held_count_ = 0;
  std::size_t open_count_ = 0;
  std::deque<CommandPtr> unblocked_;
  bool advancing_ = false;
  std::vector<CommandPtr> polled_;
  bool watching_ = false;
  bool abandoning_ = false;
  std::vector<std::exception_ptr> unreported_;
  std::vector<const Lane*> failed_lanes_;
  Workers workers_;
};

}  // namespace wavecl::detail
