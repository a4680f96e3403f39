#include "program/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "compiler/preprocess/line_map.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

std::vector<Define> device_defines(const Profile& profile) {
  constexpr std::array backends{"LOCAL", "SUB_GROUPS", "AMDGCN", "PTX"};
  std::vector<Define> defines{
      {"WAVECL_WAVE_WIDTH", profile.wave_width},
      {fmt::format("WAVECL_WAVE_{}", backends.at(static_cast<std::size_t>(profile.wave_backend)))}};
  if (profile.wave_backend == WaveBackend::ptx) defines.emplace_back("WAVECL_SM", profile.architecture.substr(3));
  if (profile.wave_backend == WaveBackend::amdgcn) {
    // The last two characters are the minor version and the stepping, as in gfx90a and gfx1100.
    const std::string& name = profile.architecture;
    defines.emplace_back("WAVECL_GFX", name.size() > 5 ? name.substr(3, name.size() - 5) : "0");
  }
  return defines;
}

std::string fresh_name() {
  std::random_device random;
  return fmt::format("wavecl_fresh_{:x}{:x}", random(), random());
}

Compiler::Compiled Compiler::compile(const std::string& text, std::string_view more_options,
                                     const std::map<std::string, std::string>& files) const {
  const std::string comments = device.quirks.simulator ? silencing_comments(files) : "";
  std::array parts{text.c_str(), comments.c_str()};
  Compiled result{ProgramHandle::create("create a program", clCreateProgramWithSource, device.context.get(),
                                        comments.empty() ? 1 : 2, parts.data(), nullptr),
                  {}};
  const std::string all_options = fmt::format("{} {}", options, more_options);
  const cl_int status = clBuildProgram(result.program.get(), 1, &device.id, all_options.c_str(), nullptr, nullptr);
  if (status == CL_INVALID_BUILD_OPTIONS) {
    throw BuildError(fmt::format("{}: the driver of {} rejects the options '{}'. Remove those that it does not know.",
                                 name, device.profile.name, trim(options)));
  }
  if (status != CL_BUILD_PROGRAM_FAILURE && status != CL_INVALID_BINARY) check(status, "build " + name);
  result.log = query_text(clGetProgramBuildInfo, result.program.get(), device.id, CL_PROGRAM_BUILD_LOG);
  if (status != CL_SUCCESS) {
    throw BuildError(fmt::format("{} does not compile for {}:\n{}", name, device.profile.name,
                                 trim(translate_log(result.log, LineMap(text), files))));
  }
  return result;
}

ProgramHandle Compiler::from_binary(const std::string& binary) const {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  ProgramHandle program(
      clCreateProgramWithBinary(device.context.get(), 1, &device.id, &size, &bytes, nullptr, &status));
  if (status == CL_SUCCESS) status = clBuildProgram(program.get(), 1, &device.id, options.c_str(), nullptr, nullptr);
  return status == CL_SUCCESS ? program : ProgramHandle{};
}

std::string binary_of(cl_program program, cl_device_id device) {
  try {
    const auto ids = query_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    const auto sizes = query_list<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    const auto position = static_cast<std::size_t>(std::ranges::find(ids, device) - ids.begin());
    if (position >= sizes.size() || sizes[position] == 0) return {};
    std::vector<std::string> binaries;
    std::vector<char*> targets;
    binaries.reserve(sizes.size());
    targets.reserve(sizes.size());
    for (std::size_t size : sizes) targets.push_back(binaries.emplace_back(size, '\0').data());
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, targets.size() * sizeof(char*), targets.data(), nullptr), "");
    return std::move(binaries[position]);
  } catch (const DriverError&) {
    return {};
  }
}

}  // namespace wavecl::detail
