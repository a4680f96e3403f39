#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "device/profile.hpp"
#include "support/driver.hpp"

namespace wavecl::detail {

struct FoundDevice : Device {
  Quirks quirks;
  std::string extensions{};
  std::string old_version{};  ///< Set if it is too old to be used.
};

/// A device with the OpenCL context through which WaveCL uses it.
struct OpenDevice : FoundDevice {
  ContextHandle context;
};

using DeviceList = std::shared_ptr<const std::vector<OpenDevice>>;

FoundDevice describe_device(cl_device_id id, std::string index, std::string_view emulate);

/// Those that are too old are among them, so that an error can name them.
std::vector<FoundDevice> discover_devices(std::string_view emulate);

/// The positions in `found` of the devices that a selector names. Calls no OpenCL.
std::vector<std::size_t> match_selector(std::span<const FoundDevice> found, std::string_view selector);

/// Each device gets an OpenCL context of its own, so that no driver moves data behind WaveCL's back.
DeviceList open_devices(std::string_view selector, std::string_view emulate);
DeviceList open_devices(cl_context existing, std::string_view emulate);

}  // namespace wavecl::detail
