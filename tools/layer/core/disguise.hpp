#pragma once

// A call that became several commands gives the program the event of the last. That answers as one command's would.

#include "layer/core/hooks.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

/// `earlier` are the events of the other commands, in order.
void disguise(cl_event event, cl_command_type type, std::vector<tooling::EventHandle> earlier);
void hook_disguises();

}  // namespace wavecl::layer
