#pragma once

#include <string>
#include <vector>

#include <wavecl/context.hpp>

namespace wavecl::selftest {

/// Compares every wave and group call on one element type with a sequential model, in groups of each shape that the
/// device can run, and throws at a difference. `prelude` goes before the kernels' source. Returns how many of the
/// shapes had waves that are not runs of consecutive work-items.
std::size_t check_waves(const Context& ctx, const Type& type, const std::vector<Size3>& shapes,
                        const std::string& prelude = {});

}  // namespace wavecl::selftest
