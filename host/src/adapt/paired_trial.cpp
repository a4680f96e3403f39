#include "adapt/paired_trial.hpp"

#include <algorithm>
#include <cmath>

namespace wavecl::detail {

std::optional<PairedTrial::Entry> PairedTrial::next() {
  // Until the challenger is known not to be a disaster, it runs only once.
  const std::size_t most_open = answered_ == 0 ? 1 : 4;
  const std::size_t pair = turns_ / 2;
  if (pair >= answered_ + most_open) return std::nullopt;
  pairs_.resize(pair + 1);
  return Entry{pair, turns_++ % 2 == pair % 2};
}

void PairedTrial::tell(Entry turn, double seconds) {
  auto& [incumbent, challenger] = pairs_.at(turn.pair);
  (turn.challenger ? challenger : incumbent) = seconds;
  if (incumbent == 0 || challenger == 0) return;
  ++answered_;
  const double ratio = std::isinf(incumbent) ? INFINITY : challenger / incumbent;
  if (!noisy_ || turn.pair != 0) ratios_.insert(std::ranges::upper_bound(ratios_, ratio), ratio);
}

double PairedTrial::ratio() const {
  return (ratios_.at((ratios_.size() - 1) / 2) + ratios_.at(ratios_.size() / 2)) / 2;
}

PairedTrial::Verdict PairedTrial::verdict() const {
  const std::size_t count = ratios_.size();
  if (count == 0) return Verdict::open;
  const double best = ratios_.front();
  const double worst = ratios_.back();
  const std::size_t few = noisy_ ? 2 : 1;
  if (best > 3 || (count >= few && best > 1.3) || (count >= few + 2 && best > 0.985)) return Verdict::lost;
  if ((count >= few + 1 && worst < 0.6) || (count >= 2 * few + 2 && worst < 0.93)) return Verdict::won;
  if (count < 8) return Verdict::open;
  // By chance, seven of eight fall on one side once in thirty times, and the median must be clear of it besides.
  const auto wins = static_cast<std::size_t>(std::ranges::lower_bound(ratios_, 0.995) - ratios_.begin());
  const bool is_last = count >= 8 * few + 8;
  if (ratio() < 0.975 && wins * 8 >= count * (is_last ? 6 : 7)) return Verdict::won;
  return is_last || ratio() > 0.99 ? Verdict::lost : Verdict::open;
}

}  // namespace wavecl::detail
