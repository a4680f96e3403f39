// The launcher's plans and their code. launcher.cpp has the launch itself.

#include <fmt/core.h>

#include "launch/launcher.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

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

const BuiltKernel& Launcher::built_here(const Kernel& kernel, std::size_t device) const {
  if (&Internals::state(kernel.program()).owner() != programs_.get()) {
    throw ArgumentError(
        fmt::format("{}: it was built by another wavecl::Context. Load it in this one.", subject(kernel.signature())));
  }
  return built_kernel(kernel, device);
}

std::shared_ptr<PreparedLaunch> Launcher::make_prepared(const LaunchCall& call, std::string* warning) const {
  const OpenDevice& device = memory_->engine().device(call.device);
  const KernelInfo& info = call.built.info;
  PlanRequest request{device.profile, info, call.range, call.locals};
  auto made = std::make_shared<PreparedLaunch>();
  PreparedLaunch& prepared = *made;
  prepared.asked = call.range;
  prepared.locals.assign(call.locals.begin(), call.locals.end());
  prepared.generation = tuned_.generation;
  if (call.range.is_counted()) {
    plan_counted(call, prepared);
    return made;
  }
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

std::shared_ptr<PreparedLaunch> Launcher::forecast(const Kernel& kernel, std::size_t device, const Range& range,
                                                   std::span<const Local> locals) const {
  const BuiltKernel& built = built_here(kernel, device);
  check_locals(built.info, locals);
  auto made = make_prepared({kernel, built, device, range, locals}, nullptr);
  if (range.is_counted()) return made;
  const PlanRequest request{memory_->engine().device(device).profile, built.info, range, locals};
  made->plan.tuning = tuned_.explain(request, made->plan.tuned);
  const PlainLaunch plain{Internals::state(kernel.program()), built, request, device, made->plan, made->variant};
  if (const std::optional<Variant> adapted = adapting_.explain(plain, made->plan)) made->variant = *adapted;
  return made;
}

Plan Launcher::plan(const Kernel& kernel, std::size_t device, const Range& range, std::span<const Local> locals) const {
  Plan plan = std::move(forecast(kernel, device, range, locals)->plan);
  if (plan.adapted) plan.reason += "; " + plan.adaptation;
  return plan;
}

std::string Launcher::source(const Kernel& kernel, std::size_t device, const Range& range,
                             std::span<const Local> locals) const {
  const Variant variant = forecast(kernel, device, range, locals)->variant;
  const ProgramState& program = Internals::state(kernel.program());
  return program.builder(device).source_of(program.build(device).description, built_kernel(kernel, device).info,
                                           variant);
}

const PreparedLaunch* Launcher::prepare(const LaunchCall& call, std::shared_ptr<const PreparedLaunch>& owner) const {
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

std::shared_ptr<const PreparedLaunch> Launcher::prepare_anew(const LaunchCall& call, KernelState& state) const {
  const OpenDevice& device = memory_->engine().device(call.device);
  const PlanRequest request{device.profile, call.built.info, call.range, call.locals};
  if (!call.count && may_choose(request) && !tuned_.find(request)) {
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
  if (!call.count) prepared->selector = adapting_.selector(plain, prepared->route);
  if (!call.count && !prepared->selector && memory_->engine().recording()) adapting_.explain(plain, prepared->plan);
  if (const std::size_t count = state.lasting_count; count < KernelState::most_plans) {
    state.lasting[count] = prepared;
    state.lasting_count = count + 1;
    return prepared;
  }
  if (state.recent.size() == KernelState::most_plans) state.recent.pop_back();
  return state.recent.emplace_front(prepared);
}

std::shared_ptr<const PreparedLaunch> Launcher::without_group(const LaunchCall& call, const Plan& plan) const {
  const auto unsized = std::make_shared<PreparedLaunch>();
  unsized->plan = plan;
  unsized->variant = {{call.offsets}};
  const KernelInfo& info = call.built.info;
  const ProgramHandle program = Internals::state(call.kernel.program()).code(call.device, info, unsized->variant);
  unsized->route = {std::make_shared<const Code>(program, info, memory_->engine().device(call.device).quirks),
                    call.range.dimensions(),
                    {{call.range.origin(), call.range.size(), {0, 0, 0}}},
                    {}};
  return unsized;
}

}  // namespace wavecl::detail
