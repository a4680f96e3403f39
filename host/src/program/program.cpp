#include "program/program.hpp"

#include <fmt/format.h>

#include "device/simulator.hpp"
#include "program/adoption.hpp"
#include "support/embedded.hpp"
#include "support/files.hpp"
#include "support/internals.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace wavecl {
namespace detail {

ProgramState::ProgramState(std::shared_ptr<Programs> owner, SourceSpec spec, ProgramHandle adopted)
    : owner_(std::move(owner)),
      spec_(std::move(spec)),
      adopted_(std::move(adopted)),
      slots_(owner_->devices()->size()) {}

ProgramState::ProgramState(std::shared_ptr<Programs> owner, Description described)
    : ProgramState(std::move(owner), SourceSpec{"<program>", {}, {}, {}}) {
  Slot& slot = slots_.at(0);
  slot.build.description = std::move(described);
  for (const KernelInfo& info : slot.build.description.kernels) slot.build.kernels.emplace_back(info);
  slot.ready = true;
}

const SourceSpec& ProgramState::spec() const {
  if (!adopted_ || !spec_.bytes.empty()) return spec_;
  throw ArgumentError("This program was adopted without its source, so it cannot be built again. Use ctx.load().");
}

Builder ProgramState::builder(std::size_t device) const {
  return {(*owner_->devices())[device], owner_->cache(), owner_->macros(), spec_, files_.reader()};
}

Built ProgramState::first_build(std::size_t device) const {
  if (!adopted_) return builder(device).build();
  const OpenDevice& target = (*owner_->devices())[device];
  if (spec_.bytes.empty()) return built_without_source(adopted_.get(), target);
  Built built;
  try {
    built = builder(device).build();
  } catch (const BuildError&) {
    // Its headers may be gone by now.
    if (!runnable_on(adopted_.get(), target)) throw;
    return built_without_source(adopted_.get(), target);
  }
  // The caller's program has the values of its variables.
  const auto has_state = [](const KernelInfo& kernel) { return kernel.facts.has_state; };
  if (ProgramHandle own = std::ranges::any_of(built.description.kernels, has_state)
                              ? runnable_on(adopted_.get(), target)
                              : ProgramHandle{}) {
    built.whole = std::move(own);
    built.unstored = false;
  }
  return built;
}

const ProgramState::Build& ProgramState::build(std::size_t device) const {
  Slot& slot = slots_[device];
  if (slot.ready) return slot.build;
  require_own_process();
  const auto exclusive = lock_simulator((*owner_->devices())[device].quirks);

  const std::lock_guard lock(mutex_);
  if (!slot.ready) {
    static_cast<Built&>(slot.build) = first_build(device);
    for (const KernelInfo& info : slot.build.description.kernels) slot.build.kernels.emplace_back(info);
    slot.ready = true;
  }
  return slot.build;
}

std::size_t ProgramState::find_kernel(std::size_t device, std::string_view name) const {
  const std::vector<KernelInfo>& kernels = build(device).description.kernels;
  auto found = std::ranges::find(kernels, name, &KernelInfo::name);
  if (found == kernels.end()) found = std::ranges::find(kernels, name, &KernelInfo::driver_name);
  if (found != kernels.end()) return static_cast<std::size_t>(found - kernels.begin());
  std::vector<std::string_view> names(kernels.size());
  std::ranges::transform(kernels, names.begin(), &KernelInfo::name);
  throw ArgumentError(fmt::format("{} has no kernel '{}'. {}", spec_.name, name,
                                  names.empty() ? "It has none: mark the function `kernel`."
                                                : fmt::format("Use one of: {}.", fmt::join(names, ", "))));
}

cl_program ProgramState::whole(std::size_t device) const {
  build(device);
  const auto exclusive = lock_simulator((*owner_->devices())[device].quirks);
  const std::lock_guard lock(mutex_);
  builder(device).complete(slots_[device].build);
  return slots_[device].build.whole.get();
}

ProgramHandle ProgramState::code(std::size_t device, const KernelInfo& kernel, const Variant& variant) const {
  const Description& description = build(device).description;
  const Quirks& quirks = (*owner_->devices())[device].quirks;
  const auto exclusive = lock_simulator(quirks);
  const std::lock_guard lock(mutex_);
  Slot& slot = slots_[device];
  const bool plain = variant == Variant{};
  if (plain && !slot.build.unstored) return slot.build.whole;
  if (!plain && quirks.avoids.variants) return {};
  if (const auto known = slot.variants.find({kernel.name, variant}); known != slot.variants.end()) return known->second;

  // A plain kernel is built alone where the binary of the whole program would take much longer to get.
  const Builder maker = builder(device);
  const bool may_cut = kernel.has_variants() && !quirks.avoids.variants;
  ProgramHandle program = may_cut ? maker.cached_variant(description, kernel, variant) : ProgramHandle{};
  if (!program && may_cut && !(plain && maker.whole_is_cheaper(description, ++slot.built_alone))) {
    try {
      program = maker.build_variant(description, kernel, variant);
    } catch (const BuildError& error) {
      if (!plain) warn(fmt::format("Kernel '{}' runs without a variant that it needed. {}", kernel.name, error.what()));
    }
  }
  if (program || !plain) return slot.variants[{kernel.name, variant}] = program;
  maker.store_whole(slot.build);
  return slot.build.whole;
}

std::shared_ptr<ProgramState> Programs::recall(const std::string& key) {
  std::unique_lock lock(mutex_);
  const auto found = known_.find(key);
  std::shared_ptr<ProgramState> state = found == known_.end() ? nullptr : found->second;
  lock.unlock();
  if (!state || state->files().is_current()) return state;
  forget(key, state);
  return nullptr;
}

std::shared_ptr<ProgramState> Programs::remember(const std::string& key, const std::shared_ptr<ProgramState>& state) {
  const std::lock_guard lock(mutex_);
  if (known_.size() >= most_unused)
    std::erase_if(known_, [](const auto& entry) { return entry.second.use_count() == 1; });
  return closed_ ? state : known_.try_emplace(key, state).first->second;
}

void Programs::forget(const std::string& key, const std::shared_ptr<ProgramState>& state) {
  const std::lock_guard lock(mutex_);
  if (const auto found = known_.find(key); found != known_.end() && found->second == state) known_.erase(found);
}

Program Programs::get(SourceSpec spec, std::size_t device) {
  require_own_process();
  const std::string key = source_key(spec) + options_from_environment((*devices_)[device].quirks);
  std::shared_ptr<ProgramState> state = recall(key);
  if (!state) state = remember(key, std::make_shared<ProgramState>(shared_from_this(), std::move(spec)));
  // Nothing would show a change in a file that only the driver has read.
  if (state->build(device).description.identity.empty()) forget(key, state);
  return Internals::program(std::move(state), device);
}

Program Programs::load(const std::filesystem::path& file, const BuildOptions& options, std::size_t device) {
  std::string bytes;
  try {
    std::optional<std::string> embedded = embedded_source(file);
    bytes = embedded ? std::move(*embedded) : read_file(file, max_source_bytes);
  } catch (const Error& error) {
    throw BuildError(error.what());
  }
  return get({file.string(), file.parent_path(), std::move(bytes), options}, device);
}

Program Programs::adopt(cl_program program, std::size_t device) {
  if (!program) throw ArgumentError("The cl::Program to adopt is empty. Create it first.");
  // The state keeps the program, so no other can get its address meanwhile. But it may be built again.
  SourceSpec spec = source_of(program, (*devices_)[device]);
  const std::string key = fmt::format("{} {}", static_cast<const void*>(program), source_key(spec));
  std::shared_ptr<ProgramState> state = recall(key);
  if (!state)
    state = remember(
        key, std::make_shared<ProgramState>(shared_from_this(), std::move(spec), ProgramHandle::share(program)));
  state->build(device);
  return Internals::program(std::move(state), device);
}

Program Programs::builtin(std::string_view file, const std::vector<Define>& defines, std::size_t device) {
  require_own_process();
  std::string key = fmt::format("{} {}", device, file);
  for (const Define& define : defines) key.append("\n").append(define.name).append(" ").append(define.value);
  std::unique_lock lock(mutex_);
  if (const auto found = builtins_.find(key); found != builtins_.end()) return found->second;
  lock.unlock();
  Program program =
      get({"<wavecl>", {}, fmt::format("#include <{}>\n", file), {.defines = defines, .options = "-w"}, true}, device);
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

const std::string& Program::log() const { return state().build(device_).description.log; }
bool Program::from_cache() const { return state().build(device_).from_cache; }
const BuildOptions& Program::options() const { return state().options(); }
cl_program Program::handle() const { return state().whole(device_); }

const Signature& Kernel::signature() const {
  return detail::built_kernel(*this, detail::Internals::device(program_)).info;
}

cl_kernel Kernel::create_handle() const {
  const std::size_t device = detail::Internals::device(program_);
  const std::string& known_as = detail::built_kernel(*this, device).info.driver_name;
  return detail::KernelHandle::create("create a kernel", clCreateKernel, program_.handle(), known_as.c_str()).release();
}

std::string_view to_string(KernelClass kernel_class) {
  return std::array{"free", "indexed", "cooperative", "fixed"}.at(static_cast<std::size_t>(kernel_class));
}

std::string_view to_string(Access access) {
  return std::array{"read", "write", "read_write"}.at(static_cast<std::size_t>(access));
}

}  // namespace wavecl
