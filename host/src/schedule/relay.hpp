#pragma once

#include <array>
#include <chrono>

#include "schedule/command.hpp"
#include "schedule/workers.hpp"

namespace wavecl::detail {

/// Makes the driver's calls for a quick run of launches on a thread of its own, while the caller prepares the next.
/// On NVIDIA such a call takes 5 us, and so hides all that WaveCL adds to it.
///
/// It belongs to one queue number of one device. The thread that has the right to issue there may `pass` it work.
/// Whoever uses that queue or its kernel objects in any other way calls `drain` first.
class Relay : public std::enable_shared_from_this<Relay> {
 public:
  /// Whether the process has a core to spare for one.
  static bool is_possible();

  /// Counts a launch, and starts the thread if they come quickly enough. Returns whether it has taken the work, which
  /// has the number `sequence` on `queue`. If the driver then refuses it, that is noted in the queue.
  bool pass(DeviceWork& work, Queue& queue, std::uint64_t sequence, Workers& workers);
  /// Returns when all that was passed so far is in the driver. Any thread may call it.
  void drain() const;
  /// The caller has waited, so the run is over.
  void rest() { run_.store(0, std::memory_order_relaxed); }

 private:
  enum class State : std::uint8_t { stopped, starting, running, passing };
  struct Entry {
    std::unique_ptr<DeviceWork> work;  ///< Freed by the thread that made it, which is several times quicker.
    Queue* queue = nullptr;
    std::uint64_t sequence = 0;
  };
  void serve();

  std::array<Entry, 512> entries_;
  std::atomic<std::size_t> run_{0};
  std::chrono::steady_clock::time_point run_start_;
  // Each thread writes to a cache line of its own.
  alignas(64) std::atomic<State> state_{State::stopped};
  std::atomic<std::uint64_t> passed_{0};
  alignas(64) std::atomic<std::uint64_t> done_{0};
};

}  // namespace wavecl::detail
