#include "adapt/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace wavecl::detail {

VariantSearch::VariantSearch(VariantBuilder& builder, const LaunchKind& kind, const Decision& stored)
    : VariantSearch(builder, kind, stored.assumed, stored.adaptation) {
  frozen_ = has_record_ = true;
  lost_ = stored.lost;
  has_borrowed_ = stored.has_borrowed;
  seconds_ = stored.seconds * stored.gain;
  if (opening_ == Adaptation{}) opening_ = builder.policy->opening;
  if (stored.adaptation != Adaptation{}) {
    // The source has not been studied. The cache vouches for the legality of the rewrite, and the stamp for the rest.
    const Variant variant = variant_for(opening_, subject());
    const bool has_passed = stored.compared != 0 && (kind.may_regroup || opening_.group[0] == 0) &&
                            stored.compared == builder.identity_of(variant, opening_.group, kind.is_regrouped);
    const auto code = has_passed ? builder.load(variant) : nullptr;
    if (!code) {
      unproven_ = stored;
      return;
    }
    best_ = {opening_, variant, code};
    version_ = 1;
    seconds_ = stored.seconds;
    gate_.admit_holder({stored.seconds, stored.seconds * stored.gain});
  } else if (stored.is_proposal || (kind.is_regrouped && stored.compared == 0) ||
             (kind.is_tuned && stored.lost.empty() && !stored.finished)) {
    // Nothing has been tried. For release 1.1, no change meant the plan's group, which it did not compare.
    return;
  }
  tried_ = {Adaptation{}, stored.adaptation};
  gain_ = stored.gain;
  finished_ = stored.finished;
}

bool VariantSearch::take(const Ids& ids, const Passed& passed) {
  if (!frozen_) assumed_.include(ids, passed);
  const bool is_own = assumed_.admits(ids) && assumed_.admits(passed);
  has_taken_ = has_taken_ || is_own;
  if (is_own) gate_.note_arguments(passed);
  return is_own;
}

void VariantSearch::freeze() {
  narrow(assumed_, *builder_.legality());
  frozen_ = true;
}

VariantBuilder::Job VariantSearch::open_eagerly() {
  if (!tried_.empty() || builder_.is_busy() || finished_ || !gate_.has_room()) return {};
  if (!builder_.legality()) return builder_.is_spent() ? VariantBuilder::Job{} : builder_.study();
  freeze();
  const bool wants_rewrite = (unproven_ && !unproven_->is_proposal) || builder_.policy->mode == AdaptMode::eager;
  const auto allowed = unproven_ ? allowed_part : first_adaptation;
  const Adaptation adaptation = allowed(wants_rewrite ? opening_ : Adaptation{}, subject(), *builder_.legality());
  const Variant variant = variant_for(adaptation, subject());
  const auto code = builder_.code(variant);
  if (adaptation != Adaptation{} && !builder_.is_spent()) {
    if (!code) return builder_.build(variant);
    if (*code && !builder_.comparer()) return builder_.build_comparer();
  }
  tried_.insert(adaptation);
  if (adaptation == Adaptation{} || !code || !*code || !builder_.comparer()) return {};
  challenger_ = {adaptation, variant, *code};
  // A tuned group has to win like any other, but need not wait for the budget.
  adopts_ = builder_.policy->mode == AdaptMode::eager;
  is_on_credit_ = !adopts_;
  trials_ += adopts_ ? 0 : 1;
  gate_.admit_newcomer(adopts_ ? ComparisonGate::Manner::urgent : ComparisonGate::Manner::frugal);
  return {};
}

void VariantSearch::adopt() {
  best_ = std::exchange(challenger_, {});
  ++version_;
  untimed_ = !unproven_ || unproven_->is_proposal || unproven_->adaptation != best_.adaptation;
  if (!untimed_) {
    tried_.insert(Adaptation{});
    gain_ = unproven_->gain;
    finished_ = unproven_->finished;
    seconds_ = unproven_->seconds;
  }
  gate_.admit_holder(times());
  if (!untimed_) note_decision();
}

