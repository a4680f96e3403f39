#pragma once

#include <functional>

namespace wavecl::detail {

/// Runs a job on the process's one thread for work that nobody waits for, after those before it. Returns false, and
/// drops the job, if the process is exiting or has no thread to spare. The job must not throw.
bool run_in_background(std::function<void()> job);

/// Drops the jobs that have not begun, takes no more, and waits for the one that is running: a driver cannot be
/// interrupted, and crashes if its static objects are destroyed under it.
void end_background();

}  // namespace wavecl::detail
