#pragma once

#include <string>

namespace wavecl::cli {

/// On a CPU device, a kernel that goes out of bounds takes this process with it. From this call on, such an end prints
/// the message, and has the exit status 1.
void explain_crashes(const std::string& message);

}  // namespace wavecl::cli
