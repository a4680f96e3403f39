#pragma once

#include <string_view>

#include "device/profile.hpp"

namespace wavecl::detail {

/// `avoid` is as WAVECL_AVOID. Throws `DeviceError` if it is malformed.
bool is_avoided(std::string_view path, std::string_view avoid);
/// Takes away what it names.
void avoid_paths(DeviceModel& model, std::string_view avoid);

}  // namespace wavecl::detail
