#pragma once

#include "tune/tunings.hpp"

namespace wavecl::detail {

/// `wavecl::tune`, on the parts of the caller's context.
TuneResult tune_kernel(Tunings& tunings, Memory& memory, const Kernel& kernel, std::size_t device,
                       const std::function<Launch(const Configuration&)>& launch_for, const TuneOptions& options);

/// Calls `run`, which returns why the trial is wrong or nothing, and sets the trial's outcome from what happens.
void judge(Trial& trial, const std::function<std::string()>& run);

/// Puts a candidate at position `seeds` of the space, unless it is before that already, and counts it.
void add_seed(std::vector<Trial>& space, std::size_t& seeds, Trial seed);

}  // namespace wavecl::detail
