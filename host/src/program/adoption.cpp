#include "program/adoption.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/builtins.hpp"
#include "program/reflection.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

bool is_built_for(cl_program program, cl_device_id device) {
  return std::ranges::count(query_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES), device) != 0 &&
         query<cl_build_status>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS &&
         query<cl_program_binary_type>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE) ==
             CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

}  // namespace

void correct_defines(SourceSpec& spec, const OpenDevice& device) {
  try {
    // Asking costs a build. Without quotes, only a name that the driver's headers may define too is in doubt.
    const bool has_quotes = spec.options.options.find_first_of("\"'\\") != std::string::npos;
    DriverMacros questions;
    for (const Define& define : normalise_options(spec.options).defines) {
      const bool is_known = builtin_constant(define.name) || builtin_function(define.name);
      const bool is_named_again = contains(options_from_environment(device.quirks), define.name);
      if (is_identifier(define.name) && (has_quotes || is_known || is_named_again)) questions.try_emplace(define.name);
    }
    if (questions.empty()) return;
    const Compiler compiler{device, spec.name, spec.options.options};
    const ProgramHandle probe = compiler.compile(checked_against_driver(questions, ""), "-w", {}).program;
    for (const auto& [name, text] : driver_answers(device, probe.get(), questions).value_or(DriverMacros{})) {
      if (text && questions.contains(name)) spec.options.defines.emplace_back(name, *text);
    }
  } catch (const BuildError&) {
    // The options were for another device. The build that follows says what is wrong with them, if anything.
  }
}

SourceSpec source_of(cl_program program, const OpenDevice& device) {
  SourceSpec spec{"<adopted>", {}, query_text(clGetProgramInfo, program, CL_PROGRAM_SOURCE), {}};
  if (spec.bytes.empty()) return spec;
  const auto ids = query_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  cl_device_id id = std::ranges::count(ids, device.id) != 0 ? device.id : ids.at(0);
  spec.options.options = query_text(clGetProgramBuildInfo, program, id, CL_PROGRAM_BUILD_OPTIONS);
  correct_defines(spec, device);
  return spec;
}

ProgramHandle runnable_on(cl_program program, const OpenDevice& device) {
  if (!is_built_for(program, device.id)) return {};
  if (query<cl_context>(clGetProgramInfo, program, CL_PROGRAM_CONTEXT) == device.context.get())
    return ProgramHandle::share(program);
  return Compiler{device, {}, {}}.from_binary(binary_of(program, device.id));
}

Built built_without_source(cl_program program, const OpenDevice& device) {
  Built built{{}, runnable_on(program, device)};
  if (!built.whole) {
    throw ArgumentError(fmt::format(
        "The program to adopt has no source, and no executable for {}. Build or link it for that device first.",
        device.profile.name));
  }
  built.description.kernels = reflect_kernels(device, built.whole.get(), false);
  for (KernelInfo& kernel : built.description.kernels) {
    kernel.file = "<adopted>";
    KernelFacts facts;
    facts.unproven = "a program without its source";
    apply_facts(device, kernel, facts);
  }
  return built;
}

}  // namespace wavecl::detail
