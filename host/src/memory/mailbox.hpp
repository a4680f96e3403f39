#pragma once

#include "memory/pool.hpp"

namespace wavecl::detail {

/// A mailbox is a small block of the host's memory that a card's kernels write directly. So a result needs no transfer,
/// which would take about half as long as the launch.
constexpr std::size_t mailbox_bytes = 512;

/// Its capacity is 0 if the driver has no such memory.
Block allocate_mailbox(const OpenDevice& device);

}  // namespace wavecl::detail
