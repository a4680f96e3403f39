#pragma once

// The rows under which `wavecl profile` counts commands. Commands share one if they are alike and of about one size.

#include "layer/core/objects.hpp"
#include "layer/core/traffic.hpp"

namespace wavecl::layer {

Row& kernel_row(const SeenKernel& kernel, cl_device_id device, const Geometry& range);

Row& transfer_row(const Transfer& transfer, cl_device_id device);

/// In this row, `waited` counts those that had the size and the flags of one that had been released.
Row& allocation_row(cl_context context, bool is_image, cl_mem_flags flags, std::size_t bytes);

/// Builds of the same source with the same options share one.
Row& build_row(cl_program program, const char* options);

}  // namespace wavecl::layer
