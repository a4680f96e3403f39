#include "adapt/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/background.hpp"

namespace wavecl::detail {

VariantSearch::VariantSearch(Workshop& workshop, const Kind& kind, const Decision& stored)
    : VariantSearch(workshop, kind, stored.habit, stored.adaptation) {
  frozen_ = true;
  // The source has not been studied, so only the class vouches for another group. The cache vouches for the rest.
  const KernelFacts& facts = workshop.kernel.facts;
  if (!kind.may_regroup || facts.synchronises || std::ranges::any_of(facts.group, &GroupUse::depends))
    opening_.group = {};
  const Variant variant = variant_for(opening_, subject());
  const auto code = opening_ == Adaptation{} ? nullptr : workshop.load(variant);
  if (!code && opening_ != Adaptation{}) {
    unbuilt_ = stored;
    return;
  }
  best_ = {opening_, variant, code};
  version_ = code ? 1 : 0;
  tried_ = {Adaptation{}, opening_};
  gain_ = stored.gain;
  finished_ = stored.finished;
}

bool VariantSearch::take(const Ids& ids, const Passed& passed) {
  if (!frozen_) habit_.include(ids, passed);
  const bool is_own = habit_.admits(ids) && habit_.admits(passed);
  has_taken_ = has_taken_ || is_own;
  return is_own;
}

void VariantSearch::freeze() {
  narrow(habit_, *workshop_.leeway());
  frozen_ = true;
}

Workshop::Job VariantSearch::open_eagerly() {
  if (!tried_.empty() || workshop_.is_busy() || finished_) return {};
  if (!workshop_.leeway()) return workshop_.is_spent() ? Workshop::Job{} : workshop_.study();
  freeze();
  const Adaptation adaptation = allowed_part(opening_, subject(), *workshop_.leeway());
  const Variant variant = variant_for(adaptation, subject());
  const auto code = workshop_.code(variant);
  if (!code && adaptation != Adaptation{} && !workshop_.is_spent()) return workshop_.build(variant);
  tried_.insert(adaptation);
  if (adaptation == Adaptation{} || !code || !*code) return {};
  best_ = {adaptation, variant, *code};
  ++version_;
  untimed_ = !unbuilt_ || unbuilt_->adaptation != adaptation;
  if (untimed_) return {};
  tried_.insert(Adaptation{});
  gain_ = unbuilt_->gain;
  finished_ = unbuilt_->finished;
  seconds_ = unbuilt_->seconds;
  note_decision();
  return {};
}

std::vector<Adaptation> VariantSearch::candidates() const {
  if (building_) return {*building_};
  if (untimed_) return {Adaptation{}};
  const Leeway& leeway = *workshop_.leeway();
  std::vector<Adaptation> adaptations = neighbours(best_.adaptation, subject(), leeway, seconds_);
  // What was best for like launches is worth a try as a whole.
  const Adaptation opening = allowed_part(opening_, subject(), leeway);
  if (best_.adaptation == Adaptation{} && route_for(opening, variant_for(opening, subject()), subject(), habit_.ids))
    adaptations.insert(adaptations.begin(), opening);
  std::erase_if(adaptations, [&](const Adaptation& adaptation) {
    const Variant variant = variant_for(adaptation, subject());
    const auto code = workshop_.code(variant);
    return adaptation == Adaptation{} || tried_.contains(adaptation) ||
           (code ? !*code : workshop_.is_spent() || beaten_.contains(variant));
  });
  return adaptations;
}

bool VariantSearch::can_afford(bool needs_build, bool is_promising) const {
  if (is_exhaustive()) return true;
  const Budget& budget = workshop_.policy->budget;
  const double build = needs_build ? workshop_.build_seconds() : 0;
  // A challenger may well be twice as slow, for a launch or two.
  const double cost = workshop_.shape_cost() + (needs_build ? workshop_.build_cost() : 0) + seconds_;
  constexpr double least_use = 0.02;
  return used_ * gain_ >= built_ + 2 * std::max({build, cost, least_use}) && budget.allows(cost, is_promising) &&
         budget.allows_risk(build, is_promising);
}

Workshop::Job VariantSearch::advance() {
  if (finished_ || duel_ || workshop_.is_busy() || seconds_ == 0 || is_too_short()) return {};
  if (!workshop_.leeway()) {
    if (workshop_.is_spent()) finished_ = true;
    const bool pays = used_ >= 5 * workshop_.study_seconds() &&
                      workshop_.policy->budget.allows_risk(workshop_.study_seconds(), false);
    return !finished_ && (pays || is_exhaustive()) ? workshop_.study() : Workshop::Job{};
  }
  const Leeway& leeway = *workshop_.leeway();
  narrow(habit_, leeway);
  constexpr std::size_t most_duels = 48;
  const std::vector<Adaptation> adaptations = duels_ < most_duels ? candidates() : std::vector<Adaptation>{};
  if (adaptations.empty()) finish();
  for (const Adaptation& adaptation : adaptations) {
    const Variant variant = variant_for(adaptation, subject());
    const auto code = adaptation == Adaptation{} ? std::shared_ptr<const Code>() : workshop_.code(variant);
    const bool is_first = adaptation.restricts != best_.adaptation.restricts && built_ == 0;
    const bool is_promising =
        is_first && (leeway.accumulates || (workshop_.shape_cost() != 0 && workshop_.kernel.facts.has_loops));
    if (!building_ && !can_afford(!code, is_promising)) {
      // Where a trial in another group is all but free, it need not wait for a build to be paid for.
      if (workshop_.shape_cost() != 0) break;
      continue;
    }
    freeze();
    if (!code && !building_) {
      building_ = adaptation;
      built_ += workshop_.build_seconds();
      workshop_.policy->budget.note_spent(workshop_.build_cost());
      return workshop_.build(variant);
    }
    building_.reset();
    tried_.insert(adaptation);
    if (adaptation != Adaptation{} && (!code || !*code)) break;
    challenger_ = {adaptation, variant, *code};
    duel_.emplace(workshop_.device().quirks.compiles_for_group);
    ++duels_;
    workshop_.policy->budget.note_spent(workshop_.shape_cost());
    break;
  }
  return {};
}

VariantSearch::Turn VariantSearch::next_turn() {
  const auto turn = duel_ ? duel_->next() : std::nullopt;
  if (!turn) return {best()};
  return {!turn->challenger ? best() : challenger_.code ? &challenger_ : nullptr, duels_, *turn};
}

void VariantSearch::tell(const Turn& turn, double seconds, std::size_t launches) {
  Budget& budget = workshop_.policy->budget;
  const bool is_challenger = turn.duel != 0 && turn.in_duel.challenger;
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
    used_ += total;
    budget.note_used(total);
    budget.note_saved(total * (gain_ - 1));
  }
  if (!duel_ || turn.duel != duels_) return;
  duel_->tell(turn.in_duel, seconds);
  if (const Duel::Verdict verdict = duel_->verdict(); verdict != Duel::Verdict::open)
    conclude(verdict == Duel::Verdict::won);
}

