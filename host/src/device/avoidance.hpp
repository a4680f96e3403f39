#pragma once

#include <string_view>

#include "device/profile.hpp"

namespace wavecl::detail {

/// Takes away what `avoid`, as WAVECL_AVOID, names. Throws `DeviceError` if it is malformed.
void avoid_paths(DeviceModel& model, std::string_view avoid);

}  // namespace wavecl::detail
