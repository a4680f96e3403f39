#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>

#include "launch/dispatch.hpp"
#include "memory/submission.hpp"
#include "program/program.hpp"

namespace wavecl::detail {

/// Where launches find tuned group sizes. It is asked only when a kernel meets a range that it has no plan for.
class TunedSizes {
 public:
  virtual ~TunedSizes() = default;
  /// The stored size for a launch whose size is WaveCL's to choose.
  virtual std::optional<Size3> find(const PlanRequest& request) = 0;
  /// For `Plan::tuning`.
  virtual std::string explain(const PlanRequest& request, bool is_used) = 0;
  /// Told of such a launch that has no stored size, before it is planned. It may tune the kernel now.
  virtual void untuned_launch(Memory& memory, const Kernel& kernel, std::size_t device, const Range& range,
                              std::span<const Argument> arguments, const After& events) = 0;

  /// Changes when results do, which makes earlier plans stale.
  std::atomic<std::uint64_t> generation{0};
};

/// What only WaveCL's own launches ask for.
struct OwnOptions {
  /// This argument and the next are a null pointer and a 0, in whose place the kernel gets the `QueueScratch`.
  std::optional<std::size_t> queue_scratch{};
  bool brief = false;                ///< See `Request::brief`.
  const CommandPtr* gate = nullptr;  ///< See `Request::gate`.

  void apply(Submission& submission, Dispatch& dispatch) const {
    submission.request.brief = brief;
    submission.request.gate = gate;
    dispatch.queue_scratch = queue_scratch;
  }
};

/// The first two are for the tuner and the benchmarks, which must time the kernel as it is.
struct LaunchOptions {
  bool driver_sizes = false;  ///< Leaves the group size to the driver.
  bool by_offset = true;      ///< Otherwise views are passed without a variant.
  OwnOptions own{};
};

/// Checks, plans and submits launches. Any thread may use it.
class Launcher {
 public:
  Launcher(std::shared_ptr<Programs> programs, std::shared_ptr<Memory> memory, TunedSizes& tuned, Adapting& adapting)
      : programs_(std::move(programs)), memory_(std::move(memory)), tuned_(tuned), adapting_(adapting) {}

  Adapting& adapting() const { return adapting_; }
  Plan plan(const Kernel& kernel, std::size_t device, const Range& range, std::span<const Local> locals) const;
  /// The OpenCL C that such a launch now runs.
  std::string source(const Kernel& kernel, std::size_t device, const Range& range, std::span<const Local> locals) const;
  Event launch(const Kernel& kernel, std::size_t device, const Range& range, std::span<const Argument> arguments,
               const After& events, const LaunchOptions& options = {}) const;
  /// With a kernel, since NVIDIA's own fill has hung on large buffers.
  Event fill(std::size_t device, const AnyBuffer& target, const void* value, const After& events) const;

 private:
  friend class OwnKernel;

  /// Throws `ArgumentError` for a kernel of another context.
  const BuiltKernel& built_here(const Kernel& kernel, std::size_t device) const;
  /// Also builds the code that the plan needs. It has no code if views cannot go by their offsets after all.
  std::shared_ptr<PreparedLaunch> make_prepared(const LaunchCall& call, std::string* warning) const;
  /// Its part for a counted range. Throws `ArgumentError` unless the kernel is free.
  void plan_counted(const LaunchCall& call, PreparedLaunch& prepared) const;
  /// The count of a launch's range, or a copy of that if the kernel may change it.
  AnyBuffer steady_count(const LaunchCall& call, const AnyBuffer& count) const;
  /// The plan and the variant that a launch would now have.
  std::shared_ptr<PreparedLaunch> forecast(const Kernel& kernel, std::size_t device, const Range& range,
                                           std::span<const Local> locals) const;
  /// Null if views cannot go by their offsets after all. It lasts as long as the kernel, or else as `owner`.
  const PreparedLaunch* prepare(const LaunchCall& call, std::shared_ptr<const PreparedLaunch>& owner) const;
  std::shared_ptr<const PreparedLaunch> prepare_anew(const LaunchCall& call, KernelState& state) const;
  /// For `LaunchOptions::driver_sizes`.
  std::shared_ptr<const PreparedLaunch> without_group(const LaunchCall& call, const Plan& plan) const;

  /// `dispatch` has its plan and its values. This binds the rest.
  Event submit(const LaunchCall& call, Dispatch& dispatch, const LaunchOptions& options) const;
  void bind_memory(Submission& submission, const LaunchCall& call, std::size_t index, Dispatch& dispatch) const;
  /// Stands for the program's variables in the data flow, so that the kernels that use them take turns.
  const AnyBuffer& variables_of(const Kernel& kernel, std::size_t device) const;

  std::shared_ptr<Programs> programs_;
  std::shared_ptr<Memory> memory_;
  TunedSizes& tuned_;
  Adapting& adapting_;
};

const Launcher& launcher_of(const Context& ctx);

}  // namespace wavecl::detail
