#include "adapt/variant_builder.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "device/simulator.hpp"
#include "schedule/engine.hpp"
#include "support/background.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {

VariantBuilder::VariantBuilder(std::shared_ptr<AdaptPolicy> shared, const PlainLaunch& launch)
    : policy(std::move(shared)),
      kernel(launch.built.info),
      devices_(launch.program.owner().devices()),
      device_(launch.device),
      program_(launch.program.weak_from_this()),
      program_tokens_(launch.program.build(launch.device).description.tokens),
      mismatch_(policy->decisions.load_mismatch(device(), kernel)) {
  is_barred_ = mismatch_.has_value();
  earlier_ = launch.use ? *launch.use : policy->uses_stored ? policy->usage.load(use_key()) : Use{};
  if (earlier_.total != 0)
    savings_ = {std::max(0.0, earlier_.total - policy->usage.load(spent_key()).total), earlier_.latest};
  policy->budget.note_expected(earlier_.latest);
}

std::string VariantBuilder::use_key() const {
  return digest(fmt::format("{}\n{}\n{}", device().profile.name, kernel.name, kernel.content));
}

std::string VariantBuilder::spent_key() const { return digest("spent " + use_key()); }

void VariantBuilder::spend_savings(double cost) {
  unwritten_spent_use_ += savings_.spend(cost, policy->budget.share);
  write_soon();
}

void VariantBuilder::store_use() {
  std::unique_lock lock(mutex);
  const double used = std::exchange(used_, 0);
  lock.unlock();
  if (!policy->guest) policy->usage.add(use_key(), used);
}

bool VariantBuilder::is_busy() {
  if (ordered_ && ordered_->second()) {
    const Variant variant = std::exchange(ordered_, std::nullopt)->first;
    if (!load(variant)) codes_[variant] = nullptr;
  }
  return busy_ || ordered_;
}

bool VariantBuilder::load_study() {
  const auto program = program_.lock();
  if (!program) return false;
  if (!legality_) legality_ = program->builder(device_).cached_legality(program->build(device_).description, kernel);
  if (legality_ && !comparer_) comparer_ = policy->comparer(program->owner(), device_, false);
  return legality_ && comparer_;
}

std::int64_t VariantBuilder::identity_of(const Variant& variant, const Size3& group, bool is_regrouped) const {
  const auto program = program_.lock();
  if (!program) return 0;
  const std::string key = program->builder(device_).variant_key(program->build(device_).description, kernel, variant);
  // Every reader of JSON keeps 52 bits.
  return std::stoll(digest(fmt::format("{} {} {}", key, fmt::join(group, "x"), is_regrouped)).substr(0, 13), nullptr,
                    16);
}

std::size_t VariantBuilder::room_for_copies(std::size_t passed) const {
  const std::size_t total = device().profile.global_bytes;
  const std::size_t used =
      std::max(passed, device_ < policy->allocated.size() ? policy->allocated[device_]->load() : 0);
  // Half of what is free stays so, for what the program allocates meanwhile.
  return (total - std::min(total, used)) / 4;
}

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
  if (!program) return nullptr;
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
    if (then) then();
    if (!then) self->builds_ = most_builds;
    self->busy_ = false;
  };
}

VariantBuilder::Job VariantBuilder::study() {
  // A guest's kernels have been studied for it, so this one's study has left the cache.
  if (policy->guest) {
    const auto program = program_.lock();
    if (load_study() || !program) return [] {};
    // The order of any variant brings it back, for the next process.
    policy->guest->order(*program, kernel, {}, false);
    builds_ = most_builds;
    return [] {};
  }
  return job([this](const Builder& maker, const Description& program) -> Job {
    const Legality found = maker.legality(program, kernel);
    if (const std::lock_guard writing(policy->storing); !policy->closed && policy->mode != AdaptMode::exhaustive)
      maker.store_legality(program, kernel, found);
    return [this, found] { legality_ = found; };
  });
}

