#include "launch/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "launch/fill.hpp"
#include "launch/kernel_object.hpp"
#include "launch/views.hpp"
#include "support/internals.hpp"
#include "support/math.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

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
  return submission.use(part ? *part : buffer, submission.order.device,
                        Internals::access(argument).value_or(parameter.access));
}

/// With `by_offset`, the argument is the whole buffer.
Bound bind_buffer(Submission& submission, const Profile& profile, const Parameter& parameter, const Argument& argument,
                  const AnyBuffer& buffer, bool by_offset) {
  if (buffer.size_bytes() == 0) return bound_word(0);
  const std::size_t device = submission.order.device;
  const bool constant = parameter.kind == ParameterKind::constant;
  if (constant && buffer.size_bytes() > profile.constant_bytes) refuse_constant(profile, buffer.size_bytes());
  Storage& storage = use_argument(submission, parameter, argument, buffer);
  const Block& block = storage.at(device).block;
  const auto address =
      std::bit_cast<std::uintptr_t>((block.svm ? block.svm : block.host).get()) + Internals::offset(buffer);
  if (parameter.type.width > 1) check_alignment(address, parameter.type);
  if (block.svm && !constant) return {Bound::Form::svm, sizeof address, address, block.memory.serial};
  const bool too_large = constant && block.capacity > profile.constant_bytes;
  const DeviceMemory& memory =
      storage.view(device, by_offset ? Interval{0, storage.bytes} : interval_of(buffer), too_large);
  return bound_word(std::bit_cast<std::uint64_t>(memory.handle.get()), memory.serial);
}

}  // namespace

/// A launch as the caller asked for it.
struct Launcher::Call {
  const Kernel& kernel;
  const BuiltKernel& built;
  std::size_t device;
  const Range& range;
  std::span<const Local> locals;
  bool offsets = false;  ///< A view goes by its offset.
  std::span<const Argument> arguments{};
  const After* events = nullptr;
};

/// A plan with the kernel object that carries it out.
struct Launcher::Prepared {
  Range asked;
  std::vector<Local> locals;
  std::uint64_t generation;
  Plan plan;
  Variant variant;
  std::vector<Piece> pieces;
  ProgramHandle code;
  std::shared_ptr<KernelObject> object;
};

struct Launcher::KernelState {
  std::map<Variant, std::shared_ptr<KernelObject>> objects;
  std::deque<std::shared_ptr<const Prepared>> recent;
  bool warned = false;
};

/// What goes to the lane. The engine copies it only if the command must be held.
struct Launcher::Dispatch {
  std::shared_ptr<const Prepared> prepared;
  std::vector<Bound> bound;

  void operator()(const Slot& slot) const {
    prepared->object->set(bound);
    prepared->object->enqueue(slot, prepared->asked.dimensions(), prepared->pieces);
  }
};

const BuiltKernel& Launcher::own_kernel(const Kernel& kernel, std::size_t device) const {
  if (&Internals::state(kernel.program()).owner() != programs_.get()) {
    throw ArgumentError(
        fmt::format("{}: it was built by another wavecl::Context. Load it in this one.", subject(kernel.signature())));
  }
  return built_kernel(kernel, device);
}

Launcher::Prepared Launcher::make_prepared(const Call& call, std::string* warning) const {
  const OpenDevice& device = memory_->engine().device(call.device);
  const KernelInfo& info = call.built.info;
  PlanRequest request{device.profile, info, call.range, call.locals};
  Prepared prepared{call.range, {call.locals.begin(), call.locals.end()}, tuned_.generation, {}, {}, {}, {}, {}};
  if (may_choose(request)) request.tuned = tuned_.find(request);
  while (true) {
    prepared.plan = make_plan(request, warning);
    const bool masked = edge_of(request, prepared.plan.group) == Edge::masked;
    Variant& variant = prepared.variant = {call.offsets, masked ? call.range.dimensions() : 0};
    variant.narrow_ids = masked && device.profile.max_global_size <= UINT32_MAX;
    // Its limit is known only for the kernel as written, and a variant may take a few more registers.
    constexpr std::size_t always_fits = 256;
    if (variant != Variant{} && device.quirks.kernel_limit_is_low && prepared.plan.group_size() > always_fits)
      variant.group = prepared.plan.group;
    prepared.pieces = pieces_of(request, prepared.plan);
    // A plan alone needs no code, except to know that its mask compiles.
    if (!masked && !call.events) return prepared;
    prepared.code = Internals::state(call.kernel.program()).code(call.device, info, variant);
    if (prepared.code || !masked) return prepared;
    request.can_mask = false;
  }
}

