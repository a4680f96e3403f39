#pragma once

// What the driver says of a built program, and how that is joined with what the source says.

#include <optional>
#include <string>
#include <vector>

#include "device/discovery.hpp"
#include "program/description.hpp"

namespace wavecl::detail {

std::vector<std::string> kernel_names(cl_program program);

/// The kernels that take no parameter.
std::vector<std::string> bare_kernels(cl_program program);

/// The program's own kernels, with the strictest facts. Types that are not built in are left untyped. If the driver
/// has kept no argument information, which only a program that WaveCL did not build may lack, the kinds are `unknown`.
std::vector<KernelInfo> reflect_kernels(const OpenDevice& device, cl_program program, bool built_here);

/// Settles a kernel's class, its parameters' names and access, and its group limits, once `registers` is set.
void apply_facts(const OpenDevice& device, KernelInfo& kernel, KernelFacts facts);

/// A kernel's registers, from the log of a verbose NVIDIA build.
std::optional<std::size_t> registers_in_log(std::string_view log, std::string_view kernel);

}  // namespace wavecl::detail
