#pragma once

// What a launch needs apart from its arguments. It is made once for each kernel and range, and then found again.

#include <atomic>
#include <memory>
#include <optional>
#include <span>

#include "launch/adapting.hpp"
#include "launch/reach_check.hpp"
#include "launch/struct_check.hpp"

namespace wavecl::detail {

/// A launch as the caller asked for it.
struct LaunchCall {
  const Kernel& kernel;
  const BuiltKernel& built;
  std::size_t device;
  const Range& range;
  std::span<const Local> locals{};
  bool offsets = false;  ///< A view goes by its offset.
  std::span<const Argument> arguments{};
  const After* events = nullptr;     ///< Null if only the plan is wanted.
  const AnyBuffer* count = nullptr;  ///< Of a counted range, which is here without it.
};

/// A plan with the code that carries it out.
struct PreparedLaunch : std::enable_shared_from_this<PreparedLaunch> {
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

  bool serves(const LaunchCall& call, std::uint64_t current) const {
    return asked == call.range && variant.offsets.are_passed == call.offsets && generation == current &&
           std::ranges::equal(locals, call.locals);
  }
};

/// What launches keep with one kernel on one device.
struct KernelState {
  static constexpr std::size_t most_plans = 16;

  /// The first plans last as long as the kernel, so a loop finds its own with no lock and no counting of references.
  std::array<std::shared_ptr<const PreparedLaunch>, most_plans> lasting;
  std::atomic<std::size_t> lasting_count{0};
  std::mutex mutex;
  std::deque<std::shared_ptr<const PreparedLaunch>> recent;
  std::map<Variant, std::shared_ptr<const Code>> codes;
  std::atomic<bool> warned{false};
  StructCheck structs;
  std::shared_ptr<const Addresses> addresses;

  explicit KernelState(const KernelInfo& kernel) : structs(kernel) {}
  static KernelState& of(const BuiltKernel& kernel) {
    return kernel.launch_state.get([&] { return std::make_shared<KernelState>(kernel.info); });
  }
};

}  // namespace wavecl::detail
