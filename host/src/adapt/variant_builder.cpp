#include "adapt/variant_builder.hpp"

#include <fmt/core.h>

#include <chrono>

#include "device/simulator.hpp"
#include "schedule/engine.hpp"
#include "support/background.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {

VariantBuilder::VariantBuilder(std::shared_ptr<AdaptPolicy> shared, const PlainLaunch& launch)
    : policy(std::move(shared)),
      kernel(launch.built.info),
      devices_(launch.program.owner().devices()),
      device_(launch.device),
      program_(launch.program.weak_from_this()),
      program_tokens_(launch.program.build(launch.device).description.tokens) {}

std::optional<std::shared_ptr<const Code>> VariantBuilder::code(const Variant& variant) const {
  const auto found = codes_.find(variant);
  return found == codes_.end() ? std::nullopt : std::optional(found->second);
}

void VariantBuilder::release(const Variant& variant) {
  if (const auto found = codes_.find(variant); found != codes_.end() && found->second.use_count() == 1)
    codes_.erase(found);
}

std::shared_ptr<const Code> VariantBuilder::load(const Variant& variant) {
  if (const auto known = code(variant)) return *known;
  const auto program = program_.lock();
  ProgramHandle built = program->builder(device_).cached_variant(program->build(device_).description, kernel, variant);
  if (!built) return nullptr;
  stored_.insert(variant);
  return codes_[variant] = std::make_shared<const Code>(std::move(built), kernel, device().quirks);
}

VariantBuilder::Job VariantBuilder::job(std::function<Job(const Builder&, const Description&)> work) {
  busy_ = true;
  return [self = shared_from_this(), work = std::move(work)] {
    Job then;
    try {
      if (const auto program = self->policy->closed ? nullptr : self->program_.lock())
        then = work(program->builder(self->device_), program->build(self->device_).description);
    } catch (const std::exception&) {
      // The kernel runs as it has done, which is all that its caller asked for.
    }
    const std::lock_guard lock(self->mutex);
    then ? then() : void(self->builds_ = most_builds);
    self->busy_ = false;
  };
}

VariantBuilder::Job VariantBuilder::study() {
  return job([this](const Builder& maker, const Description& program) -> Job {
    return [this, found = maker.legality(program, kernel)] { legality_ = found; };
  });
}

VariantBuilder::Job VariantBuilder::build(const Variant& variant) {
  ++builds_;
  return job([this, variant](const Builder& maker, const Description& program) -> Job {
    const auto start = std::chrono::steady_clock::now();
    ProgramHandle built = maker.cached_variant(program, kernel, variant);
    const bool was_stored = static_cast<bool>(built);
    try {
      if (!was_stored) built = maker.compile_variant(program, kernel, variant);
    } catch (const BuildError&) {
      // It is dropped like one that is not faster.
    }
    drain_before_exit();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    return [=, this] {
      keep(variant, built ? std::make_shared<const Code>(built, kernel, device().quirks) : nullptr);
      was_stored ? void(stored_.insert(variant)) : void(last_build_seconds_ = time.count());
    };
  });
}

void VariantBuilder::start(Job job) {
  if (run_in_background(std::move(job))) return;
  busy_ = false;
  builds_ = most_builds;
}

void VariantBuilder::note_decision(const std::string& launches, Decision decision, const Variant& variant) {
  pending_[launches] = {std::move(decision), variant, code(variant).value_or(nullptr)};
}

void VariantBuilder::write_pending() {
  const std::lock_guard writing(policy->storing);
  std::unique_lock lock(mutex);
  std::map<std::string, Pending> pending = std::exchange(pending_, {});
  for (auto& [launches, each] : pending) {
    if (each.variant == Variant{} || !stored_.insert(each.variant).second) each.code = nullptr;
  }
  lock.unlock();
  const auto program = program_.lock();
  if (policy->closed || !program) return;
  try {
    for (const auto& [launches, each] : pending) {
      if (each.code) {
        program->builder(device_).store_variant(program->build(device_).description, kernel, each.variant,
                                                each.code->program());
      }
      policy->decisions.store({device().profile, kernel, launches}, each.decision);
    }
  } catch (const std::exception& error) {
    if (!std::exchange(policy->warned, true))
      warn(fmt::format("How kernels were adapted is kept only as long as this context. {}", error.what()));
  }
}

double VariantBuilder::study_seconds() const { return 2e-3 + 1e-6 * static_cast<double>(program_tokens_); }

double VariantBuilder::build_seconds() const {
  if (last_build_seconds_ != 0) return last_build_seconds_;
  const double least = device().quirks.compiles_for_group ? 0.3 : 0.07;
  return least + study_seconds() + 4e-5 * static_cast<double>(legality_ ? legality_->tokens : 0);
}

double VariantBuilder::build_cost() const {
  // A build takes one of a CPU device's cores. A card stops only while the code is loaded.
  const Profile& profile = device().profile;
  const bool shares_cores = profile.kind == DeviceKind::cpu || !profile.emulated.empty();
  return shares_cores ? build_seconds() / static_cast<double>(profile.compute_units) : 4e-3;
}

double VariantBuilder::shape_cost() const {
  return device().quirks.compiles_for_group ? 0.1 + 1e-4 * static_cast<double>(legality_ ? legality_->tokens : 0) : 0;
}

}  // namespace wavecl::detail
