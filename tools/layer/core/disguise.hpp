#pragma once

// A call that became several commands gives the program the event of the last. That answers as one command's would.

#include "layer/core/hooks.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

/// For a launch. `earlier` are the events of the other commands, in order.
void disguise(cl_event event, std::vector<tooling::EventHandle> earlier);
/// For work that began when the command `before` ended, and that the host has timed by the time that `event` ends.
void disguise(cl_event event, cl_command_type type, tooling::EventHandle before,
              std::shared_ptr<const std::atomic<cl_ulong>> nanoseconds);
void hook_disguises();

}  // namespace wavecl::layer
