#pragma once

#include "tooling/driver.hpp"
#include "tooling/transfer.hpp"

namespace wavecl::layer {

/// Runs a staged transfer on a queue of the program's, which is idle and which the caller has alone. It ignores the
/// slot's wait list. False if it has failed, and then nothing of it is in flight.
bool run_directly(const tooling::BoxTransfer& transfer, std::shared_ptr<std::byte> ring, const tooling::Slot& slot,
                  cl_command_type type);

}  // namespace wavecl::layer
