#include "launch/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "launch/fill.hpp"
#include "launch/kernel_object.hpp"
#include "program/analysis.hpp"
#include "support/internals.hpp"
#include "support/math.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

Bound bound_word(std::uint64_t word, std::uint64_t serial = 0) {
  return {Bound::Form::word, sizeof word, word, serial};
}

/// For an object that WaveCL does not own, and so cannot recognise again.
template <class T>
Bound bound_foreign(T handle) {
  return bound_word(std::bit_cast<std::uint64_t>(handle), DeviceMemory(MemoryHandle{}).serial);
}

[[noreturn]] void refuse_constant(const Profile& profile, std::size_t bytes) {
  throw ArgumentError(fmt::format("{} bytes of constant memory asked, {} available on {}. Declare it `global const`.",
                                  grouped(bytes), grouped(profile.constant_bytes), profile.name));
}

/// The driver aligns its own memory, but not SVM at an offset, nor the caller's.
void check_alignment(std::uintptr_t address, const Type& type) {
  const std::size_t alignment = type.size / type.extent;
  if ((address & (alignment - 1)) == 0) return;
  throw ArgumentError(
      fmt::format("the memory is not aligned to {} bytes, as {} needs. Align it, or copy it with ctx.buffer().",
                  alignment, type.name()));
}

Storage& use_argument(Submission& submission, const Parameter& parameter, const Argument& argument,
                      const AnyBuffer& buffer) {
  const AnyBuffer* part = Internals::part(argument);
  return submission.use(part && !part->empty() ? *part : buffer, submission.order.device,
                        Internals::access(argument).value_or(parameter.access));
}

void bind_buffer(Submission& submission, const Profile& profile, const Parameter& parameter, const Argument& argument,
                 const AnyBuffer& buffer, Bound& bound) {
  if (buffer.size_bytes() == 0) return bound.set_word(0);
  const std::size_t device = submission.order.device;
  const bool constant = parameter.kind == ParameterKind::constant;
  if (constant && buffer.size_bytes() > profile.constant_bytes) refuse_constant(profile, buffer.size_bytes());
  Storage& storage = use_argument(submission, parameter, argument, buffer);
  const Block& block = storage.at(device).block;
  const auto address =
      std::bit_cast<std::uintptr_t>((block.svm ? block.svm : block.host).get()) + Internals::offset(buffer);
  if (parameter.type.width > 1) check_alignment(address, parameter.type);
  if (block.svm && !constant) {
    bound = {Bound::Form::svm, sizeof address, address, block.memory.serial};
    return;
  }
  const bool too_large = constant && block.capacity > profile.constant_bytes;
  const DeviceMemory& memory = storage.view(device, interval_of(buffer), too_large);
  bound.set_word(std::bit_cast<std::uint64_t>(memory.handle.get()), memory.serial);
}

}  // namespace

/// A plan with the kernel object that carries it out.
struct Launcher::Prepared {
  Range asked;
  std::vector<Local> locals;
  std::uint64_t generation;
  Plan plan;
  Size3 global;
  std::shared_ptr<KernelObject> object;
};

struct Launcher::KernelState {
  std::array<std::shared_ptr<KernelObject>, 4> objects;  ///< Plain, then guarded in 1 to 3 dimensions.
  std::deque<std::shared_ptr<const Prepared>> recent;
  bool warned = false;
};

const BuiltKernel& Launcher::own_kernel(const Kernel& kernel, std::size_t device) const {
  if (&Internals::state(kernel.program()).owner() != programs_.get()) {
    throw ArgumentError(
        fmt::format("{}: it was built by another wavecl::Context. Load it in this one.", subject(kernel.signature())));
  }
  return built_kernel(kernel, device);
}

Plan Launcher::plan_with_guard(const Kernel& kernel, std::size_t device, PlanRequest request,
                               std::string* warning) const {
  if (may_choose(request)) request.tuned = tuned_.find(request);
  Plan plan = make_plan(request, warning);
  if (!plan.guarded || Internals::state(kernel.program()).guarded(device, request.range.dimensions())) return plan;
  request.can_guard = false;
  return make_plan(request, warning);
}

