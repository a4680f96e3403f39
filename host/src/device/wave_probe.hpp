#pragma once

#include "support/driver.hpp"

namespace wavecl::detail {

/// Compiles for waves of 32 alone. For waves of 64, the error names `wavefrontsize32`.
inline constexpr const char* wave32_probe = R"(
__kernel void wavecl_wave32(__global uint* out) {
#if __clang_major__ >= 16
  *out = __builtin_amdgcn_ballot_w32(*out != 0);
#elif __AMDGCN_WAVEFRONT_SIZE != 32
#error not wavefrontsize32
#endif
})";

/// For a card that AMD's driver reports as 32 wide, which it does even if its compiler is set to make waves of 64.
bool compiles_wave64(cl_device_id device);

}  // namespace wavecl::detail
