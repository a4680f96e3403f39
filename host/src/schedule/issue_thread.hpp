#pragma once

#include <array>
#include <chrono>

#include "schedule/scheduler.hpp"
#include "schedule/workers.hpp"

namespace wavecl::detail {

/// Makes one device's driver calls for a long, quick run of launches on a thread of its own, while the callers prepare
/// the next. On NVIDIA such a call takes 5 us, and so hides all that WaveCL adds to it.
///
/// A thread that has the right to issue to a compute queue may `pass` it work. Whoever uses that queue or its kernel
/// objects in any other way calls `drain` first.
class IssueThread : public std::enable_shared_from_this<IssueThread> {
 public:
  /// Whether the process has a core to spare for one.
  static bool is_possible();

  /// Counts a launch, and starts the thread if that seems to pay. Returns whether it has taken the work, which has the
  /// number `sequence` on `queue`. If the driver then refuses it, that is noted in the queue.
  bool pass(DeviceWork& work, Queue& queue, std::uint64_t sequence, Workers& workers);
  /// Returns when all that was passed so far for the queue's number is in the driver. Any thread may call it.
  void drain(const Queue& queue) const;
  /// A caller has waited, so the run is over.
  void rest();

 private:
  using Clock = std::chrono::steady_clock;
  /// It is `changing` while the thread starts or stops, and `passing` while a caller adds an entry.
  enum class State : std::uint8_t { stopped, changing, running, passing };
  struct Entry {
    std::unique_ptr<DeviceWork> work;  ///< Freed by a caller, since freeing another thread's memory is slow.
    Queue* queue = nullptr;
    std::uint64_t sequence = 0;
  };
  bool is_worth_starting(std::size_t run);
  /// False once the thread has stopped for want of work.
  bool await_work(std::uint64_t done);
  void serve();

  std::array<Entry, 512> entries_;
  // Threads may lose each other's counts, which only moves the start a little.
  std::atomic<std::size_t> run_{0};
  std::atomic<bool> last_run_was_long_{false};
  std::atomic<Clock::time_point> lap_start_{};
  std::array<std::atomic<std::uint64_t>, Scheduler::compute_queues> passed_for_{};
  // The two sides write to different cache lines.
  alignas(64) std::atomic<State> state_{State::stopped};
  std::atomic<std::uint64_t> passed_{0};
  alignas(64) std::atomic<std::uint64_t> done_{0};
};

}  // namespace wavecl::detail
