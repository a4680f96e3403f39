#include "launch/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "launch/views.hpp"
#include "support/internals.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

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

const Block& use_argument(Submission& submission, const Parameter& parameter, const Argument& argument,
                          const AnyBuffer& buffer) {
  const AnyBuffer* part = Internals::part(argument);
  return submission.use(part ? *part : buffer, Internals::access(argument).value_or(parameter.access));
}

/// With `by_offset`, the argument is the whole buffer.
Bound bind_buffer(Submission& submission, const Profile& profile, const Parameter& parameter, const Argument& argument,
                  const AnyBuffer& buffer, bool by_offset) {
  if (buffer.size_bytes() == 0) return bound_word(0);
  const bool constant = parameter.kind == ParameterKind::constant;
  if (constant && buffer.size_bytes() > profile.constant_bytes) refuse_constant(profile, buffer.size_bytes());
  const Block& block = use_argument(submission, parameter, argument, buffer);
  const auto address = std::bit_cast<std::uintptr_t>(block.svm.get()) + Internals::offset(buffer);
  if (parameter.type.width > 1) check_alignment(address, parameter.type);
  if (block.svm && !constant) return {Bound::Form::svm, sizeof address, address, block.memory.serial};
  const bool is_whole =
      (by_offset || Internals::offset(buffer) == 0) && !(constant && block.capacity > profile.constant_bytes);
  const DeviceMemory& memory = is_whole ? block.memory : submission.exact_buffer(buffer);
  return bound_word(std::bit_cast<std::uint64_t>(memory.handle.get()), memory.serial);
}

/// `touched` is the view with its halo.
Region region_of(std::size_t parameter, const AnyBuffer& buffer, Interval touched, std::size_t device,
                 const Bound& bound) {
  Storage& storage = *Internals::storage(buffer);
  const Block& block = storage.on_device(device);
  // Otherwise it is a sub-buffer of just the view's bytes.
  const bool is_whole = bound.serial == block.memory.serial;
  const Interval view = is_whole ? touched : interval_of(buffer);
  Region region{parameter, &storage, view.begin, view.end};
  if (is_whole) {
    region.whole_bytes = storage.bytes;
    region.start = view.begin;
  }
  if (storage.kind == Storage::Kind::owned) return region;
  // Nothing says which part of a `DevicePtr`'s allocation a kernel uses, nor forbids going back from its start.
  if (storage.kind == Storage::Kind::untracked) {
    region.begin = region.start = 0;
    region.end = storage.bytes;
  }
  const auto address = storage.kind == Storage::Kind::adopted
                           ? storage.address()
                           : std::bit_cast<std::uintptr_t>((block.svm ? block.svm : block.host).get());
  if (address != 0) region.owner = nullptr;
  region.begin += address;
  region.end += address;
  return region;
}

/// The positions of the arguments that are views, and would reach the kernel by this route.
std::vector<std::size_t> views_by(ViewRoute route, Memory& memory, const LaunchCall& call, bool by_offset) {
  const KernelInfo& info = call.built.info;
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (!is_memory(kind_of(info.parameters[i], call.arguments[i]))) continue;
    const AnyBuffer view = buffer_of(memory, call.arguments[i]);
    if (route_of_view(memory.engine().device(call.device), info, i, view, by_offset) == route) found.push_back(i);
  }
  return found;
}

}  // namespace

const AnyBuffer& Launcher::variables_of(const Kernel& kernel, std::size_t device) const {
  return Internals::state(kernel.program()).build(device).launch_state.get([&] {
    return std::make_shared<AnyBuffer>(memory_->create(device, {}, 1));
  });
}

