#pragma once

#include "tooling/text.hpp"

namespace wavecl::check {

// How `wavecl check` instructs the plug-in in the process that it starts. These are no public settings.

/// Each process appends one line of JSON for each launch to a file of its own in this folder.
inline constexpr tooling::Setting report_folder{"WAVECL_CHECK_REPORTS"};
/// Set if a large launch may be sampled.
inline constexpr tooling::Setting sampling{"WAVECL_CHECK_SAMPLE"};
/// The most instructions that one group may run.
inline constexpr tooling::Setting step_limit{"WAVECL_CHECK_STEPS"};

}  // namespace wavecl::check
