#pragma once

// What nothing has written reads as zeros. These write them, when a command first needs such bytes.

#include "device/driver_events.hpp"

namespace wavecl::detail {

void write_zeros(std::byte* host, std::size_t bytes);

/// Makes one command, on a queue that keeps its order.
void enqueue_zeros(const Slot& slot, cl_mem memory, std::size_t offset, std::size_t bytes);

}  // namespace wavecl::detail