Plan Launcher::plan(const Kernel& kernel, std::size_t device, const Range& range, std::span<const Local> locals) const {
  const BuiltKernel& built = own_kernel(kernel, device);
  check_locals(built.info, locals);
  return make_prepared({kernel, built, device, range, locals}, nullptr).plan;
}

std::shared_ptr<const Launcher::Prepared> Launcher::prepare(Engine::Lock& lock, const Call& call) const {
  if (!call.built.launch_state) call.built.launch_state = std::make_shared<KernelState>();
  auto& state = *static_cast<KernelState*>(call.built.launch_state.get());
  for (const auto& known : state.recent) {
    if (known->asked == call.range && known->variant.offsets == call.offsets &&
        std::ranges::equal(known->locals, call.locals) && known->generation == tuned_.generation) {
      return known;
    }
  }

  // Tuning and building take long, so other threads go on meanwhile.
  lock.unlock();
  const OpenDevice& device = memory_->engine().device(call.device);
  const PlanRequest request{device.profile, call.built.info, call.range, call.locals};
  if (may_choose(request) && !tuned_.find(request))
    tuned_.untuned_launch(*memory_, call.kernel, call.device, call.range, call.arguments, *call.events);
  std::string warning;
  auto prepared = std::make_shared<Prepared>(make_prepared(call, &warning));
  lock.lock();

  if (!prepared->code) return nullptr;
  if (!warning.empty() && !std::exchange(state.warned, true)) warn(warning);
  std::shared_ptr<KernelObject>& object = state.objects[prepared->variant];
  if (!object) object = std::make_shared<KernelObject>(prepared->code.get(), call.built.info, device.quirks);
  prepared->object = object;
  constexpr std::size_t most_recent = 16;
  if (state.recent.size() == most_recent) state.recent.pop_back();
  return state.recent.emplace_front(std::move(prepared));
}

AnyBuffer Launcher::variables_of(const Kernel& kernel, std::size_t device) const {
  std::shared_ptr<void>& token = Internals::state(kernel.program()).build(device).launch_state;
  if (!token) token = std::make_shared<AnyBuffer>(memory_->create(device, {}, 1));
  return *static_cast<const AnyBuffer*>(token.get());
}

void Launcher::bind_memory(Submission& submission, const Call& call, std::size_t index,
                           std::vector<Bound>& bound) const {
  const OpenDevice& device = memory_->engine().device(call.device);
  const Parameter& parameter = call.built.info.parameters[index];
  const Argument& argument = call.arguments[index];
  const auto bind = [&](const AnyBuffer& buffer) {
    const bool by_offset =
        call.offsets && route_of_view(device, call.built.info, index, buffer, true) == ViewRoute::offset;
    bound[index] = bind_buffer(submission, device.profile, parameter, argument, buffer, by_offset);
    if (call.offsets) bound.push_back(bound_word(by_offset ? Internals::offset(buffer) : 0));
  };
  if (const auto* buffer = std::get_if<AnyBuffer>(&Internals::value(argument))) return bind(*buffer);
  cl_mem handle = std::get<NativeMemory>(Internals::value(argument)).handle;
  const AnyBuffer buffer = memory_->adopt(handle);
  if (kind_of(parameter, argument) != ParameterKind::image) return bind(buffer);
  if (Internals::storage(buffer)->home != call.device) {
    throw ArgumentError("the image belongs to another device. Create it in ctx.on(device).native().");
  }
  use_argument(submission, parameter, argument, buffer);
  bound[index] = bound_foreign(handle);
  submission.keep(std::make_shared<MemoryHandle>(MemoryHandle::share(handle)));
}