const std::vector<Adaptation>& VariantSearch::surroundings() {
  if (surroundings_ && surroundings_->best == best_.adaptation && surroundings_->assumed == assumed_)
    return surroundings_->adaptations;
  const Legality& legality = *builder_.legality();
  std::vector<Adaptation> adaptations = neighbours(best_.adaptation, subject(), legality);
  // What was best for like launches is worth a try as a whole.
  const Adaptation opening = first_adaptation(opening_, subject(), legality);
  if (best_.adaptation == Adaptation{} && route_for(opening, variant_for(opening, subject()), subject(), assumed_.ids))
    adaptations.insert(adaptations.begin(), opening);
  return surroundings_.emplace(Surroundings{best_.adaptation, assumed_, std::move(adaptations)}).adaptations;
}

std::vector<Adaptation> VariantSearch::candidates() {
  if (building_) return {*building_};
  if (untimed_) return {Adaptation{}};
  std::vector<Adaptation> adaptations = surroundings();
  std::erase_if(adaptations, [&](const Adaptation& adaptation) {
    const Variant variant = variant_for(adaptation, subject());
    const auto code = builder_.code(variant);
    return adaptation == Adaptation{} || tried_.contains(adaptation) || lost_.contains(adaptation.key()) ||
           (code ? !*code : builder_.is_spent() || beaten_.contains(variant));
  });
  return adaptations;
}

double VariantSearch::step_cost(bool needs_build) const {
  const double build = (needs_build ? builder_.build_seconds() : 0) + builder_.comparer_seconds();
  // A challenger may well be twice as slow, for a launch or two.
  return builder_.shape_cost() + builder_.build_cost(build) + gate_.cost(times()) + seconds_;
}

double VariantSearch::shortfall(bool needs_build, Prospect prospect) const {
  const double build = (needs_build ? builder_.build_seconds() : 0) + builder_.comparer_seconds();
  const double cost = step_cost(needs_build);
  constexpr double least_use = 0.02;
  // The use must be twice the step, but need only match one whose prospect is great.
  const double step = std::max({build, cost, least_use}) / (prospect == Prospect::great ? 2 : 1);
  // The savings pay for one step in a process.
  const Budget& budget = builder_.policy->budget;
  const double savings = trials_ == 0 ? builder_.savings().shortfall(cost, budget.share) : INFINITY;
  return std::max(builder_.shortfall(step), std::min(budget.shortfall(cost, prospect), savings));
}

bool VariantSearch::can_afford(bool needs_build, Prospect prospect) const {
  if (is_exhaustive()) return true;
  const Budget& budget = builder_.policy->budget;
  const double build = (needs_build ? builder_.build_seconds() : 0) + builder_.comparer_seconds();
  // The kernel's use pays, but not for launches that are a small part of it.
  return shortfall(needs_build, prospect) == 0 && 16 * used_ >= builder_.used() &&
         (!only_refines() || budget.allows_refining(step_cost(needs_build))) &&
         (builder_.policy->guest || budget.allows_risk(build, prospect));
}

Standing VariantSearch::standing() const {
  const bool awaits_use = is_open() && !best() && trials_ == 0 && !building_ && !gate_.has_newcomer() && seconds_ != 0;
  return {untimed_ ? std::nullopt : std::optional(gain_), seconds_ * gain_,
          awaits_use ? shortfall(!unproven_, Prospect::unknown) : 0};
}

VariantBuilder::Job VariantSearch::resume() {
  if (finished_ || !tried_.empty() || builder_.policy->mode != AdaptMode::automatic) return {};
  if (!has_record_) {
    const bool proposes = builder_.kernel.facts.has_loops && builder_.has_earned_proposal();
    return proposes ? builder_.propose(kind_, {assumed_, opening_}) : VariantBuilder::Job{};
  }
  if (!unproven_ || has_borrowed_ || !gate_.has_room() || !builder_.load_study()) return {};
  // The launch may be the only one, so a budget would never cover its comparison.
  const Legality& legality = *builder_.legality();
  narrow(assumed_, legality);
  const Adaptation adaptation = allowed_part(opening_, subject(), legality);
  const bool is_likely = unproven_->gain > 1.1 || prospect_of(adaptation, subject(), legality) != Prospect::unknown;
  const Variant variant = variant_for(adaptation, subject());
  const auto code = is_likely && adaptation != Adaptation{} ? builder_.load(variant) : nullptr;
  if (!code) return {};
  tried_.insert(adaptation);
  challenger_ = {adaptation, variant, code};
  ++trials_;
  has_borrowed_ = is_on_credit_ = true;
  gate_.admit_newcomer(ComparisonGate::Manner::frugal);
  return {};
}

