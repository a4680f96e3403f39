#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "program/compiler.hpp"

namespace wavecl::detail {

/// Kernels that WaveCL appends to a program begin with this.
inline constexpr std::string_view helper_prefix = "wavecl_";

/// Empty kernels whose parameter names spell which conditional branches were taken. Names can be read back on every
/// driver without running anything.
std::string branch_report_source(std::size_t branches);
std::vector<bool> read_branch_report(cl_program program, std::size_t branches);

/// What the driver says of a kernel. Types that are not built in are left untyped, and are listed in `unresolved`.
struct UnresolvedType {
  std::size_t kernel;
  std::size_t parameter;
  std::string name;
  bool names_pointer;  ///< The name is a typedef of the pointer, not of what it points to.
};
std::vector<KernelInfo> reflect_kernels(const OpenDevice& device, cl_program program,
                                        std::vector<UnresolvedType>& unresolved);

/// The kernels that take no parameter.
std::vector<std::string> bare_kernels(cl_program program);

/// Asks the device's compiler what each type is, with a probe kernel that `build` appends to the program.
void resolve_types(const OpenDevice& device, const std::vector<UnresolvedType>& unresolved,
                   const std::function<ProgramHandle(std::string_view)>& build, std::vector<KernelInfo>& kernels);

/// A kernel's registers, from the log of a verbose NVIDIA build.
std::optional<std::size_t> registers_in_log(std::string_view log, std::string_view kernel);

}  // namespace wavecl::detail
