#include "program/driver_macros.hpp"

#include <fmt/core.h>

#include "compiler/preprocess/condition.hpp"
#include "program/description.hpp"
#include "program/reflection.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

constexpr const char* answers_kernel = "wavecl_macros";

/// What is asked whenever anything is, so that a driver is seldom asked twice.
DriverMacros with_common_questions(DriverMacros questions) {
  for (const std::string_view name : split(
           "__OPENCL_VERSION__ __OPENCL_C_VERSION__ CL_VERSION_1_0 CL_VERSION_1_1 CL_VERSION_1_2 CL_VERSION_2_0 "
           "CL_VERSION_3_0 __ENDIAN_LITTLE__ __IMAGE_SUPPORT__ __FAST_RELAXED_MATH__ __EMBEDDED_PROFILE__ FP_FAST_FMA "
           "FP_FAST_FMAF __clang__ __clang_major__ __GNUC__ __STDC__ __STDC_VERSION__ __NV_CL_C_VERSION __NVPTX__ "
           "__CUDA_ARCH__ __AMD__ __AMDGCN__ __AMDGPU__ __x86_64__ __linux__ __has_builtin __has_attribute "
           "__has_feature __has_extension cl_khr_fp64 cl_khr_fp16 cl_amd_fp64 cl_khr_subgroups "
           "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics __opencl_c_fp64 __opencl_c_images "
           "__opencl_c_int64 NULL M_PI M_PI_F FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_EPSILON INT_MAX UINT_MAX "
           "INFINITY NAN min max",
           ' ')) {
    questions.try_emplace(std::string(name));
  }
  return questions;
}

std::string as_condition(const std::string& question) {
  return question.starts_with('?') ? question.substr(1) : "defined(" + question + ")";
}

/// The compiler's own operators are defined, but are errors without their operands.
bool has_replacement(std::string_view question) {
  return !question.starts_with('?') && !question.starts_with("__has_") && !question.starts_with("__is_") &&
         question != "__building_module" && question != "_Pragma";
}

/// A kernel that writes a line for each question: empty for no, and otherwise the replacement in parentheses.
std::string answers_source(const DriverMacros& questions) {
  std::string source =
      "#define WAVECL_QUOTE(x) #x\n#define WAVECL_TEXT(x) WAVECL_QUOTE(x)\n__constant char wavecl_answers[] =\n";
  for (const auto& [question, answer] : questions) {
    source += fmt::format("#if {}\n{}\n#endif\n\"\\n\"\n", as_condition(question),
                          has_replacement(question)   ? fmt::format("WAVECL_TEXT(({}))", question)
                          : question.starts_with('?') ? "\"(1)\""
                                                      : fmt::format("\"({})\"", question));
  }
  return source +
         fmt::format(
             ";\n__kernel void {}(__global char* out, uint room) {{\n"
             "  for (uint i = 0; i < sizeof(wavecl_answers) && i < room; ++i) out[i] = wavecl_answers[i];\n}}\n",
             answers_kernel);
}

std::string run_answers_kernel(const OpenDevice& device, cl_program program, cl_uint room) {
  constexpr std::string_view action = "learn the driver's macros";
  std::string text(room, '\0');
  const auto queue = QueueHandle::create(action, clCreateCommandQueue, device.context.get(), device.id, 0);
  const auto kernel = KernelHandle::create(action, clCreateKernel, program, answers_kernel);
  const auto out =
      MemoryHandle::create(action, clCreateBuffer, device.context.get(), CL_MEM_COPY_HOST_PTR, room, text.data());
  cl_mem argument = out.get();
  const std::size_t one = 1;
  check(clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &argument), action);
  check(clSetKernelArg(kernel.get(), 1, sizeof room, &room), action);
  check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr), action);
  check(clEnqueueReadBuffer(queue.get(), out.get(), CL_TRUE, 0, room, text.data(), 0, nullptr, nullptr), action);
  return text;
}

std::string macros_key(const OpenDevice& device, std::string_view options) {
  std::string key = fmt::format("macros\n{}\n{}\n{}\n{}\n", device.profile.platform, device.profile.name,
                                device.profile.driver, device.profile.wave_width);
  for (const std::string_view option : split(options, ' ')) {
    if (!option.empty() && option != "-w" && !option.starts_with("-W")) key.append(option).append(" ");
  }
  return digest(key + options_from_environment(device.quirks));
}

}  // namespace

std::string checked_against_driver(const DriverMacros& assumed, std::string_view program) {
  if (assumed.empty()) return std::string(program);
  // One test a line, since a compiler may limit the length of a line or the depth of an expression.
  std::string source;
  for (const auto& [question, answer] : assumed) {
    const bool is_number = answer && has_replacement(question) && integer_literal(*answer);
    source += fmt::format("#if {}({}){}\n#define WAVECL_DISAGREES\n#endif\n", answer ? "!" : "", as_condition(question),
                          is_number ? fmt::format(" || ({} + 0) != {}", question, *answer) : "");
  }
  return fmt::format("{}#ifdef WAVECL_DISAGREES\n{}#else\n{}#endif\n", source,
                     answers_source(with_common_questions(assumed)), program);
}

std::optional<DriverMacros> driver_answers(const OpenDevice& device, cl_program built, const DriverMacros& assumed) {
  if (assumed.empty() || kernel_names(built) != std::vector<std::string>{answers_kernel}) return std::nullopt;
  DriverMacros answers = with_common_questions(assumed);
  const std::string text = run_answers_kernel(device, built, static_cast<cl_uint>((64 << 10) + 64 * answers.size()));
  const std::vector<std::string_view> lines = split(text, '\n');
  if (lines.size() != answers.size() + 1) throw BuildError("The driver's macros could not be read.");
  auto line = lines.begin();
  for (auto& [question, answer] : answers) {
    answer = line->size() < 2 ? std::nullopt : std::optional<std::string>(trim(line->substr(1, line->size() - 2)));
    ++line;
  }
  return answers;
}

DriverMacros& MacroStore::entry(const OpenDevice& device, const std::string& key) {
  const auto [found, fresh] = known_.try_emplace(key);
  if (!fresh) return found->second;
  if (const auto stored = cache_.load(key)) found->second = parse_macros(stored->description).value_or(DriverMacros{});
  for (const std::string_view extension : split(device.extensions, ' ')) {
    if (!extension.empty()) found->second.try_emplace(std::string(extension), "1");
  }
  return found->second;
}

DriverMacros MacroStore::known(const OpenDevice& device, std::string_view options) {
  const std::lock_guard lock(mutex_);
  return entry(device, macros_key(device, options));
}

void MacroStore::learn(const OpenDevice& device, std::string_view options, const DriverMacros& answers) {
  const std::string key = macros_key(device, options);
  const std::lock_guard lock(mutex_);
  DriverMacros& macros = entry(device, key);
  // An undefined name is what would be assumed anyway, and programs bring thousands of them.
  for (const auto& [question, answer] : answers) {
    if (answer || macros.contains(question)) macros[question] = answer;
  }
  if (cache_.writable()) cache_.store(key, {format_macros(macros, device.profile.name), {}});
}

}  // namespace wavecl::detail
