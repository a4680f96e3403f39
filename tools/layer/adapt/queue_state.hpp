#pragma once

// How a launch that WaveCL makes shares a queue with the program's other commands.

#include "layer/core/turn.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

struct QueueState {
  static constexpr Feature feature = Feature::adapt;

  // A launch may use these while it has its `Turn` alone.
  tooling::QueueHandle detour;
  tooling::EventHandle milestone;
  std::size_t launches_since = 0;
  float load_since = 0;
  std::atomic<bool> may_wait{true};
};

/// A search learns only from launches that have ended. So while it waits for an answer, the host stays only a few
/// launches ahead of the device. Called in a launch's turn; returns what to wait for after that.
tooling::EventHandle pace(QueueState& queue, cl_command_queue handle, float load);
void await_milestone(const tooling::EventHandle& milestone, QueueState& queue);

}  // namespace wavecl::layer
