#pragma once

// A layer between WaveCL and the OpenCL loader. It includes no OpenCL header, since it defines the same names.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace shim {

/// Every parameter of the OpenCL functions that WaveCL calls is an integer or a pointer.
using Words = std::array<std::uintptr_t, 13>;

/// Sees each call but for retains and releases. If it gives a status, the driver is not called.
/// It may make calls of its own, and sees those too.
using Hook = std::function<std::optional<int>(std::string_view function, const Words& arguments)>;
void set_hook(Hook hook);

/// References to OpenCL objects that were taken and not given back.
long live_references();

}  // namespace shim
