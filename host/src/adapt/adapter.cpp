#include "adapt/adapter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "adapt/launch_class.hpp"

namespace wavecl::detail {

/// What is attached to a kernel.
struct Adapter::AdaptedKernel {
  static constexpr std::size_t most_classes = 256;

  /// Stores what has been found, with the verdicts that have come in since the last launch.
  void store() const {
    std::unique_lock lock(builder->mutex);
    for (const auto& [key, launches] : classes) launches->read_samples();
    lock.unlock();
    builder->write_pending();
    builder->report_mismatch();
  }

  std::shared_ptr<VariantBuilder> builder;
  /// By the key of their kind, and whether it is regrouped.
  std::map<std::pair<std::string, bool>, std::shared_ptr<LaunchClass>> classes{};
};

namespace {

LaunchKind kind_of_launch(const PlainLaunch& launch, const AdaptPolicy& policy) {
  const Range& range = launch.request.range;
  const Ids ids = ids_of(launch);
  // Bounds on the group, and a range that is rounded up where the kernel can see it, are the caller's say too.
  const bool may_regroup = may_choose(launch.request) && range.auto_limit() == 0 &&
                           (launch.built.info.kernel_class == KernelClass::free || ids.size == range.size());
  std::string key = fmt::format("{} {} {}", ids.dimensions, launch.variant.offsets.are_passed,
                                fmt::join(may_regroup ? Size3{} : ids.group, "x"));
  for (const std::size_t size : ids.size) key += fmt::format(" {}", std::bit_width(size));
  const bool is_tuned = launch.is_regrouped && launch.plan.tuned;
  if (is_tuned) key += fmt::format(" tuned {}", fmt::join(ids.group, "x"));
  const bool has_fixed_group =
      policy.guest && (*launch.program.owner().devices())[launch.device].quirks.compiles_for_group;
  const std::size_t few = launch.request.profile.kind == DeviceKind::cpu ? 1 << 13 : 1 << 18;
  return {std::move(key),
          launch.variant.offsets.are_passed,
          may_regroup,
          launch.is_regrouped,
          is_tuned,
          has_fixed_group,
          !launch.built.info.facts.has_loops && volume(ids.size) < few};
}

}  // namespace

Adapter::Adapter(AdaptMode mode, const std::filesystem::path& cache_dir, bool uses_stored)
    : policy_(new AdaptPolicy{mode, uses_stored, Decisions(cache_dir), Usage(cache_dir)}) {}

AdaptMode Adapter::mode_named(std::string_view name) {
  if (name.empty() || name == "auto") return AdaptMode::automatic;
  if (name == "eager") return AdaptMode::eager;
  if (name == "off") return AdaptMode::off;
  throw ArgumentError(fmt::format("WAVECL_ADAPT is '{}'. Use auto, eager or off.", name));
}

std::string Adapter::refusal(const PlainLaunch& launch) const {
  const KernelFacts& facts = launch.built.info.facts;
  if (policy_->mode == AdaptMode::off) return "adapting is off";
  if (!facts.unproven.empty()) return "WaveCL cannot follow " + facts.unproven;
  if (facts.has_state) return "it uses program-scope variables";
  if (launch.program.is_own()) return "it is one of WaveCL's own";
  const Quirks& quirks = (*launch.program.owner().devices())[launch.device].quirks;
  if (quirks.simulator) return "the device is a simulator";
  if (quirks.avoids.variants) return "WAVECL_AVOID names variants";
  return {};
}

std::shared_ptr<VariantSelector> Adapter::selector(const PlainLaunch& launch, const Route& plain) {
  if (!refusal(launch).empty()) return nullptr;
  AdaptedKernel& kernel = launch.built.adapt_state.get([&] {
    auto made = std::make_shared<AdaptedKernel>(AdaptedKernel{std::make_shared<VariantBuilder>(policy_, launch)});
    const std::lock_guard lock(mutex_);
    if (kernels_.size() == kernels_.capacity())
      std::erase_if(kernels_, [](const auto& each) { return each.expired(); });
    kernels_.push_back(made);
    return made;
  });
  const LaunchKind kind = kind_of_launch(launch, *policy_);
  const std::pair key(kind.key, kind.is_regrouped);
  const std::lock_guard lock(kernel.builder->mutex);
  kernel.builder->keep(launch.variant, plain.code);
  if (kernel.classes.size() == AdaptedKernel::most_classes && !kernel.classes.contains(key)) return nullptr;
  auto known = kernel.classes.find(key);
  if (known == kernel.classes.end())
    known = kernel.classes.emplace(key, std::make_shared<LaunchClass>(kernel.builder, kind)).first;
  return known->second->selector(ids_of(launch), plain);
}

std::optional<Variant> Adapter::explain(const PlainLaunch& launch, Plan& plan) {
  const std::string refused = refusal(launch);
  plan.adaptation =
      "as written: " + (refused.empty() ? "it has not yet run for long enough to pay for a build" : refused);
  auto* kernel = launch.built.adapt_state.find<AdaptedKernel>();
  std::optional<Variant> in_use;
  if (!kernel || !refused.empty()) return in_use;
  std::unique_lock lock(kernel->builder->mutex);
  // A plan does not know whether views will go by their offsets.
  for (const bool offsets : {false, true}) {
    const Variant variant{{offsets}};
    const PlainLaunch with{launch.program, launch.built, launch.request,     launch.device,
                           launch.plan,    variant,      launch.is_regrouped};
    const auto launches = kernel->classes.find({kind_of_launch(with, *policy_).key, launch.is_regrouped});
    if (launches == kernel->classes.end() || plan.adapted) continue;
    const Standing standing = launches->second->explain(ids_of(launch), plan);
    if (standing.needs != 0)
      plan.adaptation += fmt::format("; a variant is tried after about {:.2g} s more of use", standing.needs);
    in_use = standing.variant;
  }
  lock.unlock();
  kernel->builder->report_mismatch();
  return in_use;
}

void Adapter::propose(const PlainLaunch& launch, std::span<const Passed> seen, bool ranges_differ, double seconds) {
  if (!refusal(launch).empty()) return;
  const Ids ids = ids_of(launch);
  Decision decision{Assumptions::of(launch.built.info, ids, seen[0]), policy_->opening, seconds};
  for (const Passed& passed : seen) decision.assumed.include(ids, passed);
  decision.assumed.same_ids = !ranges_differ;
  const auto builder = std::make_shared<VariantBuilder>(policy_, launch);
  builder->propose(kind_of_launch(launch, *policy_), std::move(decision))();
}

bool Adapter::is_searching(const BuiltKernel& kernel) {
  auto* state = kernel.adapt_state.find<AdaptedKernel>();
  if (!state) return false;
  const std::lock_guard lock(state->builder->mutex);
  return std::ranges::any_of(state->classes, [](const auto& entry) { return entry.second->is_searching(); });
}

void Adapter::store(const BuiltKernel& kernel) {
  if (auto* state = kernel.adapt_state.find<AdaptedKernel>()) state->store();
}

std::size_t Adapter::builds(const BuiltKernel& kernel) {
  auto* state = kernel.adapt_state.find<AdaptedKernel>();
  if (!state) return 0;
  const std::lock_guard lock(state->builder->mutex);
  return state->builder->builds();
}

void Adapter::close() {
  for (const auto& each : policy_->mode != AdaptMode::exhaustive ? kernels_ : decltype(kernels_){}) {
    const auto kernel = each.lock();
    if (kernel) kernel->store();
    if (kernel) kernel->builder->store_use();
  }
  const std::lock_guard lock(policy_->storing);
  policy_->closed = true;
}

}  // namespace wavecl::detail
