#pragma once

// A launch that took several commands gives the program the event of the last. That answers as one launch's would.

#include "layer/core/hooks.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

/// `earlier` are the events of the other commands, in order.
void disguise(cl_event event, std::vector<tooling::EventHandle> earlier);
void hook_disguises();

}  // namespace wavecl::layer
