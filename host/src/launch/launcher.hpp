#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>

#include "launch/binding.hpp"
#include "launch/planner.hpp"
#include "memory/submission.hpp"
#include "program/program.hpp"

namespace wavecl::detail {

/// Where launches find tuned group sizes. It is asked only when a kernel meets a range that it has no plan for.
class TunedSizes {
 public:
  virtual ~TunedSizes() = default;
  /// The stored size for a launch whose size is WaveCL's to choose.
  virtual std::optional<Size3> find(const PlanRequest& request) = 0;
  /// Told of such a launch that has no stored size, before it is planned. It may tune the kernel now.
  virtual void untuned_launch(Memory& memory, const Kernel& kernel, std::size_t device, const Range& range,
                              std::span<const Argument> arguments, const After& events) = 0;

  /// Changes when results do, which makes earlier plans stale.
  std::atomic<std::uint64_t> generation{0};
};

/// Checks, plans and submits launches. Any thread may use it.
class Launcher {
 public:
  Launcher(std::shared_ptr<Programs> programs, std::shared_ptr<Memory> memory, TunedSizes& tuned)
      : programs_(std::move(programs)), memory_(std::move(memory)), tuned_(tuned) {}

  Plan plan(const Kernel& kernel, std::size_t device, const Range& range, std::span<const Local> locals) const;
  /// `driver_sizes` leaves the group size to the driver, for the tuner to compare with.
  Event launch(const Kernel& kernel, std::size_t device, const Range& range, std::span<const Argument> arguments,
               const After& events, bool driver_sizes = false) const;
  /// With a kernel, since NVIDIA's own fill has hung on large buffers.
  Event fill(std::size_t device, const AnyBuffer& target, const void* value, const After& events) const;

 private:
  struct Prepared;
  struct KernelState;
  struct Dispatch;

  const BuiltKernel& own_kernel(const Kernel& kernel, std::size_t device) const;
  Plan plan_with_guard(const Kernel& kernel, std::size_t device, PlanRequest request, std::string* warning) const;
  const std::shared_ptr<const Prepared>* recent_plan(const BuiltKernel& built, const Range& range,
                                                     const std::vector<Local>& locals) const;
  std::shared_ptr<const Prepared> prepare(Engine::Lock& lock, const Kernel& kernel, std::size_t device,
                                          const Range& range, const std::vector<Local>& locals,
                                          std::span<const Argument> arguments, const After& events) const;
  void bind_native(Submission& submission, const Parameter& parameter, const Argument& argument, Bound& bound) const;

  std::shared_ptr<Programs> programs_;
  std::shared_ptr<Memory> memory_;
  TunedSizes& tuned_;
};

}  // namespace wavecl::detail
