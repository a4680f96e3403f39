#pragma once

// What nothing has written reads as zeros. These write them, when a command first needs such bytes.

#include "memory/intervals.hpp"
#include "schedule/driver_events.hpp"

namespace wavecl::detail {

void write_zeros(std::byte* host, std::size_t bytes);

/// Makes one command.
void enqueue_zeros(const Slot& slot, cl_mem memory, Interval range);

}  // namespace wavecl::detail
