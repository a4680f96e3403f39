#pragma once

// What the library knows of a built kernel, beyond its signature.

#include "launch/launcher.hpp"

namespace wavecl::tooling {

/// What the compiler cannot follow in it; empty if it is proven.
inline const std::string& why_unproven(const Kernel& kernel) {
  return detail::built_kernel(kernel, detail::Internals::device(kernel.program())).info.facts.unproven;
}

/// The OpenCL C that such a launch now runs.
inline std::string running_source(const Context& ctx, const Kernel& kernel, const Range& range,
                                  std::span<const Local> locals) {
  return detail::launcher_of(ctx).source(kernel, detail::Internals::device(ctx), range, locals);
}

}  // namespace wavecl::tooling
