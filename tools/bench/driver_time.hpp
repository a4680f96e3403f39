#pragma once

#include <functional>

namespace wavecl::bench {

/// The seconds that `work` takes this thread, less those inside the driver's call for a launch.
double seconds_outside_launches(const std::function<void()>& work);

}  // namespace wavecl::bench