void VariantSearch::conclude(bool won) {
  const double ratio = duel_->ratio();
  // Where the kernel as written is the challenger, the ratio is the gain itself.
  if (untimed_ != won && std::isfinite(ratio)) gain_ = untimed_ ? std::max(ratio, 1.0) : gain_ / ratio;
  if (won) {
    std::swap(best_, challenger_);
    seconds_ *= ratio;
    ++version_;
  }
  const bool is_news = untimed_ || won;
  forfeit();
  if (is_news) note_decision();
}

void VariantSearch::forfeit() {
  duel_.reset();
  untimed_ = false;
  const Variant loser = std::exchange(challenger_, {}).variant;
  if (loser != best_.variant) beaten_.insert(loser);
  workshop_.release(loser);
}

void VariantSearch::give_up() {
  best_ = {};
  gain_ = 1;
  ++version_;
  forfeit();
  finish();
}

void VariantSearch::finish() {
  finished_ = frozen_ = true;
  // What the best choice does not rely on need not be checked, nor sought again when it changes.
  if (!best_.adaptation.restricts) habit_.apart = 0;
  if (!best_.adaptation.constants) habit_.same = habit_.same_ids = false;
  if (duels_ != 0) note_decision();
}

void VariantSearch::note_decision() {
  workshop_.note_decision(kind_.key, {habit_, best_.adaptation, seconds_, gain_, finished_}, best_.variant);
  // Where getting a binary holds up the launches, that is left until the search or the context ends.
  if (is_exhaustive() || (!finished_ && workshop_.device().quirks.binaries_compile_all)) return;
  run_in_background([workshop = workshop_.shared_from_this()] { workshop->write_pending(); });
}

std::string VariantSearch::describe(const Choice* choice) const {
  std::string text = choice           ? "adapted: " + detail::describe(choice->adaptation, choice->variant, subject())
                     : finished_      ? (duels_ != 0 || !tried_.empty() ? "as written: no variant was faster"
                                                                        : "as written: there is nothing to change")
                     : duels_ != 0    ? "as written: no variant has been faster yet"
                     : is_too_short() ? "as written: its launches are too short to gain"
                                      : "as written: it has not yet run for long enough to pay for a build";
  const Leeway* leeway = workshop_.leeway();
  if (!leeway) return text;
  if (!leeway->against_restrict.empty() && leeway->against_restrict == leeway->against_constants)
    return fmt::format("{}; it is not rewritten, since {}", text, leeway->against_restrict);
  if (!leeway->against_restrict.empty()) text += "; its pointers are left alone, since " + leeway->against_restrict;
  if (!leeway->against_constants.empty()) text += "; its integers are left alone, since " + leeway->against_constants;
  return text;
}

}  // namespace wavecl::detail
