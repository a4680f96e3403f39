#include "program/reflection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <wavecl/occupancy.hpp>

#include "program/type_probe.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

std::string source_name(const OpenDevice& device, const std::string& name) {
  return device.quirks.renames_builtins && name.starts_with("_cl_") ? name.substr(4) : name;
}

Parameter reflect_parameter(const OpenDevice& device, cl_kernel kernel, cl_uint index) {
  Parameter parameter;
  parameter.name = source_name(device, query_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME));
  std::string type = query_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  // For a pointer to arrays, clang leaves the elements' qualifiers in the name.
  for (std::string_view word : {"const ", "volatile ", "__global ", "__constant ", "__local "}) {
    if (type.starts_with(word)) type.erase(0, word.size());
  }
  const auto space = query<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const auto access = query<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  const auto qualifiers = query<cl_bitfield>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  parameter.declared = type;
  if (access != CL_KERNEL_ARG_ACCESS_NONE && !type.ends_with('*')) {
    parameter.kind = ParameterKind::image;
    if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY) parameter.access = Access::read;
    return parameter;
  }
  if (type == "sampler_t") {
    parameter.kind = ParameterKind::sampler;
    return parameter;
  }
  const bool is_const = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) {
    parameter.kind = ParameterKind::global;
    parameter.declared = (is_const ? "global const " : "global ") + type;
  } else if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
    parameter.kind = ParameterKind::constant;
    parameter.declared = "constant " + type;
  } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    parameter.kind = ParameterKind::local;
    parameter.declared = "local " + type;
  }
  if (parameter.kind != ParameterKind::local && (parameter.kind != ParameterKind::global || is_const)) {
    parameter.access = Access::read;
  }
  resolve_type(parameter, {});
  return parameter;
}

KernelInfo reflect_limits(const OpenDevice& device, cl_kernel kernel) {
  KernelInfo info;
  info.required_group = query<Size3>(clGetKernelWorkGroupInfo, kernel, device.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  info.local_bytes = query<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device.id, CL_KERNEL_LOCAL_MEM_SIZE);
  // NVIDIA counts its reserved byte, which the profile has already taken off.
  if (device.quirks.kernel_limit_is_low) info.local_bytes -= std::min(info.local_bytes, device.quirks.local_reserve);
  info.safe_group_size = query<std::size_t>(clGetKernelWorkGroupInfo, kernel, device.id, CL_KERNEL_WORK_GROUP_SIZE);
  return info;
}

void apply_group_limits(KernelInfo& kernel, const OpenDevice& device) {
  const Profile& profile = device.profile;
  kernel.max_group_size = kernel.safe_group_size;
  if (device.quirks.kernel_limit_is_low) {
    kernel.max_group_size = profile.max_group_size;
    if (kernel.registers && occupancy(profile, {1, kernel.registers}).modelled) {
      while (kernel.max_group_size > kernel.safe_group_size &&
             occupancy(profile, {kernel.max_group_size, kernel.registers}).groups == 0) {
        kernel.max_group_size -= profile.wave_width;
      }
      kernel.safe_group_size = kernel.max_group_size;
    }
  }
  std::size_t limit = std::min(profile.max_group_size, device.quirks.kernel_group_limit);
  if (volume(kernel.required_group) == 0) limit = std::min(limit, device.quirks.undeclared_group_limit);
  kernel.max_group_size = std::min(kernel.max_group_size, limit);
  kernel.safe_group_size = std::min(kernel.safe_group_size, limit);
}

}  // namespace

std::vector<std::string> kernel_names(cl_program program) {
  std::vector<std::string> names;
  if (query<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS) == 0) return names;
  const std::string list = query_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  for (const std::string_view name : split(list, ';')) {
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> bare_kernels(cl_program program) {
  std::vector<std::string> names = kernel_names(program);
  std::erase_if(names, [&](const std::string& name) {
    const auto kernel = KernelHandle::create("inspect a kernel", clCreateKernel, program, name.c_str());
    return query<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS) != 0;
  });
  return names;
}

std::vector<KernelInfo> reflect_kernels(const OpenDevice& device, cl_program program, bool built_here) {
  std::vector<KernelInfo> kernels;
  for (const std::string& name : kernel_names(program)) {
    if (name.starts_with(type_probe_prefix)) continue;
    const auto kernel = KernelHandle::create("inspect a kernel", clCreateKernel, program, name.c_str());
    KernelInfo& info = kernels.emplace_back(reflect_limits(device, kernel.get()));
    info.driver_name = name;
    info.name = source_name(device, name);
    const auto count = query<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
    for (cl_uint index = 0; index < count; ++index) {
      try {
        info.parameters.push_back(reflect_parameter(device, kernel.get(), index));
      } catch (const DriverError& error) {
        if (built_here || error.code() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) throw;
        info.parameters.push_back({std::to_string(index), "unknown", ParameterKind::unknown, {}, Access::read_write});
      }
    }
  }
  return kernels;
}

void apply_facts(const OpenDevice& device, KernelInfo& kernel, KernelFacts facts) {
  if (facts.parameters.size() != kernel.parameters.size()) {
    if (facts.unproven.empty()) facts.unproven = "its parameters";
    facts.parameters.assign(kernel.parameters.size(), {"", unknown_pointer_use});
  }
  facts.synchronises = facts.synchronises || kernel.local_bytes > 0;
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    Parameter& parameter = kernel.parameters[p];
    const auto& [name, use, members] = facts.parameters[p];
    if (!name.empty()) parameter.name = name;
    facts.synchronises = facts.synchronises || parameter.kind == ParameterKind::local;
    if (parameter.kind == ParameterKind::global && (use.written || use.escapes || use.loses_const))
      parameter.access = Access::read_write;
  }
  facts.exchanges = facts.exchanges || facts.synchronises;
  kernel.kernel_class = volume(kernel.required_group) != 0 ? KernelClass::fixed : facts.kernel_class();
  kernel.facts = std::move(facts);
  apply_group_limits(kernel, device);
}

std::optional<std::size_t> registers_in_log(std::string_view log, std::string_view kernel) {
  const std::size_t entry = log.find(fmt::format("entry function '{}'", kernel));
  const std::size_t used = log.find("Used ", entry);
  if (used == std::string_view::npos) return std::nullopt;
  return parse_number<std::size_t>(first_word(log.substr(used + 5)));
}

}  // namespace wavecl::detail
