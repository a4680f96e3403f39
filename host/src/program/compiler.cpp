#include "program/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include <wavecl/occupancy.hpp>

#include "program/analysis.hpp"
#include "program/line_map.hpp"
#include "program/reflection.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Type, scalar, width, extent, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, declared, kind, type, access)

namespace detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelInfo, name, file, line, parameters, kernel_class, required_group,
                                   max_group_size, local_bytes, safe_group_size, strided_reads, strided_writes, content,
                                   guard)

namespace {

/// Raise this when the same source would give another `KernelInfo`, so that older entries are not used.
constexpr int analysis_version = 2;

/// A name that makes a build unlike any other, so that the driver's own cache has no part in it.
std::string fresh_name() {
  std::random_device random;
  return fmt::format("wavecl_fresh_{:x}{:x}", random(), random());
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

void apply_facts(KernelInfo& kernel, KernelFacts facts) {
  if (!facts.keeps_const.empty() && facts.keeps_const.size() != kernel.parameters.size()) facts = {};
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    Parameter& parameter = kernel.parameters[p];
    if (parameter.kind == ParameterKind::local) facts.kernel_class = KernelClass::cooperative;
    const bool keeps_const = p < facts.keeps_const.size() && facts.keeps_const[p];
    if (parameter.kind == ParameterKind::global && !keeps_const) parameter.access = Access::read_write;
  }
  kernel.kernel_class = kernel.local_bytes > 0 ? KernelClass::cooperative : facts.kernel_class;
  if (kernel.kernel_class == KernelClass::free) kernel.guard = std::move(facts.guard);
  if (volume(kernel.required_group) != 0) kernel.kernel_class = KernelClass::fixed;
  kernel.strided_reads = facts.strided_reads;
  kernel.strided_writes = facts.strided_writes;
  kernel.content = std::move(facts.content);
}

}  // namespace

std::string device_prelude(const Profile& profile) {
  constexpr std::array backends{"LOCAL", "SUB_GROUPS", "AMDGCN", "PTX"};
  std::string prelude = fmt::format("#define WAVECL_WAVE_WIDTH {}\n#define WAVECL_WAVE_{} 1\n", profile.wave_width,
                                    backends.at(static_cast<std::size_t>(profile.wave_backend)));
  if (profile.wave_backend == WaveBackend::ptx) {
    prelude += fmt::format("#define WAVECL_SM {}\n", profile.architecture.substr(3));
  }
  return prelude;
}

Compiler::Compiler(const OpenDevice& device, const BinaryCache& cache, const std::string& name,
                   const FlatSource& source)
    : device_(device), cache_(cache), name_(name), source_(source) {
  text_ = line_mark(1, "<wavecl>") + device_prelude(device.profile);
  for (std::size_t i = 0; i < source.branches; ++i) text_ += fmt::format("#define {} 0\n", branch_macro(i));
  text_ += source.text + line_mark(1, "<wavecl>");
  options_ = source.compiler_options;
  if (device.quirks.logs_registers) options_ += " -cl-nv-verbose";
  if (!device.quirks.sub_group_language.empty() && source.files.contains("<wavecl/wave.cl>") &&
      !contains(options_, "-cl-std=")) {
    options_ += " -cl-std=" + device.quirks.sub_group_language;
  }
}

std::string Compiler::key(std::string_view extra) const {
  const Profile& profile = device_.profile;
  return digest(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", analysis_version, profile.platform, profile.name,
                            profile.driver, profile.emulated, options_, digest(text_), extra));
}

Compiler::Compiled Compiler::compile(std::string_view extra, std::optional<std::string_view> inspected) const {
  const std::string text = std::string(inspected.value_or("")).append(text_).append(extra);
  std::string options = (inspected ? "-cl-kernel-arg-info " : "") + options_;
  if (device_.quirks.builds_collide && cache_.writable()) options += " -D" + fresh_name();
  const char* start = text.c_str();
  Compiled result{
      ProgramHandle::create("create a program", clCreateProgramWithSource, device_.context.get(), 1, &start, nullptr),
      {}};
  const cl_int status = clBuildProgram(result.program.get(), 1, &device_.id, options.c_str(), nullptr, nullptr);
  if (status == CL_INVALID_BUILD_OPTIONS) {
    throw BuildError(fmt::format("{}: the driver of {} rejects the options '{}'. Remove those that it does not know.",
                                 name_, device_.profile.name, source_.compiler_options));
  }
  if (status != CL_BUILD_PROGRAM_FAILURE && status != CL_INVALID_BINARY) check(status, "build " + name_);
  result.log = query_text(clGetProgramBuildInfo, result.program.get(), device_.id, CL_PROGRAM_BUILD_LOG);
  if (status != CL_SUCCESS) {
    throw BuildError(fmt::format("{} does not compile for {}:\n{}", name_, device_.profile.name,
                                 trim(translate_log(result.log, LineMap(text), source_.files))));
  }
  return result;
}

ProgramHandle Compiler::from_binary(const std::string& binary) const {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  ProgramHandle program(
      clCreateProgramWithBinary(device_.context.get(), 1, &device_.id, &size, &bytes, nullptr, &status));
  if (status == CL_SUCCESS) status = clBuildProgram(program.get(), 1, &device_.id, options_.c_str(), nullptr, nullptr);
  return status == CL_SUCCESS ? program : ProgramHandle{};
}