void VariantSearch::judge_lone_launch(const Verdict::Times& times) {
  // One pair of launches decides if they are long and far apart. It favours the variant, since the program's own launch
  // may be the first to touch its pages.
  const bool is_one_of_many = builder_.savings().last_use > 8 * seconds_;
  const double gain = times.variant != 0 ? times.plain / times.variant : 1;
  if (times.plain < 1e-3 || (gain < 1.2 && (is_one_of_many || gain > 0.8))) return begin_trial();
  if (gain < 1) {
    const Adaptation loser = challenger_.adaptation;
    forfeit();
    return note_lost(loser);
  }
  best_ = std::exchange(challenger_, {});
  ++version_;
  gain_ = gain;
  seconds_ = times.variant;
  gate_.admit_holder(this->times());
  // Where more launches come, a trial checks the verdict. That stands if the process ends first.
  constexpr double beyond_doubt = 8;
  untimed_ = is_one_of_many && gain < beyond_doubt;
  if (untimed_) begin_trial();
}

VariantBuilder::Job VariantSearch::advance() {
  if (builder_.is_busy()) return {};
  if (VariantBuilder::Job job = std::exchange(has_resumed_, true) ? VariantBuilder::Job{} : resume()) return job;
  if (gate_.due() && !builder_.comparer()) {
    // A stored decision's variant is in use.
    if (!builder_.is_spent()) return builder_.build_comparer();
    give_up();
  }
  if (!is_open() || trial_ || gate_.has_newcomer() || gate_.running() || seconds_ == 0) return {};
  if (!builder_.legality()) {
    if (builder_.is_spent()) finished_ = true;
    const double study = builder_.study_seconds();
    const bool pays = builder_.policy->guest || (builder_.shortfall(2.5 * study) == 0 &&
                                                 builder_.policy->budget.allows_risk(study, Prospect::unknown));
    return !finished_ && (pays || is_exhaustive()) ? builder_.study() : VariantBuilder::Job{};
  }
  const Legality& legality = *builder_.legality();
  narrow(assumed_, legality);
  constexpr std::size_t most_trials = 48;
  const std::vector<Adaptation> adaptations =
      trials_ + lost_.size() < most_trials ? candidates() : std::vector<Adaptation>{};
  if (adaptations.empty()) finish();
  for (const Adaptation& adaptation : adaptations) {
    const Variant variant = variant_for(adaptation, subject());
    const auto code = adaptation == Adaptation{} ? std::shared_ptr<const Code>() : builder_.code(variant);
    const bool is_first = !has_built_ && !best() && lost_.empty();
    const Prospect prospect = is_first ? prospect_of(adaptation, subject(), legality) : Prospect::unknown;
    if (!building_ && !can_afford(!code, prospect)) {
      // Where a trial in another group is all but free, it need not wait for a build to be paid for.
      if (builder_.shape_cost() != 0) break;
      continue;
    }
    if (!building_ && only_refines()) builder_.policy->budget.note_refining(step_cost(!code));
    if (const double cost = step_cost(!code); !building_)
      cost_in_savings_ = !is_exhaustive() && builder_.policy->budget.shortfall(cost, prospect) != 0 ? cost : 0;
    return challenge(adaptation);
  }
  return {};
}

