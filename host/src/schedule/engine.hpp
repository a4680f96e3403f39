#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include <wavecl/event.hpp>

#include "device/discovery.hpp"
#include "schedule/issue_thread.hpp"
#include "schedule/recorder.hpp"
#include "schedule/scheduler.hpp"
#include "schedule/workers.hpp"

namespace wavecl::detail {

/// A new command's effect on memory. The engine calls these under its lock, so they are plain bookkeeping.
class Tracker {
 public:
  virtual ~Tracker() = default;
  /// Adds the commands that it must follow. False if something must first be done without the lock.
  virtual bool gather(Dependencies& after) = 0;
  /// Makes it the latest user of its memory. What `gather` added is no longer valid after this.
  virtual void record(const CommandPtr& /*command*/) {}
  /// The driver has refused the recorded command. Returns whether all data is as it was without it.
  virtual bool withdraw() { return true; }
  /// The recorded command will run.
  virtual void confirm() {}
};

/// Runs commands after their dependencies. Any thread may use it.
///
/// Every command takes three stages. The caller *prepares* a `Request`, with no lock. The engine *places* it under its
/// one lock, which covers the scheduler and the trackers' bookkeeping and nothing else. Then a thread *issues* it to
/// the driver, or runs it, with the lock released. No driver and no caller's code is ever called under that lock.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  static std::shared_ptr<Engine> create(DeviceList devices, bool profiling, bool record);
  Engine(DeviceList devices, bool profiling, bool record);

  const OpenDevice& device(std::size_t index) const { return (*devices_)[index]; }
  std::size_t device_count() const { return devices_->size(); }
  bool recording() const { return recorder_.has_value(); }
  bool simulated() const { return simulated_; }

  /// Throws `ArgumentError` inside a host task or an external call, and `DeviceError` after a fork.
  void enter() const;
  /// Calls `body` under the lock, to read or change what trackers keep.
  template <class Body>
  auto locked(const Body& body) {
    const Lock lock(*this);
    return body();
  }

  /// Whether a command has failed by its `gate` alone, and a wait has reported that. Called under the lock.
  bool is_withdrawn(const Command& command) const;

  /// Returns null if the tracker needs something first; `request` is then untouched. If the driver refuses the command,
  /// it throws, and the command has had no effect. The `events` are of this engine: see `own_events`.
  CommandPtr submit(Request& request, std::span<const Event> events, Tracker* tracker = nullptr);
  Event submit(Request request, const After& events);
  /// After commands whose results it does not need.
  CommandPtr submit_behind(Request request, std::span<const CommandPtr> earlier);
  /// The same events, with each of another context replaced by a command of this one that ends with it.
  After own_events(const After& events);
  /// For a command that the caller runs: waits for its turn. If its input has failed, closes it and throws that
  /// failure.
  void await_turn(const CommandPtr& command);
  void close(const CommandPtr& command, const std::exception_ptr& cause = nullptr);

  /// Whether the command has ended. It asks the driver, and with `insist` puts a marker on its queue if it needs one.
  bool poll(const CommandPtr& command, bool insist = false);
  /// As `poll` with `insist`, for all commands.
  bool poll_all();
  /// Asks the driver how far every queue has come.
  void refresh();
  /// Throws the command's failure.
  void wait(const CommandPtr& command);
  /// Returns when the command has ended, well or not.
  void wait_quietly(const CommandPtr& command);
  /// As `wait_quietly`, unless the command is behind a caller's code or the world outside, and that has been running
  /// for longer than `patience`: it may be waiting for this very thread. Returns whether the command has ended.
  bool wait_patiently(const CommandPtr& command, std::chrono::duration<double> patience);
  /// Whether `later` cannot start until a command on the host has ended.
  bool holds_up(const Command& earlier, const Command& later);
  /// Whether the thread is waiting for that command, or for one behind it.
  bool holds_up(const Command& earlier, std::thread::id thread);
  /// Whether a host access is open, or a command awaits something outside the context.
  bool waits_on_outside();
  /// Waits for all commands so far, and returns the first failure that no wait has thrown.
  std::exception_ptr finish();
  /// Waits for what can still end, fails what waits for something outside, and stops the threads.
  void quiesce() noexcept;

  /// The driver's event that ends no earlier than a command on a queue; empty for any other, or one that has ended.
  EventHandle driver_event(const CommandPtr& command);
  /// The device that it runs on, or will.
  std::size_t device_of(const Command& command);
  Graph graph();
  std::chrono::duration<double> duration(const CommandPtr& command);

  /// Called, with no lock, when a held command is refused for want of memory, before it is tried once more.
  std::function<void()> on_exhaustion;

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
  using Clock = std::chrono::steady_clock;

  /// The engine's lock. Releasing it destroys the scheduler's litter.
  class Lock {
   public:
    explicit Lock(Engine& engine) : engine_(engine), held_(engine.mutex_) {}
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() {
      if (held_) unlock();
    }
    void lock() { held_.lock(); }
    void unlock() {
      const Scheduler& scheduler = engine_.scheduler_;
      scheduler.litter.empty() && scheduler.foreign_litter.empty() ? held_.unlock() : unlock_and_sweep();
    }
    /// Sleeps until the engine's state changes, or for this long.
    void await_change(Clock::duration longest = std::chrono::hours(1));
    std::unique_lock<std::mutex>& native() { return held_; }

