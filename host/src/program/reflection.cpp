#include "program/reflection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "program/lines.hpp"
#include "support/math.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t branches_per_name = 32;
constexpr std::size_t branches_per_kernel = branches_per_name * 128;

Parameter reflect_parameter(cl_kernel kernel, cl_uint index, std::optional<UnresolvedType>& unresolved) {
  Parameter parameter;
  parameter.name = query_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME);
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

  const bool starred = type.ends_with('*');
  const std::string element(trim(std::string_view(type).substr(0, type.size() - (starred ? 1 : 0))));
  if (const auto known = builtin_type(element)) {
    parameter.type = *known;
  } else {
    unresolved = {0, index, element, parameter.kind != ParameterKind::value && !starred};
  }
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

/// The types that a typedef may name, in the order in which the probe numbers them from 1.
std::vector<Type> probe_candidates(const Profile& profile) {
  std::vector<Type> types;
  for (auto code = static_cast<int>(Scalar::i8); code <= static_cast<int>(Scalar::f64); ++code) {
    const auto scalar = static_cast<Scalar>(code);
    if (scalar == Scalar::f16 || (scalar == Scalar::f64 && !profile.doubles)) continue;
    for (std::size_t width : {1, 2, 3, 4, 8, 16}) types.push_back(vector_type(scalar, width));
  }
  return types;
}

/// Writes two numbers for each type: its size, and the candidate that it is, or is an array of, or else zero.
std::string probe_source(const std::vector<UnresolvedType>& types, const std::vector<Type>& candidates, bool doubles) {
  std::string source = doubles ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "";
  source +=
      "#define WAVECL_SAME(A, B) (__builtin_types_compatible_p(A, B) || __builtin_types_compatible_p(A, B[]))\n"
      "#define WAVECL_IS(T, C) (WAVECL_SAME(T, C) || WAVECL_SAME(T, __global C) || WAVECL_SAME(T, __constant C) || "
      "WAVECL_SAME(T, __local C))\n"
      "#define WAVECL_WHICH(T) (WAVECL_SAME(T, signed char) ? 1 : ";
  for (std::size_t i = 0; i < candidates.size(); ++i)
    source += fmt::format("WAVECL_IS(T, {}) ? {} : ", candidates[i].name(), i + 1);
  source += "0)\n__kernel void wavecl_types(__global ulong* wavecl_out) {\n";
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::string& name = types[i].name;
    // Of an array of arrays, the element is asked, since only one level matches above.
    const std::string element = name.substr(0, name.find('['));
    const auto spell = [&](const std::string& type) {
      return types[i].names_pointer ? fmt::format("__typeof__(*({})0)", type) : type;
    };
    source += fmt::format("  wavecl_out[{}] = sizeof({});\n  wavecl_out[{}] = WAVECL_WHICH({});\n", 2 * i, spell(name),
                          2 * i + 1, spell(element));
  }
  return source + "}\n";
}

std::vector<cl_ulong> run_probe(const OpenDevice& device, cl_program program, std::size_t count) {
  constexpr std::string_view action = "learn the kernel's types";
  std::vector<cl_ulong> answers(count);
  const std::size_t bytes = count * sizeof(cl_ulong);
  const auto queue = QueueHandle::create(action, clCreateCommandQueue, device.context.get(), device.id, 0);
  const auto kernel = KernelHandle::create(action, clCreateKernel, program, "wavecl_types");
  const auto out =
      MemoryHandle::create(action, clCreateBuffer, device.context.get(), CL_MEM_WRITE_ONLY, bytes, nullptr);
  cl_mem argument = out.get();
  const std::size_t one = 1;
  check(clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &argument), action);
  check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr), action);
  check(clEnqueueReadBuffer(queue.get(), out.get(), CL_TRUE, 0, bytes, answers.data(), 0, nullptr, nullptr), action);
  return answers;
}

}  // namespace

std::string branch_report_source(std::size_t branches) {
  if (branches == 0) return {};
  std::vector<std::string> bits;
  for (std::size_t i = 0; i < branches_per_name; ++i) bits.push_back(fmt::format("b{}", i));
  std::string source =
      fmt::format("#define WAVECL_JOIN(n, {}) n##{}\n#define WAVECL_NAME(n, {}) WAVECL_JOIN(n, {})\n",
                  fmt::join(bits, ", "), fmt::join(bits, "##"), fmt::join(bits, ", "), fmt::join(bits, ", "));
  for (std::size_t first = 0; first < branches; first += branches_per_name) {
    const bool starts_kernel = first % branches_per_kernel == 0;
    if (starts_kernel) source += fmt::format("{}__kernel void wavecl_branches_{}(", first ? ") {}\n" : "", first);
    source += fmt::format("{}int WAVECL_NAME(wavecl_{}_", starts_kernel ? "" : ", ", first);
    for (std::size_t i = first; i < first + branches_per_name; ++i)
      source += ", " + (i < branches ? branch_macro(i) : "0");
    source += ")";
  }
  return source + ") {}\n";
}

