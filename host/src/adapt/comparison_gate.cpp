#include "adapt/comparison_gate.hpp"

namespace wavecl::detail {
namespace {

/// What a comparison takes besides the device's time: its allocations, and the stall until its verdict.
constexpr double host_seconds = 1e-3;

double in_launches(double seconds, const ComparisonGate::Times& times) {
  // Where no launch has been timed, the cost is that of the launches alone.
  return times.holder != 0 ? seconds / std::max(times.holder, 1e-6) : 4;
}

}  // namespace

void ComparisonGate::note_arguments(const Passed& passed) {
  copied_ = passed_ = 0;
  for (const Region& region : passed.regions) {
    const auto is_same = [&](const Region& other) {
      return passed.values[other.parameter].word == passed.values[region.parameter].word;
    };
    if (&*std::ranges::find_if(passed.regions, is_same) != &region) continue;
    passed_ += region.whole_bytes;
    const auto writes = [&](const Region& each) {
      return is_same(each) && may_be_written(builder_.kernel, each.parameter);
    };
    if (std::ranges::any_of(passed.regions, writes)) copied_ += region.whole_bytes;
  }
}

Rounds ComparisonGate::rounds_for(Entrant entrant) const {
  if (entrant == Entrant::holder) return {};
  // Only these can differ from themselves without a fault.
  const bool may_differ = builder_.kernel.facts.exchanges;
  return {!agrees_with_itself_ && (manner_ != Manner::frugal || may_differ),
          needs_poison_ || manner_ == Manner::urgent};
}

double ComparisonGate::estimate(const Rounds& rounds, const Times& times) const {
  // For a copy and a look at it. A CPU's new pages cost most.
  const double seconds_a_byte = builder_.shares_cores() ? 1e-9 : 1e-11;
  const auto launches = static_cast<double>(rounds.launches());
  return host_seconds + launches * times.plain + (times.plain - times.holder) +
         (launches + 1) * seconds_a_byte * static_cast<double>(copied_);
}

double ComparisonGate::cost(const Times& times) const { return estimate(rounds_for(Entrant::newcomer), times); }

void ComparisonGate::admit_newcomer(Manner manner) {
  newcomer_.emplace();
  manner_ = manner;
  doubt_.reset();
}

void ComparisonGate::admit_holder(const Times& times) {
  holder_.emplace().repeat(in_launches(estimate({}, times) + 2 * (times.plain - times.holder), times));
}

void ComparisonGate::note_launches(std::size_t count) {
  if (running_) launches_meanwhile_ += count;
  if (newcomer_) newcomer_->note_launches(count);
  if (holder_) holder_->note_launches(count);
}

std::size_t ComparisonGate::wait() const {
  const auto wait_of = [](const auto& schedule) {
    return schedule && !schedule->is_due() ? schedule->wait() : SIZE_MAX;
  };
  return std::min(wait_of(newcomer_), wait_of(holder_));
}

std::optional<ComparisonGate::Entrant> ComparisonGate::due() const {
  if (running_) return std::nullopt;
  if (holder_ && holder_->is_due()) return Entrant::holder;
  if (newcomer_ && newcomer_->is_due()) return Entrant::newcomer;
  return std::nullopt;
}

Rounds ComparisonGate::begin(Entrant entrant) {
  running_ = entrant;
  launches_meanwhile_ = 0;
  return rounds_ = rounds_for(entrant);
}

ComparisonGate::Outcome ComparisonGate::end(const Verdict& verdict, const Times& times) {
  using enum Verdict::Kind;
  const bool was_holder = std::exchange(running_, std::nullopt) == Entrant::holder;
  const double launch = times.holder != 0 ? std::min(times.holder, verdict.times.plain) : verdict.times.plain;
  double spent = verdict.times.whole != 0    ? verdict.times.whole - launch + host_seconds
                 : verdict.kind == no_copies ? host_seconds
                                             : estimate(rounds_, times);
  // Those launches have run as written.
  if (was_holder) spent += static_cast<double>(launches_meanwhile_) * (times.plain - times.holder);
  builder_.policy->budget.note_compared(spent);

  if (verdict.kind == differs || verdict.kind == differs_from_itself) builder_.note_mismatch(verdict);
  std::optional<ComparisonSchedule>& schedule = was_holder ? holder_ : newcomer_;
  if (builder_.is_barred() || !schedule || verdict.kind == unlaunchable || (was_holder && verdict.kind == no_copies))
    return Outcome::failed;
  if (was_holder) {
    schedule->repeat(in_launches(spent, times));
    return Outcome::passed;
  }
  if (verdict.kind == same) {
    agrees_with_itself_ = true;
    return Outcome::passed;
  }
  doubt_ = verdict.kind;
  const bool tries_poison = verdict.kind == unchanged && !rounds_.poisons;
  needs_poison_ = needs_poison_ || tries_poison;
  schedule->retry(in_launches(spent, times), manner_ == Manner::urgent || tries_poison);
  return Outcome::undecided;
}

std::string_view ComparisonGate::why_waiting() const {
  if (doubt_ == Verdict::Kind::no_copies || !has_room()) return "its arguments cannot be copied for a comparison";
  if (doubt_) return "its outputs have shown nothing by which to compare a variant";
  return "a variant awaits its comparison";
}

}  // namespace wavecl::detail
