#pragma once

// How a launch that WaveCL makes shares a queue with the program's other commands.

#include "layer/core/objects.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

struct QueueState {
  static constexpr Feature feature = Feature::adapt;

  /// How many threads are enqueueing, or -1 while one launch has the queue to itself.
  std::atomic<int> users{0};
  // That launch may use these.
  tooling::QueueHandle detour;
  tooling::EventHandle milestone;
  std::size_t launches_since = 0;
  float load_since = 0;
  std::atomic<bool> may_wait{true};
};

/// A launch of WaveCL's may take several commands, between which no other thread's may come. It never waits for its
/// turn.
class Turn {
 public:
  Turn(QueueState* queue, bool alone) : alone_(alone) {
    if (!queue) return;
    int users = alone ? 0 : std::max(queue->users.load(std::memory_order_relaxed), 0);
    if (queue->users.compare_exchange_strong(users, alone ? -1 : users + 1) || (!alone && await(*queue)))
      queue_ = queue;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (queue_) alone_ ? void(queue_->users = 0) : void(--queue_->users);
  }
  explicit operator bool() const { return queue_ != nullptr; }

 private:
  static bool await(QueueState& queue);

  QueueState* queue_ = nullptr;
  bool alone_;
};

/// A search learns only from launches that have ended. So while it waits for an answer, the host stays only a few
/// launches ahead of the device. Called in a launch's turn; returns what to wait for after that.
tooling::EventHandle pace(QueueState& queue, cl_command_queue handle, float load);
void await_milestone(const tooling::EventHandle& milestone, QueueState& queue);

}  // namespace wavecl::layer
