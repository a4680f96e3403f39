#include "launch/own_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/types.hpp"

namespace wavecl::detail {

OwnKernel::OwnKernel(const Launcher& launcher, Kernel kernel, std::size_t device)
    : launcher_(&launcher), kernel_(std::move(kernel)), info_(&built_kernel(kernel_, device).info), device_(device) {
  const After none;
  const Range one_group = Range::groups(1);
  std::shared_ptr<const PreparedLaunch> owner;
  const LaunchCall call{kernel_, built_kernel(kernel_, device), device, one_group, {}, false, {}, &none};
  prepared_ = launcher.prepare(call, owner)->shared_from_this();
  for (const Parameter& parameter : info_->parameters) {
    const Type& type = parameter.type;
    slots_.push_back(
        {is_memory(parameter.kind), type.size, type.is_integer() && type.is_number() ? greatest_of(type) : 0});
  }
  const Profile& profile = launcher.memory_->engine().device(device).profile;
  // A caller's code may have variables in global memory, over which launches take turns.
  if (!info_->facts.has_state)
    most_groups_ = std::min(profile.max_groups[0], (profile.max_global_size - 1) / prepared_->plan.group[0]);
}

void OwnKernel::refuse_arguments() const {
  throw BuildError(fmt::format(
      "WaveCL's kernel '{}' has other parameters than the library expects. Remove its file from WAVECL_KERNEL_PATH.",
      info_->name));
}

Event OwnKernel::submit(OwnLaunch& launch, std::size_t groups, const After& events, const OwnOptions& options) const {
  if (launch.size() != slots_.size()) refuse_arguments();
  const auto is_plain = [&](const OwnLaunch::MemoryArgument& memory) {
    // Only the memory that WaveCL has allocated is sure to be aligned for vectors.
    return memory.passed.begin == 0 && (memory.touched.storage->kind == Storage::Kind::owned ||
                                        (memory.touched.storage->kind != Storage::Kind::untracked &&
                                         info_->parameters[memory.slot].type.width == 1));
  };
  if (groups == 0 || groups > most_groups_ || !std::ranges::all_of(launch.memory_, is_plain))
    return submit_as_callers(launch, groups, events, options);

  Dispatch& dispatch = launch.dispatch_;
  dispatch.prepared = prepared_.get();
  dispatch.groups = groups;
  Submission submission(*launcher_->memory_, info_->name, CommandKind::kernel, device_, events);
  options.apply(submission, dispatch);
  for (const auto& [slot, touched, passed, access] : launch.memory_) {
    const DeviceMemory& memory = submission.use(*touched.storage, touched.bytes, access).memory;
    dispatch.bound[slot] = bound_word(std::bit_cast<std::uint64_t>(memory.handle.get()), memory.serial);
  }
  submission.request.routine = prepared_->has_run.load(std::memory_order_relaxed);
  return submission.on_device(dispatch);
}

Event OwnKernel::submit_as_callers(const OwnLaunch& launch, std::size_t groups, const After& events,
                                   const OwnOptions& options) const {
  std::vector<Argument> arguments;
  for (const Bound& bound : launch.dispatch_.bound) {
    const char* bytes = bound.form == Bound::Form::bytes ? std::bit_cast<const char*>(bound.word)
                                                         : reinterpret_cast<const char*>(&bound.word);
    const Argument::Bytes value{info_->parameters[arguments.size()].type, {bytes, bound.size}};
    arguments.push_back(slots_[arguments.size()].is_memory ? Argument(nullptr) : Argument(value));
  }
  for (const auto& [slot, touched, passed, access] : launch.memory_) {
    ViewRef whole = touched;
    whole.bytes = passed;
    arguments[slot] = Internals::argument(whole.buffer(), access, touched.buffer());
  }
  return launcher_->launch(kernel_, device_, Range::groups(groups), arguments, events, {.own = options});
}

}  // namespace wavecl::detail
