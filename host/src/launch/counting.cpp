// Launches whose number of work-items is on the device.

#include <fmt/core.h>

#include "launch/launcher.hpp"
#include "memory/transfers.hpp"
#include "support/internals.hpp"

namespace wavecl::detail {
namespace {

void check_countable(const LaunchCall& call) {
  const KernelInfo& kernel = call.built.info;
  const auto refuse = [&](std::string_view cause) {
    throw ArgumentError(fmt::format("{}: {}", subject(kernel), cause));
  };
  if (call.range.origin() != Size3{0, 0, 0})
    refuse("a counted range starts at 0, and an offset was given. Add that in the kernel.");
  if (kernel.kernel_class == KernelClass::free && kernel.has_variants()) return;
  const std::string cause = !kernel.facts.unproven.empty() ? "WaveCL cannot follow " + kernel.facts.unproven
                            : kernel.facts.has_state       ? "it has variables that last"
                                                           : fmt::format("it is {}", to_string(kernel.kernel_class));
  refuse(
      fmt::format("a counted range needs a free kernel, and {}. Launch the capacity, pass the count as a buffer, and "
                  "test it in the kernel.",
                  cause));
}

}  // namespace

void Launcher::plan_counted(const LaunchCall& call, PreparedLaunch& prepared) const {
  check_countable(call);
  const OpenDevice& device = memory_->engine().device(call.device);
  const KernelInfo& info = call.built.info;
  using Form = CountedIds::Form;
  const Form form = !info.facts.can_loop                     ? Form::masked
                    : device.profile.kind == DeviceKind::cpu ? Form::in_runs
                                                             : Form::in_turns;
  const Range whole = call.range.padded();
  Plan& plan = prepared.plan = make_plan({device.profile, info, whole, call.locals});
  plan.range = call.range;
  plan.guarded = true;
  plan.adaptation = "as written: its range is counted";
  plan.tuning = "none: its range is counted";
  if (form == Form::in_runs) {
    plan.group = {1, 1, 1};
    plan.groups[0] = std::min(divide_up(whole.size()[0], 64), 8 * device.profile.compute_units);
    plan.reason = "counted: each work-item loops over a run of ids";
  } else if (form == Form::in_turns) {
    plan.groups[0] = std::min(plan.groups[0], groups_taking_turns(device.profile, plan.group[0]));
    plan.reason += "; counted: the groups take turns over the ids";
  } else {
    plan.reason += "; counted: the whole capacity is launched, since the kernel's body cannot be put in a loop";
  }
  Variant& variant = prepared.variant = {.offsets = {call.offsets}, .counted = CountedIds::of(form)};
  if (needs_stated_group(variant, plan.group, device.quirks)) variant.group.size = plan.group;
  prepared.route = {nullptr, 1, {{{0, 0, 0}, {plan.groups[0] * plan.group[0], 1, 1}, plan.group}}, ends_of(whole, 1)};
  if (!call.events) return;
  prepared.program = Internals::state(call.kernel.program()).code(call.device, info, variant);
  if (prepared.program || call.offsets) return;
  throw BuildError(
      fmt::format("{}: {} could not build it for a counted range. Launch the capacity, pass the count as a buffer, and "
                  "test it in the kernel.",
                  subject(info), device.profile.name));
}

AnyBuffer Launcher::steady_count(const LaunchCall& call, const AnyBuffer& count) const {
  if (&Internals::storage(count)->memory() != memory_.get()) {
    throw ArgumentError(
        fmt::format("{}: the range's count belongs to another wavecl::Context. Pass that context, or copy the data.",
                    subject(call.built.info)));
  }
  bool needs_copy = Internals::offset(count) % sizeof(std::uint64_t) != 0;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Parameter& parameter = call.built.info.parameters[i];
    const Argument& argument = call.arguments[i];
    needs_copy = needs_copy || (is_memory(kind_of(parameter, argument)) &&
                                Internals::access(argument).value_or(parameter.access) != Access::read &&
                                buffer_of(*memory_, argument).overlaps(count));
  }
  if (!needs_copy) return count;
  AnyBuffer copy = memory_->create_scratch(call.device, count.type(), 1);
  copy_buffer(*memory_, call.device, copy, count, *call.events);
  return copy;
}

}  // namespace wavecl::detail
