#pragma once

// Adapting a kernel to its launches. docs/adapting.md says what is changed and why that is safe.
//
// The launches of a kernel fall into `LaunchClass`es by their size, and those of a class meet `Assumptions` by what
// their arguments have in common. For each set of assumptions a `VariantSearch` tries `Adaptation`s, as the `Budget`
// allows. One that its `Legality` permits must pass a `Comparison`, and then win a `PairedTrial`. The kernel's
// `VariantBuilder` builds the variants, and `Decisions` keeps the outcome for later processes.

#include "adapt/policy.hpp"

namespace wavecl::detail {

/// Adapts the kernels of one context. Any thread may use it.
class Adapter : public Adapting {
 public:
  Adapter(AdaptMode mode, const std::filesystem::path& cache_dir, bool uses_stored);
  /// Throws `ArgumentError` unless it is as WAVECL_ADAPT.
  static AdaptMode mode_named(std::string_view name);

  std::shared_ptr<VariantSelector> selector(const PlainLaunch& launch, const Route& plain) override;
  std::optional<Variant> explain(const PlainLaunch& launch, Plan& plan) override;
  bool is_searching(const BuiltKernel& kernel) override;
  void store(const BuiltKernel& kernel) override;
  bool is_on() const override { return policy_->mode != AdaptMode::off; }

  /// For the process that builds for a guest: stores a first variant for launches that the guest has seen, of this
  /// length.
  void propose(const PlainLaunch& launch, std::span<const Passed> seen, bool ranges_differ, double seconds);
  /// Why no launch like this one is ever adapted; or nothing.
  std::string refusal(const PlainLaunch& launch) const;

  /// Stores what has been decided. It does not wait for a build, whose result is dropped.
  void close();
  AdaptPolicy& policy() const { return *policy_; }
  /// How many variants of a kernel have been built or tried to.
  static std::size_t builds(const BuiltKernel& kernel);

 private:
  struct AdaptedKernel;

  std::shared_ptr<AdaptPolicy> policy_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<AdaptedKernel>> kernels_;
};

Adapter& adapter_of(const Context& ctx);

}  // namespace wavecl::detail