Plan Launcher::plan(const Kernel& kernel, std::size_t device, const Range& range, std::span<const Local> locals) const {
  const KernelInfo& info = own_kernel(kernel, device).info;
  check_locals(info, locals);
  return plan_with_guard(kernel, device, {memory_->engine().device(device).profile, info, range, locals}, nullptr);
}

const std::shared_ptr<const Launcher::Prepared>* Launcher::recent_plan(const BuiltKernel& built, const Range& range,
                                                                       const std::vector<Local>& locals) const {
  if (!built.launch_state) return nullptr;
  for (const auto& known : static_cast<const KernelState*>(built.launch_state.get())->recent) {
    if (known->asked == range && known->locals == locals && known->generation == tuned_.generation) return &known;
  }
  return nullptr;
}

std::shared_ptr<const Launcher::Prepared> Launcher::prepare(Engine::Lock& lock, const Kernel& kernel,
                                                            std::size_t device, const Range& range,
                                                            const std::vector<Local>& locals,
                                                            std::span<const Argument> arguments,
                                                            const After& events) const {
  const BuiltKernel& built = built_kernel(kernel, device);
  if (const auto* known = recent_plan(built, range, locals)) return *known;
  if (!built.launch_state) built.launch_state = std::make_shared<KernelState>();
  auto& state = *static_cast<KernelState*>(built.launch_state.get());

  // Tuning and building a guard take long, so other threads go on meanwhile.
  lock.unlock();
  const PlanRequest request{memory_->engine().device(device).profile, built.info, range, locals};
  if (may_choose(request) && volume(range.size()) != 0 && !tuned_.find(request))
    tuned_.untuned_launch(*memory_, kernel, device, range, arguments, events);
  auto prepared = std::make_shared<Prepared>(Prepared{range, locals, tuned_.generation, {}, {}, {}});
  std::string warning;
  const Plan& plan = prepared->plan = plan_with_guard(kernel, device, request, &warning);
  for (std::size_t d = 0; d < 3; ++d) prepared->global[d] = plan.groups[d] * plan.group[d];
  const ProgramHandle guards =
      plan.guarded ? Internals::state(kernel.program()).guarded(device, range.dimensions()) : ProgramHandle{};
  lock.lock();

  if (!warning.empty() && !std::exchange(state.warned, true)) warn(warning);
  std::shared_ptr<KernelObject>& object = state.objects[plan.guarded ? range.dimensions() : 0];
  if (!object) {
    object = std::make_shared<KernelObject>(plan.guarded ? guards.get() : built.program,
                                            plan.guarded ? guard_name(built.info.name) : built.info.name, built.info,
                                            memory_->engine().device(device).quirks);
  }
  prepared->object = object;
  constexpr std::size_t most_recent = 16;
  if (state.recent.size() == most_recent) state.recent.pop_back();
  return state.recent.emplace_front(std::move(prepared));
}

void Launcher::bind_native(Submission& submission, const Parameter& parameter, const Argument& argument,
                           Bound& bound) const {
  const std::size_t device = submission.order.device;
  cl_mem handle = std::get<NativeMemory>(Internals::value(argument)).handle;
  const AnyBuffer buffer = memory_->adopt(handle);
  if (parameter.kind != ParameterKind::image)
    return bind_buffer(submission, memory_->engine().device(device).profile, parameter, argument, buffer, bound);
  if (Internals::storage(buffer)->home != device) {
    throw ArgumentError("the image belongs to another device. Create it in ctx.on(device).native().");
  }
  use_argument(submission, parameter, argument, buffer);
  bound = bound_foreign(handle);
  submission.keep(std::make_shared<MemoryHandle>(MemoryHandle::share(handle)));
}

/// What goes to the lane. The engine copies it only if the command must be held.
struct Launcher::Dispatch {
  std::shared_ptr<const Prepared> prepared;
  std::vector<Bound> bound;

