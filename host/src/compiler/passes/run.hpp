#pragma once

#include "compiler/analysis/kernel_info.hpp"
#include "compiler/passes/legality.hpp"
#include "device/profile.hpp"

namespace wavecl::detail {

/// One kernel that has variants, as a driver is to build it.
struct KernelSource {
  const Preprocessed& program;
  const KernelInfo& kernel;
  const Profile& profile;
  const Quirks& quirks;
  std::string_view options;  ///< The driver's.
};

Dialect dialect_of(const Profile& profile, std::string_view options);

/// What the passes say of a kernel.
Legality find_legality(const KernelSource& source);

/// The program's declarations, the functions that the kernel reaches, and the kernel after the variant's passes. Throws
/// `BuildError` if one of those refuses. If WAVECL_DUMP names a folder, the tree is written there after each.
std::string variant_source(const KernelSource& source, const Variant& variant);

}  // namespace wavecl::detail
