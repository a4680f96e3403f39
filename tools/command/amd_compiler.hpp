#pragma once

#include <map>
#include <optional>
#include <string>

#include "tooling/sources.hpp"

namespace wavecl::cli {

struct AmdResources {
  std::size_t registers = 0;  ///< Vector registers, the accumulators included.
  std::size_t local_bytes = 0;
  std::size_t spilled = 0;
  std::size_t waves_per_simd = 0;  ///< By the compiler's own model.
};

/// What source needs to know of the card.
Profile amd_profile(const std::string& target);

/// Compiles and links a program for an AMD card with clang and the ROCm device libraries, as its driver would, and
/// returns each kernel's resources. Nothing if those tools, or their support for the target, are missing.
/// Throws `BuildError`, also for an undefined symbol.
std::optional<std::map<std::string, AmdResources>> compile_for_amd(const tooling::SourceSpec& spec,
                                                                   const std::string& target);

}  // namespace wavecl::cli
