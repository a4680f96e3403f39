#pragma once

// The process's threads for copying. One core moves 3 to 10 GB/s, and a PCIe 5 link carries 50.

#include <cstddef>
#include <functional>

namespace wavecl::detail {

/// How many threads share a job, the caller's included.
std::size_t crew_size();

/// Calls `work` with each number below `count`, on this thread and on the crew's, and returns when all have returned.
/// The work must not throw. A caller that finds the crew busy begins alone.
void share_out(std::size_t count, const std::function<void(std::size_t)>& work);

/// Starts a thread that is never joined, and that takes none of the signals that are sent to the process. False if
/// there is none to be had.
bool start_quiet_thread(std::function<void()> work) noexcept;

}  // namespace wavecl::detail
