#pragma once

#include <wavecl/context.hpp>

#include "tune/expected.hpp"

namespace wavecl::detail {

/// The floating-point numbers in what a kernel's parameter points to. For a struct that takes a build and a launch.
/// One whose fields cannot be learnt is taken to have none.
Reals reals_of(const Context& ctx, const Kernel& kernel, std::size_t parameter);

}  // namespace wavecl::detail
