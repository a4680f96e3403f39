#include "tune/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "support/math.hpp"

namespace wavecl::detail {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<std::vector<double>> coordinates(const std::vector<Trial>& space) {
  const auto scaled = [](auto value) { return std::asinh(2 * static_cast<double>(value)); };
  std::vector<std::vector<double>> points;
  for (const Trial& trial : space) {
    std::vector<double>& point = points.emplace_back();
    for (const auto& [name, value] : trial.parameters) point.push_back(scaled(value));
    for (const std::size_t size : {trial.group[0], trial.group[1], trial.group[2], volume(trial.group)})
      point.push_back(scaled(size));
  }
  return points;
}

/// Whether more rounds would tell nothing new of `trial` beside `leader`: it is slower by more than the noise, or the
/// noise is below 1%. Ratios within a round are compared, since drift cancels in them.
bool is_settled(const Trial& trial, const Trial& leader) {
  Trial ratios;
  for (std::size_t round = 0; round < trial.times.size(); ++round)
    ratios.times.push_back(leader.times[round] > 0 ? trial.times[round] / leader.times[round] : 1);
  const double ratio = ratios.seconds();
  for (double& each : ratios.times) each = std::abs(each - ratio);
  // About two standard errors of the median.
  const double noise = 3.7 * ratios.seconds() / std::sqrt(static_cast<double>(ratios.times.size()));
  return ratio - 1 > noise || noise < 0.01;
}

void add_time(Trial& trial, const Experiment& experiment) {
  try {
    trial.times.push_back(experiment.time(trial));
  } catch (const Error& error) {
    trial.outcome = Trial::Outcome::launch_failed;
    trial.note = error.what();
  }
}

/// Times the leaders and the reference, which is the first trial, again: in turn, so that drift hits all alike, until
/// the fastest stands clear of each or they tie.
void settle_ranking(std::vector<Trial>& trials, const Experiment& experiment, Clock::time_point deadline) {
  constexpr std::size_t most_entrants = 40;
  constexpr std::size_t most_finalists = 10;
  constexpr std::size_t least_rounds = 11;
  constexpr std::size_t most_rounds = 101;
  constexpr double far_behind = 1.25;
  // First times were taken at different moments, and a shared machine can halve its speed between them.
  constexpr double hopeless = 2.5;
  std::ranges::stable_sort(trials.begin() + 1, trials.end(), {}, &Trial::seconds);
  const double fastest = std::ranges::min(trials, {}, &Trial::seconds).seconds();
  auto racing = std::span(trials).first(std::min(trials.size(), most_entrants));
  while (racing.size() > 1 && racing.back().seconds() > hopeless * fastest) racing = racing.first(racing.size() - 1);
  // The first three rounds run whatever the time, so they must fit what is left of it.
  const double affordable = std::chrono::duration<double>(deadline - Clock::now()).count() / 3;
  double round_seconds = 0;
  for (const Trial& trial : racing) round_seconds += trial.seconds();
  for (; racing.size() > 3 && round_seconds > affordable; racing = racing.first(racing.size() - 1))
    round_seconds -= racing.back().seconds();
  if (racing.size() < 2 || Clock::now() > deadline) {
    std::ranges::stable_sort(trials, {}, &Trial::seconds);
    return;
  }
  for (Trial& trial : racing) trial.times.clear();
  for (std::size_t round = 1; round <= most_rounds && (round <= 3 || Clock::now() < deadline); ++round) {
    for (Trial& trial : racing) add_time(trial, experiment);
    std::ranges::stable_sort(racing, {}, &Trial::seconds);
    // The field narrows, but close rivals stay to the end, so that their medians cover the same stretch of time.
    const auto is_out = [&](const Trial& last) {
      if (last.outcome != Trial::Outcome::correct) return true;
      if (round < 3) return false;
      return racing.size() > std::max(most_finalists, 3 * most_entrants / round) ||
             last.seconds() > (round < least_rounds ? far_behind * far_behind : far_behind) * racing[0].seconds();
    };
    while (racing.size() > 1 && is_out(racing.back())) racing = racing.first(racing.size() - 1);
    if (racing.size() == 1 || (round >= least_rounds && std::ranges::all_of(racing, [&](const Trial& trial) {
                                 return is_settled(trial, racing[0]);
                               })))
      break;
  }
  // The winner is one that raced to the end: the others' times are older, and the machine may have slowed since.
  std::ranges::stable_sort(trials.begin() + std::ssize(racing), trials.end(), {}, &Trial::seconds);
  std::stable_partition(trials.begin(), trials.end(),
                        [](const Trial& trial) { return trial.outcome == Trial::Outcome::correct; });
}

}  // namespace

TuneResult search(std::vector<Trial> space, std::size_t seeds, const Experiment& experiment,
                  const TuneOptions& options) {
  constexpr std::size_t small_space = 128;
  const auto start = Clock::now();
  const auto budget =
      std::chrono::duration_cast<Clock::duration>(std::min(options.budget, std::chrono::duration<double>(1e7)));
  const std::size_t usual =
      space.size() <= small_space ? space.size() : std::max<std::size_t>(75, space.size() * 15 / 100);
  const std::size_t most = std::clamp<std::size_t>(options.max_trials.value_or(usual), 1, space.size());
  TuneResult result;
  result.space = space.size();
  Guide guide(coordinates(space));
  std::size_t best = 0;
  // The last tenth of the budget is for settling the ranking.
  for (std::size_t done = 0; done < most && (done < seeds || Clock::now() < start + budget * 9 / 10); ++done) {
    const double progress =
        std::max(static_cast<double>(done) / static_cast<double>(most), (Clock::now() - start) / options.budget);
    const std::size_t next = done < seeds ? done : guide.suggest(std::min(progress, 1.0));
    Trial& trial = result.trials.emplace_back(space[next]);
    experiment.verify(trial);
    if (done == 0 && trial.outcome != Trial::Outcome::correct) {
      throw ArgumentError(fmt::format("tune: the reference configuration must work, and it does not. {}", trial.note));
    }
    // The checked run also warmed up. One that is far behind is not worth many more.
    const double leading = done == 0 ? INFINITY : result.trials[best].seconds();
    trial.times.clear();
    while (trial.outcome == Trial::Outcome::correct && trial.times.size() < 5 &&
           (trial.times.size() < 2 || trial.seconds() < 1.5 * leading)) {
      add_time(trial, experiment);
    }
    guide.tell(next, trial.seconds());
    if (trial.seconds() < leading) best = done;
    if (done + 1 == seeds || (done >= seeds && best == done)) experiment.improved(result.trials[best]);
    if (options.progress) options.progress(trial, done + 1, most);
  }
  settle_ranking(result.trials, experiment, start + budget);
  if (result.best().outcome != Trial::Outcome::correct)
    throw Error("tune: no configuration kept working. " + result.best().note);
  for (const Trial& trial : result.trials) {
    if (trial.parameters == space[0].parameters && trial.group == space[0].group)
      result.default_seconds = trial.seconds();
  }
  experiment.improved(result.best());
  return result;
}

}  // namespace wavecl::detail