   private:
    void unlock_and_sweep();

    Engine& engine_;
    std::unique_lock<std::mutex> held_;
  };

  /// Calls `body` without the lock, and returns what it threw.
  template <class Body>
  static std::exception_ptr unlocked(Lock& lock, const Body& body) {
    std::exception_ptr error;
    lock.unlock();
    try {
      body();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    return error;
  }

  // engine.cpp. Members that take a `Lock` may release it for a while.
  bool gather(std::span<const Event> events, Tracker* tracker);
  /// Returns what the driver, or the caller's code, threw. The command is then still placed.
  std::exception_ptr issue(Lock& lock, const CommandPtr& command, const Request& request, Placement& placement,
                           bool flush);
  /// Null if its device has none.
  IssueThread* issue_thread_of(const Queue& queue) const { return issue_threads_[queue.device].get(); }
  void issue_held(Lock& lock, const CommandPtr& command, Placement& placement);
  /// Starts every held command whose turn has come, and wakes those who wait.
  void advance(Lock& lock) {
    if (scheduler_.has_next()) start_unblocked(lock);
    if (sleepers_ != 0) changed_.notify_all();
  }
  void start_unblocked(Lock& lock);
  void start(Lock& lock, const CommandPtr& command);
  void run_on_worker(const CommandPtr& command);
  std::exception_ptr note_failure(std::string_view name, const std::exception_ptr& cause);
  void end(const CommandPtr& command, const std::exception_ptr& cause);

  // engine_watch.cpp
  /// Gets a flushed mark at or after an unfinished command, with a new marker if there is none. Returns any error.
  std::exception_ptr find_mark(Lock& lock, Queue& queue, std::uint64_t sequence, Queue::Mark& mark);
  /// As above, where an error fails the queue. Nothing if the command has ended, by that or before.
  std::optional<Queue::Mark> mark_for(Lock& lock, Queue& queue, std::uint64_t sequence);
  /// Asks the driver how far the queue has come, up to `sequence`.
  void read_queue(Lock& lock, Queue& queue, std::uint64_t sequence);
  void fail_queue(Lock& lock, Queue& queue, const std::exception_ptr& failure);
  void wake_watcher(Lock& lock);
  void watch();
  /// These return whether anything has ended.
  bool poll_queues(Lock& lock);
  bool poll_commands(Lock& lock);

  // engine_wait.cpp
  void wait_queue(Lock& lock, Queue& queue, std::uint64_t sequence);
  /// Waits with no event, if the driver needs none and the wait will be short. A failure is left for a mark to show.
  void wait_if_brief(Lock& lock, Queue& queue);
  /// Or until it has ended, if it never reaches a queue.
  void wait_until_issued(Lock& lock, const CommandPtr& command);
  void wait_quietly(Lock& lock, const CommandPtr& command);
  void throttle(Lock& lock, const Command& command);
  /// The same for launches that are paced, and so are ahead on the host.
  void let_catch_up(Lock& lock);
  /// The same for commands that each follow many held ones, whose cost grows with the square of the backlog.
  void limit_fan_in(Lock& lock, const CommandPtr& command);
  /// The first that `wanted` accepts of the command and those on the host that it is behind, or null.
  const Command* find_behind(const Command& command, const std::function<bool(const Command&)>& wanted) const;
  /// Throws if the command is behind a host access of this thread. Returns whether it has waited to find that out.
  bool refuse_deadlock(Lock& lock, const Command& command);
  std::exception_ptr finish(Lock& lock);

  DeviceList devices_;
  bool profiling_;
  bool simulated_;
  std::mutex mutex_;
  Scheduler scheduler_;
  Dependencies after_;          ///< Of the command that is being placed.
  std::size_t wide_edges_ = 0;  ///< The dependencies of such commands since `limit_fan_in` last waited.
  int failed_waits_ = 0;
  std::size_t sleepers_ = 0;
  std::optional<Recorder> recorder_;
  std::condition_variable changed_;
  std::condition_variable watcher_wake_;
  std::size_t open_count_ = 0;
  bool lent_queue_ = false;  ///< A caller's code has enqueued work, which may wait for anything.
  std::vector<CommandPtr> polled_;
  bool polling_ = false;
  bool watching_ = false;
  bool watcher_dozes_ = false;
  Clock::time_point last_progress_;
  std::multimap<std::thread::id, const Command*> awaited_;  ///< By threads just now. Null stands for all.
  std::size_t quiescing_ = 0;
  std::vector<std::exception_ptr> unreported_;
  std::vector<std::shared_ptr<IssueThread>> issue_threads_;  ///< By device.
  Workers workers_;
};

/// Makes the process wait for its engines when it exits, before the driver's static objects so far are destroyed. A
/// driver that compiles on demand would otherwise crash. To be called again after a build, which may have made more.
void drain_before_exit();

}  // namespace wavecl::detail
