#pragma once

#include <array>
#include <optional>

#include "schedule/command.hpp"
#include "support/short_list.hpp"

namespace wavecl::detail {

/// A queue for one command, and what to tell the driver with it.
struct Placement {
  Queue* queue = nullptr;
  bool marked = false;  ///< Others are likely to wait for it, so it gets an event and is flushed.
  ShortList<Queue::Position, 6> waits;
};

/// Decides when and where commands run. It is a state machine: it calls no driver, takes no lock and reads no clock.
/// The engine tells it what has happened, under the engine's lock, and does what it says.
class Scheduler {
 public:
  static constexpr std::size_t compute_queues = 4;
  /// Every command whose number is a multiple of this is marked, so a caller far ahead can be made to wait.
  static constexpr std::uint64_t checkpoint = 512;

  explicit Scheduler(std::size_t devices) : slots_(devices, Slots{}) {}

  enum class Verdict : std::uint8_t {
    placed,  ///< Issue it now, and then call `issued` or `refused`.
    hold,
    again,  ///< Another thread is in the driver with what it needs, or on its queue. Ask again when that is back.
    early,  ///< Its queue seems to have enough paced work. Ask the driver how far that has come, or else hold it.
  };
  /// For a new command. Nothing changes unless it is placed.
  Verdict place(Command& command, const Request& request, const Dependencies& after, Placement& placement);
  /// For a new command that was not placed, or that was and may take long to issue. One that the caller runs is left
  /// for the caller to `begin`.
  void hold(const CommandPtr& command, std::unique_ptr<Held> held);

  /// The next held command whose turn has come, now placed or running; or null. One with an `error` is only to be
  /// ended.
  CommandPtr next(Placement& placement);
  bool has_next() const { return !unblocked_.empty(); }
  /// For a command that the caller runs, once all that it follows has ended. It inherits any failure.
  void begin(Command& command);

  /// The driver has taken a placed command. `events` are its own, if it has any.
  void issued(const CommandPtr& command, const Placement& placement, std::shared_ptr<const DriverEvents> events);
  /// The driver would not take it. It stays as a command with nothing to do, since later ones may follow it by now.
  /// With an `error`, it fails them.
  void refused(const CommandPtr& command, const Placement& placement, std::exception_ptr error);
  /// A running command is over.
  void ended(const CommandPtr& command);

  /// A marker was put on a queue when it had this many commands.
  void marked(Queue& queue, std::uint64_t sequence, std::shared_ptr<const DriverEvents> events);
  /// What must be learnt next in order to know that a command has ended.
  struct Question {
    Queue* queue;
    Queue::Mark mark;
    std::exception_ptr inherited;  ///< If set, there is nothing to ask: the queue has waited for a failed command.
  };
  std::optional<Question> next_question(Queue& queue, std::uint64_t sequence);
  /// A mark has ended well.
  void reached(Queue& queue, std::uint64_t sequence);
  /// A closed queue has been drained. All its commands that were not known to be sound have failed.
  void failed(Queue& queue, std::exception_ptr failure);
  /// If a queue has only a few brief commands left, keeps further ones off it until `emptied`, and returns true.
  bool begin_emptying(Queue& queue);
  /// Unless all its commands are known to have `ended_well`, it is as it was before.
  void emptied(Queue& queue, bool ended_well);
  /// For a queue that was waited for.
  void rested(Queue& queue);

  std::deque<Queue>& queues() { return queues_; }
  /// By `Held::number`: every command that has a `Held`.
  const std::map<std::uint64_t, CommandPtr>& unfinished() const { return unfinished_; }
  std::uint64_t last_number() const { return numbers_; }
  /// Whether a held command waits for the end of one on a queue.
  bool is_watching() const;
  /// Whether one waits for its queue to run low.
  bool is_pacing() const;
  /// Whether commands that did so, or those behind them, are being started.
  bool is_catching_up() const { return catching_up_; }

  /// What the scheduler has let go of. Destroying it may call the driver or a caller's code, so that is left to others.
  std::vector<std::shared_ptr<const void>> litter;
  std::vector<std::shared_ptr<const Held>> foreign_litter;

 private:
  using Slots = std::array<Queue*, compute_queues + 2>;

  Queue& queue_in(std::size_t device, std::size_t number);
  /// Null if all that would do are in use.
  Queue* choose(const Request& request, const Dependencies& after);
  Queue* choose_idle(std::size_t device);
  void reserve(Command& command, Queue& queue, const Request& request, const Dependencies& after, Pace pace,
               Placement& placement);
  void free_queue(Queue& queue);
  /// Makes the command a waiter of each that blocks it, and returns whether any does.
  bool is_blocked(const CommandPtr& command);
  void release(Command& command);
  void retire(const CommandPtr& command);

  std::deque<Queue> queues_;  ///< Failed ones stay, since commands point to them.
  std::vector<Slots> slots_;
  std::uint64_t clock_ = 0;
  std::size_t independent_ = 0;  ///< Commands in a row that could have taken any queue.
  std::size_t run_left_ = 0;
  std::map<std::uint64_t, CommandPtr> unfinished_;
  std::uint64_t numbers_ = 0;
  std::deque<CommandPtr> unblocked_;
  bool catching_up_ = false;
  std::vector<CommandPtr> wanting_queue_;
  std::vector<CommandPtr> costly_;  ///< Those with an error or with events, which must not be destroyed under the lock.
  std::size_t next_sweep_ = 16;
};

}  // namespace wavecl::detail
