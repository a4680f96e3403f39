#pragma once

// The rows under which `wavecl profile` counts commands. Commands share one if they are alike and of about one size.

#include "layer/core/objects.hpp"

namespace wavecl::layer {

Row& kernel_row(const SeenKernel& kernel, cl_device_id device, const Geometry& range);

struct Transfer {
  const char* name = nullptr;  ///< Null for a command that moves nothing.
  std::size_t bytes = 0;
  const void* host = nullptr;
  bool blocks = false;
};
Row& transfer_row(const Transfer& transfer, cl_device_id device);

/// Builds of the same source with the same options share one.
Row& build_row(cl_program program, const char* options);

/// Memory that the driver has mapped or allocated is pinned. A size of zero forgets it.
void note_pinned(const void* address, std::size_t bytes);
std::size_t pinned_bytes(const void* address);

}  // namespace wavecl::layer
