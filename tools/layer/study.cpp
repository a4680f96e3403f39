#include "layer/study.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "layer/adapted_kernel.hpp"
#include "layer/allowance.hpp"

namespace wavecl::layer {
namespace {

struct Studies {
  std::mutex mutex;
  std::vector<std::weak_ptr<Study>> list;
};

/// In seconds since the first launch.
double age() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

tooling::Bound bound_value(const Parameter& parameter, const SeenKernel::Argument& argument) {
  using tooling::Bound;
  if (argument.size > sizeof(std::uint64_t))
    return {Bound::Form::bytes, argument.size, std::bit_cast<std::uint64_t>(argument.bytes.data())};
  std::uint64_t word = 0;
  std::memcpy(&word, argument.bytes.data(), argument.size);
  if (const std::size_t spare = 64 - 8 * argument.size;
      parameter.type.is_number() && parameter.type.is_signed_integer())
    word = static_cast<std::uint64_t>(static_cast<std::int64_t>(word << spare) >> spare);
  return {Bound::Form::word, argument.size, word};
}

std::uint64_t handle_in(const SeenKernel::Argument& argument) {
  std::uint64_t handle = 0;
  std::memcpy(&handle, argument.bytes.data(), std::min(argument.bytes.size(), sizeof handle));
  return handle;
}

}  // namespace

Site::Site(cl_context context, cl_device_id id)
    : devices_(std::make_shared<const std::vector<tooling::OpenDevice>>(
          1, tooling::OpenDevice{seen_device(id), tooling::ContextHandle::share(context)})),
      programs(std::make_shared<tooling::Programs>(devices_, tooling::default_cache_dir())),
      tunings(tooling::default_cache_dir(), tooling::tune_setting.get()),
      adapter(tooling::Adapter::mode_named(tooling::adapt_setting.get()), tooling::default_cache_dir(),
              tunings.uses_stored()) {
  adapter.policy().restores_variants = true;
  // The user has asked for adapting, and what is found serves later runs too. Each kernel still pays for its builds.
  constexpr double credit_seconds = 60;
  adapter.policy().budget.note_used(credit_seconds);
}

Site::~Site() {
  attempt([this] { adapter.close(); });
  programs->close();
}

Study::Study(std::shared_ptr<Site> place, const std::shared_ptr<SeenBuild>& of)
    : site(std::move(place)), build(of), sources(of->sources) {}

Study::~Study() {
  attempt([this] { conclude(); });
  adapted.clear();
}

void Study::conclude() {
  if (!is_complete_ || !program_) return;
  const std::lock_guard lock(mutex);
  for (const auto& [name, kernel] : adapted) {
    if (const std::unique_lock own(kernel->mutex, std::try_to_lock); own) kernel->report();
  }
  for (const tooling::BuiltKernel& kernel : program_->build(0).kernels) site->adapter.store(kernel);
}

tooling::SourceSpec Study::spec() const {
  return {
      .name = "<program>", .folder = {}, .bytes = sources.text, .options = {.options = sources.options}, .quiet = true};
}

void Study::complete() {
  std::call_once(once_, [this] {
    try {
      tooling::SourceSpec corrected = spec();
      tooling::correct_defines(corrected, site->device());
      const auto program = std::make_shared<tooling::ProgramState>(site->programs, std::move(corrected));
      for (const auto& [path, digest] : program->build(0).description.inputs) {
        if (sources.doubt.empty() && !digest.empty() &&
            !sources.files.contains((sources.folders[0] / path).lexically_normal()))
          throw Error(fmt::format("WaveCL did not expect it to include '{}'", path));
      }
      if (!sources.is_current()) throw Error("the files that it includes have changed since it was built");
      program_ = program;
    } catch (const BuildError&) {
      failure_ = "WaveCL cannot build its source";
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
    tooling::drain_before_exit();
    is_complete_ = true;
  });
}

bool Study::is_covered() const {
  return site->adapter.policy().mode == tooling::AdaptMode::eager || lasting<Allowance>().covers(launches_, age());
}

bool Study::note_launch(const std::string& kernel) {
  if (launches_++ == 0) {
    tooling::drain_before_exit();
    const auto is_for_it = [&](const tooling::Tuning& tuning) { return tuning.kernel == kernel; };
    if (site->adapter.policy().mode == tooling::AdaptMode::eager ||
        std::ranges::any_of(site->tunings.all(), is_for_it) ||
        tooling::ProgramState(site->programs, spec()).builder(0).is_cached())
      complete();
  }
  return !has_begun_ && is_covered() && !has_begun_.exchange(true);
}

void Study::in_background(std::function<void()> job) {
  tooling::run_in_background([study = shared_from_this(), then = std::move(job)] {
    if (!study->is_covered()) return void(study->has_begun_ = false);
    const double start = age();
    study->complete();
    then();
    lasting<Allowance>().note_spent(age() - start);
  });
}

const tooling::BuiltKernel& Study::kernel(const std::string& name) const {
  if (!program_) throw Error(failure_);
  return program_->build(0).kernels[program_->find_kernel(0, name)];
}

std::shared_ptr<Study> study_of(const std::shared_ptr<SeenBuild>& seen, cl_device_id device) {
  SeenBuild& build = *seen;
  if (std::ranges::count(build.devices, device) == 0) throw Error("its program was last built for another device");
  // Neither lock is held while the driver is called, so two threads may each make one. The first stays.
  const auto find_or_make = [device](std::mutex& mutex, auto& made, const auto& make) {
    std::unique_lock lock(mutex);
    if (const auto found = made.find(device); found != made.end()) return found->second;
    lock.unlock();
    const auto fresh = make();
    lock.lock();
    auto kept = made.try_emplace(device, fresh).first->second;
    lock.unlock();
    return kept;
  };
  return find_or_make(build.mutex, build.studies, [&] {
    const auto site = find_or_make(build.context->mutex, build.context->sites,
                                   [&] { return std::make_shared<Site>(build.handle, device); });
    auto study = std::make_shared<Study>(site, seen);
    Studies& studies = lasting<Studies>();
    const std::lock_guard lock(studies.mutex);
    std::erase_if(studies.list, [](const auto& each) { return each.expired(); });
    studies.list.push_back(study);
    return study;
  });
}

std::vector<std::shared_ptr<Study>> all_studies() {
  std::vector<std::shared_ptr<Study>> alive;
  Studies& studies = lasting<Studies>();
  const std::lock_guard lock(studies.mutex);
  for (const auto& each : studies.list) {
    if (auto study = each.lock()) alive.push_back(std::move(study));
  }
  return alive;
}

BoundArguments::BoundArguments(const tooling::KernelInfo& info, const SeenKernel& kernel) {
  if (kernel.uses_svm) throw Error("it uses shared virtual memory");
  if (arguments_are_hidden()) throw Error("the program sets arguments through an extension");
  if (info.parameters.size() != kernel.arguments.size()) throw Error("the driver counts its parameters otherwise");
  for (std::size_t i = 0; i < info.parameters.size(); ++i) {
    const Parameter& parameter = info.parameters[i];
    const SeenKernel::Argument& argument = kernel.arguments[i];
    const auto refuse = [&](std::string_view why) {
      throw Error(fmt::format("its argument '{}' {}", parameter.name, why));
    };
    if (!argument.is_set) refuse("is not set");
    if (parameter.kind == ParameterKind::local) {
      values.push_back({tooling::Bound::Form::local, argument.size});
    } else if (tooling::is_memory(parameter.kind)) {
      const std::uint64_t handle = handle_in(argument);
      const auto buffer = argument.buffer.lock();
      if (handle != 0 && !buffer) refuse("is memory that was released, or is shared with another interface");
      values.push_back(tooling::bound_word(handle, buffer ? buffer->serial : 0));
      if (buffer) regions.push_back({i, buffer->owner.get(), buffer->begin, buffer->begin + buffer->bytes});
    } else if (parameter.kind != ParameterKind::value || parameter.type.scalar == Scalar::untyped) {
      refuse("is an image, a sampler or another object of the driver's");
    } else if (argument.is_null || argument.size != parameter.type.size) {
      refuse("was given with another size than its type has");
    } else {
      values.push_back(bound_value(parameter, argument));
    }
  }
}

}  // namespace wavecl::layer