VariantBuilder::Job VariantSearch::challenge(const Adaptation& adaptation) {
  freeze();
  Budget& budget = builder_.policy->budget;
  const bool is_plain = adaptation == Adaptation{};
  const Variant variant = variant_for(adaptation, subject());
  const auto code = is_plain ? std::shared_ptr<const Code>() : builder_.code(variant);
  const bool needs_comparer = code && *code && !builder_.comparer();
  if ((!code || needs_comparer) && !builder_.is_spent()) {
    building_ = adaptation;
    const double seconds = needs_comparer ? builder_.comparer_seconds() : builder_.build_seconds();
    has_built_ = true;
    builder_.note_built(seconds);
    budget.note_spent(builder_.build_cost(seconds));
    return needs_comparer ? builder_.build_comparer() : builder_.build(variant);
  }
  building_.reset();
  tried_.insert(adaptation);
  if (code && !*code && !is_plain) note_lost(adaptation);
  if (!is_plain && (!code || !*code || needs_comparer)) return {};
  challenger_ = {adaptation, variant, *code};
  ++trials_;
  // Only now, since a short process may end before its build does.
  if (cost_in_savings_ != 0) builder_.spend_savings(std::exchange(cost_in_savings_, 0));
  budget.note_spent(builder_.shape_cost());
  is_plain ? begin_trial()
           : gate_.admit_newcomer(is_exhaustive() ? ComparisonGate::Manner::urgent : ComparisonGate::Manner::usual);
  return {};
}

void VariantSearch::begin_trial() { trial_.emplace(builder_.device().quirks.compiles_for_group); }

const VariantSearch::Choice* VariantSearch::due_for_comparison() const {
  const auto entrant = trial_ || !builder_.comparer() ? std::nullopt : gate_.due();
  return !entrant ? nullptr : entrant == ComparisonGate::Entrant::holder ? &best_ : &challenger_;
}

void VariantSearch::skip_comparison() {
  if (gate_.due() == ComparisonGate::Entrant::newcomer) forfeit();
}

void VariantSearch::end_comparison(const Verdict& verdict) {
  const bool was_best = gate_.running() == ComparisonGate::Entrant::holder;
  const ComparisonGate::Outcome outcome = gate_.end(verdict, times());
  const bool was_on_credit = std::exchange(is_on_credit_, false);
  if (seconds_ == 0) seconds_ = verdict.times.plain;
  note_use(verdict.times.plain);
  if (outcome == ComparisonGate::Outcome::failed) {
    was_best ? give_up() : forfeit();
  } else if (!was_best && outcome == ComparisonGate::Outcome::passed) {
    gate_.dismiss_newcomer();
    std::exchange(adopts_, false) ? adopt() : was_on_credit ? judge_lone_launch(verdict.times) : begin_trial();
  }
  if (was_on_credit) note_decision();
}

void VariantSearch::note_use(double seconds) {
  used_ += seconds;
  builder_.note_used(seconds);
  builder_.policy->budget.note_used(seconds / gain_);
}

void VariantSearch::note_lost(const Adaptation& adaptation) {
  if (adaptation != Adaptation{}) lost_.insert(adaptation.key());
  note_decision();
}

VariantSearch::Assignment VariantSearch::assign() {
  const auto turn = trial_ ? trial_->next() : std::nullopt;
  if (!turn) return {trusted()};
  return {!turn->challenger ? best() : challenger_.code ? &challenger_ : nullptr, trials_, *turn};
}

void VariantSearch::tell(const Assignment& turn, double seconds, std::size_t launches) {
  Budget& budget = builder_.policy->budget;
  const bool is_challenger = turn.trial != 0 && turn.in_trial.challenger;
  // A driver that gives no times gets no search.
  if (seconds_ == 0 && !std::isfinite(seconds)) seconds_ = 1e-9;
  if (std::isfinite(seconds)) {
    // A launch may have been timed with a compilation or another process in its way, so one time alone must not count
    // for many.
    const double usual = seconds_ != 0 ? std::min(seconds, 1.5 * seconds_) : seconds;
    if (is_challenger) budget.note_spent(std::clamp(seconds - seconds_, 0.0, 30 * seconds_));
    const std::size_t counted = seconds_ != 0 ? launches : std::min<std::size_t>(launches, 16);
    if (!is_challenger) seconds_ = usual;
    const double total = seconds_ * static_cast<double>(counted);
    note_use(total * gain_);
    budget.note_saved(total * (gain_ - 1));
  }
  if (!trial_ || turn.trial != trials_) return;
  trial_->tell(turn.in_trial, seconds);
  if (const PairedTrial::Verdict verdict = trial_->verdict(); verdict != PairedTrial::Verdict::open)
    conclude(verdict == PairedTrial::Verdict::won);
}