void Launcher::bind_memory(Submission& submission, const LaunchCall& call, std::size_t index,
                           Dispatch& dispatch) const {
  BoundList& bound = dispatch.bound;
  const OpenDevice& device = memory_->engine().device(call.device);
  const Parameter& parameter = call.built.info.parameters[index];
  const Argument& argument = call.arguments[index];
  const auto bind = [&](const AnyBuffer& buffer) {
    const bool by_offset =
        call.offsets && route_of_view(device, call.built.info, index, buffer, true) == ViewRoute::offset;
    const std::optional<ReachCheck>& reach = dispatch.prepared->reach;
    const Interval view = interval_of(buffer);
    const Interval read = reach ? reach->check(index, buffer, {bound.begin(), call.arguments.size()}) : view;
    const bool has_halo = read.end - read.begin != buffer.size_bytes() && !Internals::part(argument);
    bound[index] = bind_buffer(submission, device.profile, parameter, argument, buffer, by_offset);
    if (has_halo) {
      for (const Interval side : {Interval{read.begin, view.begin}, Interval{view.end, read.end}}) {
        if (side.begin != side.end) submission.use(Internals::beside(buffer, side.begin, side.end), Access::read);
      }
    }
    if (call.offsets) bound.push_back(bound_word(by_offset ? Internals::offset(buffer) : 0));
    if (dispatch.prepared->selector && !buffer.empty())
      dispatch.regions.push_back(region_of(index, buffer, has_halo ? read : view, call.device, bound[index]));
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

Event Launcher::submit(const LaunchCall& call, Dispatch& dispatch, const LaunchOptions& options) const {
  const KernelInfo& info = call.built.info;
  const PreparedLaunch& prepared = *dispatch.prepared;
  Submission submission(*memory_, info.name, CommandKind::kernel, call.device, *call.events);
  options.own.apply(submission, dispatch);
  bool has_unchecked = false;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Argument& argument = call.arguments[i];
    const ParameterKind kind = kind_of(info.parameters[i], argument);
    // Only the driver can tell whether these are right.
    has_unchecked = has_unchecked || kind == ParameterKind::image || kind == ParameterKind::sampler ||
                    kind != info.parameters[i].kind ||
                    (kind == ParameterKind::value && info.parameters[i].type.scalar == Scalar::untyped);
    if (kind == ParameterKind::local) {
      const auto& local = std::get<Local>(Internals::value(argument));
      dispatch.bound[i] = {Bound::Form::local, std::max(local.bytes(prepared.plan.group), local.type.size)};
    } else if (kind == ParameterKind::sampler) {
      cl_sampler sampler = std::get<NativeSampler>(Internals::value(argument)).handle;
      dispatch.bound[i] = bound_foreign(sampler);
      submission.keep(std::make_shared<SamplerHandle>(SamplerHandle::share(sampler)));
    } else if (kind != ParameterKind::value) {
      try {
        bind_memory(submission, call, i, dispatch);
      } catch (const ArgumentError& error) {
        throw ArgumentError(fmt::format("{}: {}", subject(info, i), error.what()));
      }
    }
  }
  if (call.count) {
    const Block& block = submission.use(*call.count, Access::read);
    dispatch.bound.push_back(bound_word(std::bit_cast<std::uint64_t>(block.memory.handle.get()), block.memory.serial));
    dispatch.bound.push_back(bound_word(Internals::offset(*call.count) / sizeof(std::uint64_t)));
  }
  submission.request.routine = prepared.has_run.load(std::memory_order_relaxed) && !has_unchecked;
  if (prepared.selector) prepared.selector->prepare(dispatch.passed());
  if (info.facts.has_state) submission.use(variables_of(call.kernel, call.device), Access::write);
  return submission.on_device(dispatch);
}

Event Launcher::launch(const Kernel& kernel, std::size_t device, const Range& range,
                       std::span<const Argument> arguments, const After& events, const LaunchOptions& options) const {
  const BuiltKernel& built = built_here(kernel, device);
  const KernelInfo& info = built.info;
  const OpenDevice& target = memory_->engine().device(device);
  std::vector<Local> locals;
  Dispatch dispatch;
  bool has_views = bind_arguments(info, arguments, dispatch.bound, locals);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (const StructLayout* layout = Internals::layout(arguments[i])) KernelState::of(built).structs.check(i, *layout);
  }
  if (volume(range.size()) == 0) return nothing_after(events);
  if (target.quirks.ends_loops && info.facts.has_loops) refuse_loop(subject(info), target.profile);
  memory_->engine().enter();

  const std::optional<Range> bare = range.is_counted() ? std::optional(Internals::without_count(range)) : std::nullopt;
  LaunchCall call{kernel, built, device, bare ? *bare : range, locals, false, arguments, &events};
  std::optional<AnyBuffer> count;
  if (bare) call.count = &count.emplace(steady_count(call, Internals::count(range)));
  ViewCopies copies(*memory_, device, info, events);
  // WaveCL's own kernels get views by their offsets, and those paths are to be checked as they run on a card.
  if (target.quirks.simulator && !Internals::state(kernel.program()).is_own()) {
    call.arguments = copies.make_exact(call.arguments);
    has_views = true;
  }

  call.offsets = has_views && options.by_offset && !views_by(ViewRoute::offset, *memory_, call, true).empty();
  dispatch.prepared = prepare(call, dispatch.owner);
  if (!dispatch.prepared) {
    call.offsets = false;
    dispatch.prepared = prepare(call, dispatch.owner);
  }
  if (options.driver_sizes) dispatch.prepared = (dispatch.owner = without_group(call, dispatch.prepared->plan)).get();
  if (has_views)
    call.arguments = copies.make_aligned(call.arguments, views_by(ViewRoute::copy, *memory_, call, call.offsets));
  return copies.copy_back(submit(call, dispatch, options));
}

}  // namespace wavecl::detail