Event Launcher::launch(const Kernel& kernel, std::size_t device, const Range& range,
                       std::span<const Argument> arguments, const After& events, LaunchOptions options) const {
  const BuiltKernel& built = own_kernel(kernel, device);
  const KernelInfo& info = built.info;
  const OpenDevice& target = memory_->engine().device(device);
  std::vector<Local> locals;
  Dispatch dispatch;
  auto& [prepared, bound] = dispatch;
  const Recycled recycled(bound);
  const bool has_views = bind_arguments(info, arguments, bound, locals);
  if (volume(range.size()) == 0) return nothing_after(events);

  Call call{kernel, built, device, range, locals, false, arguments, &events};
  std::vector<std::size_t> copied;
  for (std::size_t i = 0; has_views && i < arguments.size(); ++i) {
    if (!is_memory(kind_of(info.parameters[i], arguments[i]))) continue;
    const ViewRoute route = route_of_view(target, info, i, buffer_of(*memory_, arguments[i]), options.by_offset);
    call.offsets = call.offsets || route == ViewRoute::offset;
    if (route == ViewRoute::copy) copied.push_back(i);
  }
  if (!copied.empty()) {
    return launch_on_copies(*memory_, device, info, arguments, copied, events, [&](std::span<const Argument> copies) {
      return launch(kernel, device, range, copies, events, options);
    });
  }

  Submission submission(*memory_, info.name, CommandKind::kernel, device, events);
  prepared = prepare(submission.lock, call);
  if (!prepared) {
    submission.lock.unlock();
    return launch(kernel, device, range, arguments, events, {options.driver_sizes, false});
  }
  if (options.driver_sizes) {
    auto unsized = std::make_shared<Prepared>(*prepared);
    unsized->variant = {call.offsets};
    unsized->pieces = {{range.origin(), range.size(), {0, 0, 0}}};
    unsized->code = Internals::state(kernel.program()).code(device, info, unsized->variant);
    unsized->object = std::make_shared<KernelObject>(unsized->code.get(), info, target.quirks);
    prepared = std::move(unsized);
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ParameterKind kind = kind_of(info.parameters[i], arguments[i]);
    if (kind == ParameterKind::local) {
      const auto& local = std::get<Local>(Internals::value(arguments[i]));
      bound[i] = {Bound::Form::local, std::max(local.bytes(prepared->plan.group), local.type.size)};
    } else if (kind == ParameterKind::sampler) {
      cl_sampler sampler = std::get<NativeSampler>(Internals::value(arguments[i])).handle;
      bound[i] = bound_foreign(sampler);
      submission.keep(std::make_shared<SamplerHandle>(SamplerHandle::share(sampler)));
    } else if (kind != ParameterKind::value) {
      try {
        bind_memory(submission, call, i, bound);
      } catch (const ArgumentError& error) {
        throw ArgumentError(fmt::format("{}: {}", subject(info, i), error.what()));
      }
    }
  }
  for (std::size_t d = 0; d < prepared->variant.masked_dimensions; ++d)
    bound.push_back(bound_word(range.origin()[d] + range.size()[d]));
  if (info.facts.has_state) submission.use(variables_of(kernel, device), device, Access::write);
  return submission.on_device(dispatch);
}

Event Launcher::fill(std::size_t device, const AnyBuffer& target, const void* value, const After& events) const {
  if (target.empty()) return nothing_after(events);
  Storage& storage = *Internals::storage(target);
  if (storage.kind == Storage::Kind::untracked && &storage.memory() == memory_.get()) device = storage.home;
  const Interval bytes = interval_of(target);
  const auto [pattern, defines, count] =
      plan_fill({static_cast<const char*>(value), target.type().size}, bytes, starts_aligned(storage));
  const Kernel kernel = programs_->builtin("wavecl/algorithms/fill.cl", defines, device).kernel("fill");
  const std::size_t group = std::bit_floor(std::min<std::size_t>(kernel.signature().max_group_size, 256));
  constexpr std::size_t most_items = std::size_t{1} << 30;
  const Range range = Range{std::min(count, most_items)}.local(group).padded();
  Submission submission(*memory_, "fill", CommandKind::fill, device, events);
  submission.order.bytes = target.size_bytes();
  auto prepared =
      prepare(submission.lock, {kernel, built_kernel(kernel, device), device, range, {}, false, {}, &events});
  cl_mem memory = submission.use_on_device(target, Access::write);
  return submission.on_device(
      Dispatch{std::move(prepared),
               {bound_word(std::bit_cast<std::uint64_t>(memory), storage.at(device).block.memory.serial),
                bound_word(bytes.begin),
                bound_word(bytes.end),
                {Bound::Form::bytes, pattern.size(), 0, 0, std::make_shared<const std::string>(pattern)}}});
}

}  // namespace wavecl::detail