void VariantSearch::conclude(bool won) {
  const double ratio = trial_->ratio();
  // Where the kernel as written is the challenger, the ratio is the gain itself.
  if ((untimed_ || won) && std::isfinite(ratio)) gain_ = untimed_ ? std::max(ratio, 1.0) : gain_ / ratio;
  if (won) {
    std::swap(best_, challenger_);
    seconds_ *= ratio;
    ++version_;
    best() ? gate_.admit_holder(times()) : gate_.dismiss_holder();
  }
  const Adaptation loser = challenger_.adaptation;
  forfeit();
  note_lost(loser);
}

void VariantSearch::forfeit() {
  trial_.reset();
  gate_.dismiss_newcomer();
  untimed_ = adopts_ = false;
  const Variant loser = std::exchange(challenger_, {}).variant;
  if (loser != best_.variant) beaten_.insert(loser);
  builder_.release(loser);
}

void VariantSearch::give_up() {
  if (finished_ && !best()) return;
  best_ = {};
  gate_.dismiss_holder();
  gain_ = 1;
  ++version_;
  forfeit();
  finish();
}

void VariantSearch::finish() {
  finished_ = frozen_ = true;
  // What the best choice does not rely on need not be checked, nor sought again when it changes.
  if (!best_.adaptation.restricts) assumed_.apart = 0;
  if (!best_.adaptation.constants) assumed_.same = assumed_.same_ids = false;
  if (!best_.adaptation.jam.is_on()) assumed_.are_small = assumed_.are_aligned = false;
  if (trials_ != 0) note_decision();
}

void VariantSearch::note_decision() {
  const std::int64_t compared = builder_.identity_of(best_.variant, best_.adaptation.group, kind_.is_regrouped);
  // A search that has only run out of builds goes on in the next process.
  Decision decision{assumed_, best_.adaptation, seconds_, gain_, finished_ && !builder_.is_spent(), compared};
  decision.has_borrowed = has_borrowed_;
  decision.lost = lost_;
  builder_.note_decision(kind_.key, std::move(decision), best_.variant);
  // Where getting a binary holds up the launches, that is left until the search or the context ends.
  const bool is_dear = !finished_ && builder_.device().quirks.binaries_compile_all && !builder_.policy->guest;
  if (!is_exhaustive() && !is_dear) builder_.write_soon();
}

std::string VariantSearch::why_as_written() const {
  if (builder_.is_barred()) return builder_.why_barred();
  if (best() && !trusted()) return "its variant is being compared again";
  if (gate_.has_newcomer() || !gate_.has_room()) return std::string(gate_.why_waiting());
  if (finished_) return trials_ != 0 || !tried_.empty() ? "no variant was faster" : "there is nothing to change";
  if (trials_ != 0) return "no variant has been faster yet";
  return is_too_short() ? "its launches are too short to gain"
                        : "it has not yet run for long enough to pay for a build";
}

std::string VariantSearch::describe(const Choice* choice) const {
  std::string text = choice ? "adapted: " + detail::describe(choice->adaptation, choice->variant, subject())
                            : "as written: " + why_as_written();
  const Legality* legality = builder_.legality();
  if (!legality) return text;
  const std::string_view pointers = legality->against<Restrict>();
  const std::string_view integers = choice && choice->adaptation.jam.is_on() ? "" : legality->against<Constants>();
  if (!pointers.empty() && pointers == integers)
    return fmt::format("{}; it is not rewritten, since {}", text, pointers);
  if (!pointers.empty()) text += fmt::format("; its pointers are left alone, since {}", pointers);
  if (!integers.empty()) text += fmt::format("; its integers are left alone, since {}", integers);
  if (const std::string_view jam = legality->against<Flatten>(); !jam.empty() && jam != integers)
    text += fmt::format("; it is not jammed, since {}", jam);
  return text;
}

}  // namespace wavecl::detail
