#pragma once

// Every object of a driver begins with the address of a table of its functions, through which loaders call it. The
// layer keeps a copy of each table, and writes its hooks into the original.

#include <string>

#include "layer/core/calls.hpp"

namespace wavecl::layer {

/// Functions that lead to whichever driver their arguments belong to. The hooks start from these.
cl_icd_dispatch onward_table();

/// Puts the hooks in front of a platform's driver, unless they are there. `inside` is any address in its library.
void attach(cl_platform_id platform, const void* inside);

/// For a loader that asks a driver for each function by name: what it is to call in place of the driver's answer.
void* attach_function(cl_platform_id platform, std::string_view name, void* function);

/// The file of the driver that an object belongs to.
const std::string& driver_file(const void* object);

}  // namespace wavecl::layer
