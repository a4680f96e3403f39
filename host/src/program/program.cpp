#include "program/program.hpp"

#include <fmt/format.h>

#include "device/simulator.hpp"
#include "program/analysis.hpp"
#include "support/files.hpp"
#include "support/internals.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace wavecl {
namespace detail {

ProgramState::ProgramState(std::shared_ptr<Programs> owner, SourceSpec spec, FlatSource source)
    : owner_(std::move(owner)), spec_(std::move(spec)), source_(std::move(source)), slots_(owner_->devices()->size()) {}

Compiler ProgramState::compiler(std::size_t device) const {
  return {(*owner_->devices())[device], owner_->cache(), spec_.name, source_};
}

const ProgramState::Build& ProgramState::build(std::size_t device) const {
  Slot& slot = slots_[device];
  if (slot.ready) return slot.build;
  const auto exclusive = lock_simulator((*owner_->devices())[device].quirks);

  const std::lock_guard lock(mutex_);
  if (!slot.ready) {
    Binary& binary = slot.build.binary = compiler(device).build();
    for (const KernelInfo& info : binary.kernels) slot.build.kernels.push_back({info, binary.program.get(), {}});
    slot.ready = true;
  }
  return slot.build;
}

std::size_t ProgramState::find_kernel(std::size_t device, std::string_view name) const {
  std::vector<std::string_view> names;
  for (const KernelInfo& info : build(device).binary.kernels) {
    if (info.name == name) return names.size();
    names.push_back(info.name);
  }
  throw ArgumentError(fmt::format("{} has no kernel '{}'. {}", spec_.name, name,
                                  names.empty() ? "It has none: mark the function `kernel`."
                                                : fmt::format("Use one of: {}.", fmt::join(names, ", "))));
}

ProgramHandle ProgramState::guarded(std::size_t device, std::size_t dimensions) const {
  const Build& built = build(device);
  const auto exclusive = lock_simulator((*owner_->devices())[device].quirks);

  const std::lock_guard lock(mutex_);
  std::optional<ProgramHandle>& program = slots_[device].guarded.at(dimensions - 1);
  if (program) return *program;
  std::string guards = guard_prelude(dimensions, (*owner_->devices())[device].profile.max_global_size <= UINT32_MAX);
  for (const KernelInfo& info : built.binary.kernels) guards += info.guard;
  try {
    program = compiler(device).build_with(guards);
  } catch (const BuildError& error) {
    program.emplace();
    warn(fmt::format("The range of a launch must divide into groups, since its guard failed. {}", error.what()));
  }
  return *program;
}

Program Programs::get(SourceSpec spec, std::size_t device) {
  FlatSource source = flatten(spec);
  const std::string key = digest(source.text) + source.compiler_options;
  std::shared_ptr<ProgramState> state;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = known_.find(key); found != known_.end()) {
      state = found->second;
    } else {
      if (known_.size() >= most_unused)
        std::erase_if(known_, [](const auto& entry) { return entry.second.use_count() == 1; });
      state = std::make_shared<ProgramState>(shared_from_this(), std::move(spec), std::move(source));
      if (!closed_) known_[key] = state;
    }
  }
  state->build(device);
  return Internals::program(std::move(state), device);
}

Program Programs::load(const std::filesystem::path& file, const BuildOptions& options, std::size_t device) {
  std::string bytes;
  try {
    bytes = read_file(file, max_source_bytes);
  } catch (const Error& error) {
    throw BuildError(error.what());
  }
  return get({file.string(), file.parent_path(), std::move(bytes), options}, device);
}

Program Programs::adopt(cl_program program, std::size_t device) {
  std::string text = query_text(clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  if (text.empty()) {
    throw ArgumentError(
        "The program to adopt has no source, so its kernels cannot be checked. Launch them in ctx.external().");
  }
  const auto ids = query_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const std::string options = query_text(clGetProgramBuildInfo, program, ids.at(0), CL_PROGRAM_BUILD_OPTIONS);
  return get({"<adopted>", {}, std::move(text), {.options = options}}, device);
}

Program Programs::builtin(std::string_view file, const std::vector<Define>& defines, std::size_t device) {
  std::string key = fmt::format("{} {}", device, file);
  for (const Define& define : defines) key.append("\n").append(define.name).append(" ").append(define.value);
  std::unique_lock lock(mutex_);
  if (const auto found = builtins_.find(key); found != builtins_.end()) return found->second;
  lock.unlock();
  Program program =
      get({"<wavecl>", {}, fmt::format("#include <{}>\n", file), {.defines = defines, .options = "-w"}}, device);
  lock.lock();
  if (builtins_.size() >= most_unused) builtins_.clear();
  if (!closed_) builtins_[key] = program;
  return program;
}

void Programs::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  known_.clear();
  builtins_.clear();
}

const BuiltKernel& built_kernel(const Kernel& kernel, std::size_t device) {
  const ProgramState& state = Internals::state(kernel.program());
  const bool own_device = device == Internals::device(kernel.program());
  return state.build(device).kernels[own_device ? Internals::index(kernel) : state.find_kernel(device, kernel.name())];
}

}  // namespace detail

const detail::ProgramState& Program::state() const {
  if (!state_) throw ArgumentError("This program or kernel is empty. Get one from ctx.load() or ctx.compile().");
  return *state_;
}

Kernel Program::kernel(std::string_view name) const {
  Kernel result;
  result.index_ = state().find_kernel(device_, name);
  result.program_ = *this;
  return result;
}

std::vector<Kernel> Program::kernels() const {
  std::vector<Kernel> result(state().build(device_).kernels.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i].program_ = *this;
    result[i].index_ = i;
  }
  return result;
}

Program Program::with(const std::vector<Define>& defines) const {
  detail::SourceSpec spec = state().spec();
  spec.options.defines.insert(spec.options.defines.end(), defines.begin(), defines.end());
  return state().owner().get(std::move(spec), device_);
}

const std::string& Program::log() const { return state().build(device_).binary.log; }
bool Program::from_cache() const { return state().build(device_).binary.from_cache; }
const BuildOptions& Program::options() const { return state().spec().options; }
cl_program Program::handle() const { return state().build(device_).binary.program.get(); }

const Signature& Kernel::signature() const {
  return detail::built_kernel(*this, detail::Internals::device(program_)).info;
}

cl_kernel Kernel::create_handle() const {
  cl_program program = detail::built_kernel(*this, detail::Internals::device(program_)).program;
  return detail::KernelHandle::create("create a kernel", clCreateKernel, program, name().c_str()).release();
}

std::string_view to_string(KernelClass kernel_class) {
  return std::array{"free", "indexed", "cooperative", "fixed"}.at(static_cast<std::size_t>(kernel_class));
}

std::string_view to_string(Access access) {
  return std::array{"read", "write", "read_write"}.at(static_cast<std::size_t>(access));
}

}  // namespace wavecl