std::vector<bool> read_branch_report(cl_program program, std::size_t branches) {
  std::vector<bool> taken;
  KernelHandle kernel;
  for (std::size_t first = 0; first < branches; first += branches_per_name) {
    if (first % branches_per_kernel == 0) {
      const std::string name = fmt::format("wavecl_branches_{}", first);
      kernel = KernelHandle::create("inspect the program", clCreateKernel, program, name.c_str());
    }
    const auto index = static_cast<cl_uint>(first % branches_per_kernel / branches_per_name);
    const std::string name = query_text(clGetKernelArgInfo, kernel.get(), index, CL_KERNEL_ARG_NAME);
    for (const char bit : name.substr(name.rfind('_') + 1)) taken.push_back(bit == '1');
  }
  return taken;
}

std::vector<KernelInfo> reflect_kernels(const OpenDevice& device, cl_program program,
                                        std::vector<UnresolvedType>& unresolved) {
  std::vector<KernelInfo> kernels;
  if (query<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS) == 0) return kernels;
  const std::string names = query_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  for (std::string_view name : split(names, ';')) {
    if (name.empty() || name.starts_with("wavecl_branches_")) continue;
    const auto kernel = KernelHandle::create("inspect a kernel", clCreateKernel, program, std::string(name).c_str());
    KernelInfo info = reflect_limits(device, kernel.get());
    info.name = name;
    const auto count = query<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
    for (cl_uint index = 0; index < count; ++index) {
      std::optional<UnresolvedType> type;
      info.parameters.push_back(reflect_parameter(kernel.get(), index, type));
      if (!type) continue;
      type->kernel = kernels.size();
      unresolved.push_back(std::move(*type));
    }
    kernels.push_back(std::move(info));
  }
  return kernels;
}

std::vector<std::string> bare_kernels(cl_program program) {
  std::vector<std::string> bare;
  const std::string names = query_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  for (std::string_view name : split(names, ';')) {
    const auto kernel = KernelHandle::create("inspect a kernel", clCreateKernel, program, std::string(name).c_str());
    if (query<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS) == 0) bare.emplace_back(name);
  }
  return bare;
}

void resolve_types(const OpenDevice& device, const std::vector<UnresolvedType>& unresolved,
                   const std::function<ProgramHandle(std::string_view)>& build, std::vector<KernelInfo>& kernels) {
  if (unresolved.empty()) return;
  const std::vector<Type> candidates = probe_candidates(device.profile);
  ProgramHandle probe;
  try {
    probe = build(probe_source(unresolved, candidates, device.profile.doubles));
  } catch (const BuildError&) {
    // A type with no size or no name, such as a typedef of void, stays untyped. It must not take the others along.
    if (unresolved.size() == 1) return;
    const auto middle = unresolved.begin() + static_cast<std::ptrdiff_t>(unresolved.size() / 2);
    resolve_types(device, {unresolved.begin(), middle}, build, kernels);
    return resolve_types(device, {middle, unresolved.end()}, build, kernels);
  }
  const std::vector<cl_ulong> answers = run_probe(device, probe.get(), 2 * unresolved.size());
  for (std::size_t i = 0; i < unresolved.size(); ++i) {
    const std::size_t size = std::max<std::size_t>(answers[2 * i], 1);
    const std::size_t which = answers[2 * i + 1];
    Type type = which - 1 < candidates.size() ? candidates[which - 1] : Type{Scalar::record, 1, 1, size};
    type.extent = static_cast<std::uint32_t>(size / type.size);
    type.size = size;
    kernels[unresolved[i].kernel].parameters[unresolved[i].parameter].type = type;
  }
}

std::optional<std::size_t> registers_in_log(std::string_view log, std::string_view kernel) {
  const std::size_t entry = log.find(fmt::format("entry function '{}'", kernel));
  const std::size_t used = log.find("Used ", entry);
  if (used == std::string_view::npos) return std::nullopt;
  return parse_number<std::size_t>(first_word(log.substr(used + 5)));
}

}  // namespace wavecl::detail
