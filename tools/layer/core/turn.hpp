#pragma once

// One call of the program's may become several commands, between which no other thread's may come.

#include "layer/core/objects.hpp"

namespace wavecl::layer {

/// The right to enqueue. A call that needs the queue alone never waits for its turn.
class Turn {
 public:
  Turn(SeenQueue* queue, bool alone) : alone_(alone) {
    if (!queue) return;
    int users = alone ? 0 : std::max(queue->users.load(std::memory_order_relaxed), 0);
    if (queue->users.compare_exchange_strong(users, alone ? -1 : users + 1) || (!alone && await(*queue)))
      queue_ = queue;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (queue_) queue_->users -= alone_ ? -1 : 1;
  }
  explicit operator bool() const { return queue_ != nullptr; }

 private:
  static bool await(SeenQueue& queue);

  SeenQueue* queue_ = nullptr;
  bool alone_;
};

/// Gives a turn to each command but a launch.
void hook_turns();

}  // namespace wavecl::layer
