#include "launch/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <forward_list>

#include "launch/fill.hpp"
#include "launch/queue_scratch.hpp"
#include "launch/reach_check.hpp"
#include "launch/struct_check.hpp"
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
  const auto address =
      std::bit_cast<std::uintptr_t>((block.svm ? block.svm : block.host).get()) + Internals::offset(buffer);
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

/// A padded range has more than were asked for.
Size3 running_items(const Range& range, const Plan& plan, const Route& route) {
  Size3 size = range.size();
  if (plan.guarded) return size;
  for (const Piece& piece : route.pieces) {
    for (std::size_t d = 0; d < 3; ++d)
      size[d] = std::max(size[d], piece.origin[d] + piece.size[d] - range.origin()[d]);
  }
  return size;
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

/// A plan with the code that carries it out.
struct Launcher::Prepared : std::enable_shared_from_this<Prepared> {
  Range asked{0};
  std::vector<Local> locals;
  std::uint64_t generation = 0;
  Plan plan;
  Variant variant;
  ProgramHandle program;
  Route route;
  std::shared_ptr<VariantSelector> selector;
  std::optional<ReachCheck> reach;
  mutable std::atomic<bool> has_run{false};

  bool serves(const Call& call, std::uint64_t current) const {
    return asked == call.range && variant.offsets.are_passed == call.offsets && generation == current &&
           std::ranges::equal(locals, call.locals);
  }
};

struct Launcher::KernelState {
  static constexpr std::size_t most_plans = 16;

  /// The first plans last as long as the kernel, so a loop finds its own with no lock and no counting of references.
  std::array<std::shared_ptr<const Prepared>, most_plans> lasting;
  std::atomic<std::size_t> lasting_count{0};
  std::mutex mutex;
  std::deque<std::shared_ptr<const Prepared>> recent;
  std::map<Variant, std::shared_ptr<const Code>> codes;
  std::atomic<bool> warned{false};
  StructCheck structs;
  std::shared_ptr<const Addresses> addresses;

  explicit KernelState(const KernelInfo& kernel) : structs(kernel) {}
  static KernelState& of(const BuiltKernel& kernel) {
    return kernel.launch_state.get([&] { return std::make_shared<KernelState>(kernel.info); });
  }
};

/// What goes to the queue.
class Launcher::Dispatch : public DeviceWork {
 public:
  void enqueue(const Slot& slot) const override {
    if (slot.note) *slot.note = prepared->plan.adaptation;
    if (queue_scratch) QueueScratch::bind(slot, bound[*queue_scratch], bound[*queue_scratch + 1]);
    prepared->selector ? prepared->selector->enqueue(slot, passed()) : prepared->route.enqueue(slot, passed().values);
    if (!prepared->has_run.load(std::memory_order_relaxed)) prepared->has_run = true;
  }
  Pace pace() const override { return prepared->selector ? prepared->selector->pace() : Pace{}; }
  Passed passed() const { return {{bound.begin(), bound.size()}, {regions.begin(), regions.size()}}; }

  std::unique_ptr<DeviceWork> detach() override {
    auto copy = std::make_unique<Dispatch>();
    copy->prepared = prepared;
    copy->queue_scratch = queue_scratch;
    copy->owner = prepared->shared_from_this();
    for (Bound value : bound) {
      if (value.form == Bound::Form::bytes)
        value.word = std::bit_cast<std::uint64_t>(
            copy->bytes_.emplace_front(std::bit_cast<const char*>(value.word), value.size).data());
      copy->bound.push_back(value);
    }
    for (const Region& region : regions) copy->regions.push_back(region);
    return copy;
  }

  const Prepared* prepared = nullptr;
  std::shared_ptr<const Prepared> owner;
  BoundList bound;
  ShortList<Region, 8> regions;
  std::optional<std::size_t> queue_scratch;

 private:
  std::forward_list<std::string> bytes_;
};

const BuiltKernel& Launcher::own_kernel(const Kernel& kernel, std::size_t device) const {
  if (&Internals::state(kernel.program()).owner() != programs_.get()) {
    throw ArgumentError(
        fmt::format("{}: it was built by another wavecl::Context. Load it in this one.", subject(kernel.signature())));
  }
  return built_kernel(kernel, device);
}

std::shared_ptr<Launcher::Prepared> Launcher::make_prepared(const Call& call, std::string* warning) const {
  const OpenDevice& device = memory_->engine().device(call.device);
  const KernelInfo& info = call.built.info;
  PlanRequest request{device.profile, info, call.range, call.locals};
  auto made = std::make_shared<Prepared>();
  Prepared& prepared = *made;
  prepared.asked = call.range;
  prepared.locals.assign(call.locals.begin(), call.locals.end());
  prepared.generation = tuned_.generation;
  if (may_choose(request)) request.tuned = tuned_.find(request);
  while (true) {
    prepared.plan = make_plan(request, warning);
    const bool masked = edge_of(request, prepared.plan.group) == Edge::masked;
    Variant& variant = prepared.variant = {{call.offsets}, {masked ? call.range.dimensions() : 0}};
    variant.narrow_ids.are_known = masked && device.profile.max_global_size <= UINT32_MAX;
    if (needs_stated_group(variant, prepared.plan.group, device.quirks)) variant.group.size = prepared.plan.group;
    prepared.route = {nullptr, call.range.dimensions(), pieces_of(request, prepared.plan),
                      ends_of(call.range, variant.mask.dimensions)};
    // A plan alone needs no code, except to know that its mask compiles.
    if (!masked && !call.events) return made;
    prepared.program = Internals::state(call.kernel.program()).code(call.device, info, variant);
    if (prepared.program || !masked) return made;
    request.can_mask = false;
  }
}

Plan Launcher::plan(const Kernel& kernel, std::size_t device, const Range& range, std::span<const Local> locals) const {
  const BuiltKernel& built = own_kernel(kernel, device);
  check_locals(built.info, locals);
  const auto made = make_prepared({kernel, built, device, range, locals}, nullptr);
  Prepared& prepared = *made;
  const PlanRequest request{memory_->engine().device(device).profile, built.info, range, locals};
  adapting_.explain({Internals::state(kernel.program()), built, request, device, prepared.plan, prepared.variant},
                    prepared.plan);
  if (prepared.plan.adapted) prepared.plan.reason += "; " + prepared.plan.adaptation;
  return std::move(prepared.plan);
}

std::string Launcher::source(const Kernel& kernel, std::size_t device, const Range& range,
                             std::span<const Local> locals) const {
  const BuiltKernel& built = own_kernel(kernel, device);
  const ProgramState& program = Internals::state(kernel.program());
  const auto prepared = make_prepared({kernel, built, device, range, locals}, nullptr);
  const PlanRequest request{memory_->engine().device(device).profile, built.info, range, locals};
  const std::optional<Variant> adapted =
      adapting_.explain({program, built, request, device, prepared->plan, prepared->variant}, prepared->plan);
  return program.builder(device).source_of(program.build(device).description, built.info,
                                           adapted.value_or(prepared->variant));
}

const Launcher::Prepared* Launcher::prepare(const Call& call, std::shared_ptr<const Prepared>& owner) const {
  KernelState& state = KernelState::of(call.built);
  const std::uint64_t generation = tuned_.generation;
  for (std::size_t i = state.lasting_count.load(std::memory_order_acquire); i-- > 0;) {
    if (state.lasting[i]->serves(call, generation)) return state.lasting[i].get();
  }
  {
    const std::lock_guard lock(state.mutex);
    for (const auto& known : state.recent) {
      if (known->serves(call, generation)) return (owner = known).get();
    }
  }
  return (owner = prepare_anew(call, state)).get();
}

std::shared_ptr<const Launcher::Prepared> Launcher::prepare_anew(const Call& call, KernelState& state) const {
  const OpenDevice& device = memory_->engine().device(call.device);
  const PlanRequest request{device.profile, call.built.info, call.range, call.locals};
  if (may_choose(request) && !tuned_.find(request)) {
    refuse_guess_that_shows(request);
    tuned_.untuned_launch(*memory_, call.kernel, call.device, call.range, call.arguments, *call.events);
  }
  std::string warning;
  const auto prepared = make_prepared(call, &warning);
  if (!prepared->program) return nullptr;
  if (!warning.empty() && !state.warned.exchange(true)) warn(warning);

  const std::lock_guard lock(state.mutex);
  std::shared_ptr<const Code>& code = state.codes[prepared->variant];
  if (!code) {
    code = std::make_shared<const Code>(prepared->program, call.built.info, device.quirks);
    drain_before_exit();
  }
  prepared->route.code = code;
  // A simulator reports more of an overrun than a refusal could, and WaveCL's own kernels are tested on one.
  const std::string& addresses = call.built.info.facts.addresses;
  if (!addresses.empty() && !device.quirks.simulator && !Internals::state(call.kernel.program()).is_own()) {
    if (!state.addresses) state.addresses = std::make_shared<const Addresses>(decode_addresses(addresses));
    prepared->reach.emplace(call.built.info.parameters.size(), state.addresses, call.range.origin(),
                            running_items(call.range, prepared->plan, prepared->route), prepared->plan.group);
  }
  const PlainLaunch plain{
      Internals::state(call.kernel.program()), call.built, request, call.device, prepared->plan, prepared->variant};
  prepared->selector = adapting_.selector(plain, prepared->route);
  if (!prepared->selector && memory_->engine().recording()) adapting_.explain(plain, prepared->plan);
  if (const std::size_t count = state.lasting_count; count < KernelState::most_plans) {
    state.lasting[count] = prepared;
    state.lasting_count = count + 1;
    return prepared;
  }
  if (state.recent.size() == KernelState::most_plans) state.recent.pop_back();
  return state.recent.emplace_front(prepared);
}

const AnyBuffer& Launcher::variables_of(const Kernel& kernel, std::size_t device) const {
  return Internals::state(kernel.program()).build(device).launch_state.get([&] {
    return std::make_shared<AnyBuffer>(memory_->create(device, {}, 1));
  });
}

void Launcher::bind_memory(Submission& submission, const Call& call, std::size_t index, Dispatch& dispatch) const {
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

Event Launcher::launch(const Kernel& kernel, std::size_t device, const Range& range,
                       std::span<const Argument> arguments, const After& events, LaunchOptions options) const {
  const BuiltKernel& built = own_kernel(kernel, device);
  const KernelInfo& info = built.info;
  const OpenDevice& target = memory_->engine().device(device);
  std::vector<Local> locals;
  Dispatch dispatch;
  BoundList& bound = dispatch.bound;
  const bool has_views = bind_arguments(info, arguments, bound, locals);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (const StructLayout* layout = Internals::layout(arguments[i])) KernelState::of(built).structs.check(i, *layout);
  }
  if (volume(range.size()) == 0) return nothing_after(events);
  if (target.quirks.ends_loops && info.facts.has_loops) refuse_loop(subject(info), target.profile);

  const auto launch_with = [&](std::span<const Argument> copies) {
    return launch(kernel, device, range, copies, events, options);
  };
  // WaveCL's own kernels get views by their offsets, and those paths are to be checked as they run on a card.
  if (target.quirks.simulator && !Internals::state(kernel.program()).is_own()) {
    if (const auto done = launch_on_exact_copies(*memory_, device, info, arguments, events, launch_with)) return *done;
  }

  Call call{kernel, built, device, range, locals, false, arguments, &events};
  std::vector<std::size_t> copied;
  for (std::size_t i = 0; has_views && i < arguments.size(); ++i) {
    if (!is_memory(kind_of(info.parameters[i], arguments[i]))) continue;
    const ViewRoute route = route_of_view(target, info, i, buffer_of(*memory_, arguments[i]), options.by_offset);
    call.offsets = call.offsets || route == ViewRoute::offset;
    if (route == ViewRoute::copy) copied.push_back(i);
  }
  if (!copied.empty()) return launch_on_copies(*memory_, device, info, arguments, copied, events, launch_with);

  Submission submission(*memory_, info.name, CommandKind::kernel, device, events);
  const Prepared*& prepared = dispatch.prepared = prepare(call, dispatch.owner);
  if (!prepared) {
    options.by_offset = false;
    return launch(kernel, device, range, arguments, events, options);
  }
  submission.request.brief = options.brief;
  submission.request.gate = options.gate;
  dispatch.queue_scratch = options.queue_scratch;
  if (options.driver_sizes) {
    const auto unsized = std::make_shared<Prepared>();
    unsized->plan = prepared->plan;
    unsized->variant = {{call.offsets}};
    unsized->route = {std::make_shared<const Code>(
                          Internals::state(kernel.program()).code(device, info, unsized->variant), info, target.quirks),
                      range.dimensions(),
                      {{range.origin(), range.size(), {0, 0, 0}}},
                      {}};
    prepared = (dispatch.owner = unsized).get();
  }
  bool has_unchecked = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ParameterKind kind = kind_of(info.parameters[i], arguments[i]);
    // Only the driver can tell whether these are right.
    has_unchecked = has_unchecked || kind == ParameterKind::image || kind == ParameterKind::sampler ||
                    kind != info.parameters[i].kind ||
                    (kind == ParameterKind::value && info.parameters[i].type.scalar == Scalar::untyped);
    if (kind == ParameterKind::local) {
      const auto& local = std::get<Local>(Internals::value(arguments[i]));
      bound[i] = {Bound::Form::local, std::max(local.bytes(prepared->plan.group), local.type.size)};
    } else if (kind == ParameterKind::sampler) {
      cl_sampler sampler = std::get<NativeSampler>(Internals::value(arguments[i])).handle;
      bound[i] = bound_foreign(sampler);
      submission.keep(std::make_shared<SamplerHandle>(SamplerHandle::share(sampler)));
    } else if (kind != ParameterKind::value) {
      try {
        bind_memory(submission, call, i, dispatch);
      } catch (const ArgumentError& error) {
        throw ArgumentError(fmt::format("{}: {}", subject(info, i), error.what()));
      }
    }
  }
  submission.request.routine = prepared->has_run.load(std::memory_order_relaxed) && !has_unchecked;
  if (prepared->selector) prepared->selector->prepare(dispatch.passed());
  if (info.facts.has_state) submission.use(variables_of(kernel, device), Access::write);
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
  submission.request.bytes = target.size_bytes();
  Dispatch dispatch;
  dispatch.prepared =
      prepare({kernel, built_kernel(kernel, device), device, range, {}, false, {}, &events}, dispatch.owner);
  const DeviceMemory& memory = submission.use(target, Access::write).memory;
  dispatch.bound.push_back(bound_word(std::bit_cast<std::uint64_t>(memory.handle.get()), memory.serial));
  dispatch.bound.push_back(bound_word(bytes.begin));
  dispatch.bound.push_back(bound_word(bytes.end));
  dispatch.bound.push_back({Bound::Form::bytes, pattern.size(), std::bit_cast<std::uint64_t>(pattern.data())});
  return submission.on_device(dispatch);
}

}  // namespace wavecl::detail