  void operator()(const Slot& slot) const {
    KernelObject& object = *prepared->object;
    const Range& range = prepared->plan.range;
    object.set_all(bound);
    for (std::size_t d = 0; d < range.dimensions() && prepared->plan.guarded; ++d) {
      object.set(bound.size() + d, bound_word(range.origin()[d] + range.size()[d]));
    }
    object.enqueue(slot, range, prepared->global);
  }
};

Event Launcher::launch(const Kernel& kernel, std::size_t device, const Range& range,
                       std::span<const Argument> arguments, const After& events, bool driver_sizes) const {
  const BuiltKernel& built = own_kernel(kernel, device);
  const KernelInfo& info = built.info;
  const Profile& profile = memory_->engine().device(device).profile;
  std::vector<Local> locals;
  Dispatch dispatch;
  auto& [prepared, bound] = dispatch;
  const Recycled recycled(bound);
  bind_arguments(info, arguments, bound, locals);
  if (volume(range.size()) == 0) return nothing_after(events);
  Submission submission(*memory_, info.name, CommandKind::kernel, device, events);
  if (const auto* known = recent_plan(built, range, locals)) {
    prepared = *known;
  } else {
    prepared = prepare(submission.lock, kernel, device, range, locals, arguments, events);
  }
  if (driver_sizes) {
    const auto object =
        std::make_shared<KernelObject>(built.program, info.name, info, memory_->engine().device(device).quirks);
    prepared = std::make_shared<Prepared>(Prepared{range, {}, 0, {.range = range, .reason = {}}, range.size(), object});
  }
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const Parameter& parameter = info.parameters[i];
    if (parameter.kind == ParameterKind::local) {
      const auto& local = std::get<Local>(Internals::value(arguments[i]));
      bound[i] = {Bound::Form::local, std::max(local.bytes(prepared->plan.group), local.type.size)};
    } else if (parameter.kind == ParameterKind::sampler) {
      cl_sampler sampler = std::get<NativeSampler>(Internals::value(arguments[i])).handle;
      bound[i] = bound_foreign(sampler);
      submission.keep(std::make_shared<SamplerHandle>(SamplerHandle::share(sampler)));
    } else if (parameter.kind != ParameterKind::value) {
      try {
        const auto* buffer = std::get_if<AnyBuffer>(&Internals::value(arguments[i]));
        buffer ? bind_buffer(submission, profile, parameter, arguments[i], *buffer, bound[i])
               : bind_native(submission, parameter, arguments[i], bound[i]);
      } catch (const ArgumentError& error) {
        throw ArgumentError(fmt::format("{}: {}", subject(info, i), error.what()));
      }
    }
  }
  return submission.on_device(dispatch);
}

Event Launcher::fill(std::size_t device, const AnyBuffer& target, const void* value, const After& events) const {
  if (target.empty()) return nothing_after(events);
  Storage& storage = *Internals::storage(target);
  if (storage.kind == Storage::Kind::untracked && &storage.memory() == memory_.get()) device = storage.home;
  const Interval range = interval_of(target);
  const auto [pattern, defines, count] =
      plan_fill({static_cast<const char*>(value), target.type().size}, range, starts_aligned(storage));
  const Kernel kernel = programs_->builtin("wavecl/algorithms/fill.cl", defines, device).kernel("fill");
  const std::size_t group = std::bit_floor(std::min<std::size_t>(kernel.signature().max_group_size, 256));
  constexpr std::size_t most_items = std::size_t{1} << 30;
  Submission submission(*memory_, "fill", CommandKind::fill, device, events);
  submission.order.bytes = target.size_bytes();
  auto prepared = prepare(submission.lock, kernel, device, Range{std::min(count, most_items)}.local(group).padded(), {},
                          {}, events);
  cl_mem memory = submission.use_on_device(target, Access::write);
  return submission.on_device(
      Dispatch{std::move(prepared),
               {bound_word(std::bit_cast<std::uint64_t>(memory), storage.at(device).block.memory.serial),
                bound_word(range.begin),
                bound_word(range.end),
                {Bound::Form::bytes, pattern.size(), 0, 0, std::make_shared<const std::string>(pattern)}}});
}

}  // namespace wavecl::detail