void Compiler::store(const std::string& key, const Binary& binary) const {
  // The checker maps lines through a program's source, which a binary lacks.
  if (device_.quirks.simulator || !cache_.writable()) return;
  CacheEntry entry;
  try {
    cl_program program = binary.program.get();
    const auto ids = query_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    const auto sizes = query_list<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    const auto position = static_cast<std::size_t>(std::ranges::find(ids, device_.id) - ids.begin());
    if (position >= sizes.size() || sizes[position] == 0) return;
    std::vector<std::string> binaries;
    std::vector<char*> targets;
    binaries.reserve(sizes.size());
    targets.reserve(sizes.size());
    for (std::size_t size : sizes) targets.push_back(binaries.emplace_back(size, '\0').data());
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, targets.size() * sizeof(char*), targets.data(), nullptr), "");
    entry.binary = std::move(binaries[position]);
  } catch (const DriverError&) {
    return;  // The program is built; only the next process pays for this.
  }
  nlohmann::json description{
      {"source", name_}, {"device", device_.profile.name}, {"log", binary.log}, {"kernels", binary.kernels}};
  for (const KernelInfo& kernel : binary.kernels) description["registers"].push_back(kernel.registers.value_or(0));
  entry.description = description.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  cache_.store(key, entry);
}

std::vector<KernelInfo> Compiler::inspect(const Compiled& compiled) const {
  std::vector<UnresolvedType> unresolved;
  std::vector<KernelInfo> kernels = reflect_kernels(device_, compiled.program.get(), unresolved);
  resolve_types(
      device_, unresolved, [this](std::string_view extra) { return compile(extra).program; }, kernels);

  std::string log = compiled.log;
  if (device_.quirks.logs_registers && !kernels.empty() && !registers_in_log(log, kernels[0].name)) {
    // The driver answered from its own cache. Text that it has never seen makes it compile, and tell.
    log = compile(fmt::format("__kernel void {}(int unused) {{}}\n", fresh_name())).log;
  }
  const TokenStream tokens = preprocess(text_, read_branch_report(compiled.program.get(), source_.branches));
  const Outline outline(tokens);
  const LineMap lines(text_);
  std::map<std::string, std::size_t> positions;
  for (KernelInfo& kernel : kernels) {
    KernelFacts facts = analyse_kernel(outline, kernel.name);
    const Location where = facts.flat_line ? lines.locate(facts.flat_line) : Location{name_, 0};
    positions[kernel.name] = facts.flat_line;
    kernel.file = where.file;
    kernel.line = where.line;
    kernel.registers = registers_in_log(log, kernel.name);
    apply_facts(kernel, std::move(facts));
    apply_group_limits(kernel, device_);
    kernel.content =
        digest((kernel.content.empty() ? source_.text + kernel.name : kernel.content) + source_.compiler_options);
  }
  std::ranges::stable_sort(kernels, {}, [&](const KernelInfo& kernel) { return positions[kernel.name]; });
  return kernels;
}

Binary Compiler::build_with_bare_kernels(const std::string& report) const {
  // One build runs, without argument information. In another, which is only inspected, each bare kernel has a
  // parameter.
  const Compiled runnable = compile({});
  const std::vector<std::string> bare = bare_kernels(runnable.program.get());
  std::string padding;
  for (const std::string& name : bare) padding += fmt::format("#define {0}(nothing) {0}(int wavecl_unused)\n", name);
  Binary binary{runnable.program, inspect(compile(report, padding)),
                translate_log(runnable.log, LineMap(text_), source_.files)};
  for (KernelInfo& kernel : binary.kernels) {
    if (std::ranges::count(bare, kernel.name) != 0) kernel.parameters.clear();
  }
  return binary;
}

Binary Compiler::build() const {
  const std::string entry_key = key({});
  if (const auto entry = cache_.load(entry_key)) {
    try {
      const auto description = nlohmann::json::parse(entry->description);
      Binary binary{from_binary(entry->binary), description.at("kernels"), description.at("log"), true};
      for (std::size_t i = 0; i < binary.kernels.size(); ++i) {
        if (const std::size_t registers = description.at("registers").at(i)) binary.kernels[i].registers = registers;
      }
      if (binary.program) return binary;
    } catch (const nlohmann::json::exception&) {
      // Sound bytes that this version cannot read are rebuilt like damaged ones.
    }
  }
  const std::string report = branch_report_source(source_.branches);
  Binary binary;
  try {
    const Compiled compiled = compile(report, "");
    binary = {compiled.program, inspect(compiled), translate_log(compiled.log, LineMap(text_), source_.files)};
  } catch (const BuildError& error) {
    if (!device_.quirks.needs_a_parameter || !contains(error.what(), "Parsing error")) throw;
    binary = build_with_bare_kernels(report);
  }
  store(entry_key, binary);
  return binary;
}

ProgramHandle Compiler::build_with(std::string_view extra) const {
  const std::string entry_key = key(extra);
  if (const auto entry = cache_.load(entry_key)) {
    if (ProgramHandle program = from_binary(entry->binary)) return program;
  }
  const Binary binary{compile(extra).program, {}, {}};
  store(entry_key, binary);
  return binary.program;
}

}  // namespace detail
}  // namespace wavecl
