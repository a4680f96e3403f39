#pragma once

// Where the host's time goes.

#include "layer/core/objects.hpp"

namespace wavecl::layer {

/// While threads are in several, the time goes to the first of those.
enum class Phase : std::uint8_t { start, build, allocate, transfer, kernel, wait, exit, count };

/// Counts the time for which it lives.
class InPhase {
 public:
  explicit InPhase(Phase phase) noexcept;
  InPhase(const InPhase&) = delete;
  InPhase& operator=(const InPhase&) = delete;
  ~InPhase();

  double seconds() const;

 private:
  Phase phase_;
  double begin_ = 0;
};

/// Part of a call has turned out to be a wait for the device.
void recount_as_wait(Phase phase, double seconds);

/// Times the calls of all phases but `allocate`.
void hook_phases();
/// Times and lists those of that phase.
void hook_allocation_profile();

/// The row of the buffer that this thread has created since its last command, once. A driver may allocate only then.
Row* take_unpaid_allocation();
/// Whether this thread has launched a kernel since it last waited.
bool has_launched_since_wait();

}  // namespace wavecl::layer