VariantBuilder::Job VariantBuilder::order(const Variant& variant) {
  const auto program = program_.lock();
  if (!program || load(variant)) return [] {};
  ordered_.emplace(variant, policy->guest->order(*program, kernel, variant, policy->mode == AdaptMode::eager));
  return [self = shared_from_this()] {
    for (std::unique_lock lock(self->mutex); self->is_busy(); lock.lock()) {
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  };
}

VariantBuilder::Job VariantBuilder::build(const Variant& variant) {
  ++builds_;
  if (policy->guest) return order(variant);
  return job([this, variant](const Builder& maker, const Description& program) -> Job {
    const auto start = std::chrono::steady_clock::now();
    ProgramHandle built = maker.cached_variant(program, kernel, variant);
    const bool was_stored = static_cast<bool>(built);
    try {
      if (!was_stored) built = maker.compile_variant(program, kernel, variant, policy->tamper);
    } catch (const BuildError&) {
      // It is dropped like one that is not faster.
    }
    drain_before_exit();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    return [=, this] {
      codes_.try_emplace(variant, built ? std::make_shared<const Code>(built, kernel, device().quirks) : nullptr);
      if (was_stored) stored_.insert(variant);
      if (!was_stored) last_build_seconds_ = time.count();
    };
  });
}

VariantBuilder::Job VariantBuilder::build_comparer() {
  if (policy->guest) return study();
  return job([this](const Builder&, const Description&) -> Job {
    const auto made = policy->comparer(program_.lock()->owner(), device_, true);
    drain_before_exit();
    return made ? [this, made] { comparer_ = made; } : Job{};
  });
}

bool VariantBuilder::has_earned_proposal() const {
  // The end of the process may have to wait for it. That is fair once, after long use, or if the launches hide it.
  const double seconds = build_seconds() + comparer_seconds();
  return !policy->guest &&
         (earlier_.total >= 25 * seconds || (earlier_.total >= 2 * seconds && earlier_.latest >= seconds));
}

VariantBuilder::Job VariantBuilder::propose(const LaunchKind& kind, Decision decision) {
  return job([this, kind, decision](const Builder& maker, const Description& program) mutable -> Job {
    const std::lock_guard writing(policy->storing);
    if (policy->closed) return {};
    const Legality found = maker.legality(program, kernel);
    narrow(decision.assumed, found);
    const Subject subject{device(), kernel, decision.assumed, kind, decision.seconds};
    Adaptation& adaptation = decision.adaptation = first_adaptation(decision.adaptation, subject, found);
    const Variant variant = variant_for(adaptation, subject);
    // Only a guest gets its builds for nothing.
    if (!route_for(adaptation, variant, subject, decision.assumed.ids) ||
        !(policy->guest || prospect_of(adaptation, subject, found) != Prospect::unknown))
      adaptation = {};
    decision.is_proposal = true;
    if (adaptation != Adaptation{} && variant != Variant{{kind.offsets}} &&
        !maker.cached_variant(program, kernel, variant)) {
      const ProgramHandle built = maker.compile_variant(program, kernel, variant, policy->tamper);
      if (policy->guest) policy->guest->before_storing(variant, built.get());
      maker.store_variant(program, kernel, variant, built.get());
      // A driver that compiles a binary further then has that in its own cache.
      maker.cached_variant(program, kernel, variant);
    }
    if (adaptation != Adaptation{}) policy->comparer(program_.lock()->owner(), device_, true);
    drain_before_exit();
    maker.store_legality(program, kernel, found);
    const Decisions::Key key{device(), kernel, kind.key};
    if (!policy->decisions.load(key)) policy->decisions.store(key, decision);
    return [this, found] { legality_ = found; };
  });
}

void VariantBuilder::note_mismatch(const Verdict& verdict) {
  if (mismatch_) return;
  mismatch_ = verdict;
  is_barred_ = true;
  is_mismatch_stored_ = false;
  // A kernel may well be meant to depend on the order of its atomics.
  has_news_ = verdict.kind == Verdict::Kind::differs;
  write_soon();
}

void VariantBuilder::write_soon() {
  // A guest has no thread of its own. It writes once it has let go of the lock.
  has_unwritten_ = true;
  if (!policy->guest) run_in_background([self = shared_from_this()] { self->write_pending(); });
}

std::string VariantBuilder::why_barred() const {
  const bool is_known = mismatch_->parameter < kernel.parameters.size();
  const Parameter parameter = is_known ? kernel.parameters[mismatch_->parameter] : Parameter{};
  return fmt::format("{}, first in {} {} of '{}'",
                     mismatch_->kind == Verdict::Kind::differs ? "a variant gave other bits"
                                                               : "two runs of it on the same data differed",
                     parameter.kind == ParameterKind::image ? "byte" : "element", mismatch_->element, parameter.name);
}

void VariantBuilder::report_mismatch() {
  if (!has_news_.load(std::memory_order_relaxed) || !has_news_.exchange(false)) return;
  warn(fmt::format(
      "{}: in a comparison on copies of its arguments, {}. It runs as written from now on, in later runs too. If a "
      "variant was in use before, results since the last comparison may differ as well. Look for a race or an overrun "
      "with `wavecl check`, and for an overflow or a value out of range.",
      subject(kernel), why_barred()));
}

void VariantBuilder::start(Job job) {
  if (policy->guest || run_in_background(std::move(job))) return;
  busy_ = false;
  builds_ = most_builds;
}

void VariantBuilder::note_decision(const std::string& launches, Decision decision, const Variant& variant) {
  pending_[launches] = {std::move(decision), variant, code(variant).value_or(nullptr)};
}

void VariantBuilder::write_pending() {
  const std::lock_guard writing(policy->storing);
  std::unique_lock lock(mutex);
  has_unwritten_ = false;
  std::map<std::string, Pending> pending = std::exchange(pending_, {});
  for (auto& [launches, each] : pending) {
    if (!each.code || !stored_.insert(each.variant).second) each.code = nullptr;
  }
  const auto mismatch = std::exchange(is_mismatch_stored_, true) ? std::nullopt : mismatch_;
  const double spent_use = std::exchange(unwritten_spent_use_, 0);
  lock.unlock();
  const auto program = program_.lock();
  if (policy->closed) return;
  policy->usage.add(spent_key(), spent_use);
  try {
    if (mismatch) policy->decisions.store_mismatch(device(), kernel, *mismatch);
    if (!program) return;
    for (const auto& [launches, each] : pending) {
      if (each.code) {
        program->builder(device_).store_variant(program->build(device_).description, kernel, each.variant,
                                                each.code->program());
      }
      policy->decisions.store({device(), kernel, launches}, each.decision);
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

double VariantBuilder::comparer_seconds() const {
  return comparer_ || policy->guest || policy->has_comparer(device_) ? 0
         : device().quirks.compiles_for_group                        ? 0.3
                                                                     : 0.07;
}

double VariantBuilder::build_cost(double seconds) const {
  // A guest only loads the binary.
  if (policy->guest) return std::min(seconds, 2e-3);
  // A build takes one of a CPU device's cores. A card stops only while the code is loaded.
  return shares_cores() ? seconds / static_cast<double>(device().profile.compute_units) : std::min(seconds, 4e-3);
}

double VariantBuilder::shape_cost() const {
  return device().quirks.compiles_for_group && !policy->guest
             ? 0.1 + 1e-4 * static_cast<double>(legality_ ? legality_->tokens : 0)
             : 0;
}

}  // namespace wavecl::detail
