#pragma once

// What launches know of the layer that adapts kernels to them.

#include "launch/route.hpp"
#include "program/program.hpp"

namespace wavecl::detail {

struct Use;

/// The memory that a pointer argument gives a kernel. Regions of different owners never overlap.
struct Region {
  std::size_t parameter;
  const void* owner;  ///< Null for memory that has an address on the host.
  std::uintptr_t begin;
  std::uintptr_t end;
  /// The argument is a buffer, or a pointer into shared virtual memory, of this many bytes. The region begins at
  /// `start` in that.
  std::size_t whole_bytes = end - begin;
  std::size_t start = 0;
};

/// The arguments of one launch.
struct Passed {
  std::span<const Bound> values;
  std::span<const Region> regions;
};

/// How a kernel runs on a range if it is not adapted.
struct PlainLaunch {
  const ProgramState& program;
  const BuiltKernel& built;
  const PlanRequest& request;
  std::size_t device;
  const Plan& plan;
  const Variant& variant;
  /// For a program that does not link WaveCL: as written, it runs in another group than the plan's.
  bool is_regrouped = false;
  /// Its use so far is known to the layer, which keeps the count. Otherwise it is in the cache folder.
  const Use* use = nullptr;
};

/// Where the adapting of some launches has got to.
struct Standing {
  std::optional<double> gain = 1;    ///< Over the plain route, once that has been measured.
  double seconds = 0;                ///< Of a launch as written. Zero until one has been timed.
  double needs = 0;                  ///< The seconds of further use after which a variant is tried.
  std::optional<Variant> variant{};  ///< The one in use.
};

/// Takes over the launches of one plan. Any thread may use it.
class VariantSelector {
 public:
  virtual ~VariantSelector() = default;
  /// Called by the thread that launches, before the command is placed. It may wait for a build.
  virtual void prepare(const Passed& passed) = 0;
  /// As `DeviceWork`'s.
  virtual Pace pace() const = 0;
  virtual void enqueue(const Slot& slot, const Passed& passed) = 0;

  // The rest are for the layer.

  /// Counts a launch that the caller is to make as written, unless it must go through `enqueue`.
  virtual bool lets_pass() = 0;
  /// Whether a time or a verdict is still to come, which `explain` reads once it is there.
  virtual bool awaits_device() const = 0;
  virtual Standing explain(Plan& plan) = 0;
};

class Adapting {
 public:
  virtual ~Adapting() = default;
  virtual bool is_on() const = 0;
  /// Null if such launches are never adapted.
  virtual std::shared_ptr<VariantSelector> selector(const PlainLaunch& launch, const Route& plain) = 0;
  /// Sets `adapted` and `adaptation`. Returns the variant that is in use, if the launch is adapted.
  virtual std::optional<Variant> explain(const PlainLaunch& launch, Plan& plan) = 0;
  /// Whether a kernel that has been launched has variants left to try.
  virtual bool is_searching(const BuiltKernel& kernel) = 0;
  /// Stores what has been decided for a kernel, in a context that does not do so by itself.
  virtual void store(const BuiltKernel& kernel) = 0;
};

}  // namespace wavecl::detail
