#include "adapt/paired_trial.hpp"

#include "adapt/budget.hpp"
#include "testing.hpp"

namespace {

using wavecl::detail::PairedTrial;

struct PairedTrialOutcome {
  bool won;
  std::size_t challenger_launches;
};

/// `work` gives the incumbent's time for each launch, and the challenger takes `ratio` times that.
PairedTrialOutcome fight(bool noisy, double ratio, const std::function<double(std::size_t)>& work) {
  PairedTrial trial(noisy);
  std::size_t launches = 0;
  for (std::size_t i = 0; trial.verdict() == PairedTrial::Verdict::open; ++i) {
    const PairedTrial::Entry turn = trial.next().value_or(PairedTrial::Entry{SIZE_MAX, false});
    launches += turn.challenger ? 1 : 0;
    trial.tell(turn, work(i) * (turn.challenger ? ratio : 1));
  }
  return {trial.verdict() == PairedTrial::Verdict::won, launches};
}

TEST_SUITE("host") {
  TEST_CASE("a paired trial is short if the gap is wide, and keeps the incumbent if there is none") {
    const auto steady = [](std::size_t) { return 1.0; };
    CHECK((!fight(false, 2, steady).won && fight(false, 2, steady).challenger_launches == 1));
    CHECK((fight(false, 0.5, steady).won && fight(false, 0.5, steady).challenger_launches == 2));
    CHECK((fight(false, 0.96, steady).won && !fight(false, 0.995, steady).won));
  }

  TEST_CASE("neither a trend, a rhythm nor noise in the program's work wins a paired trial") {
    CHECK_FALSE(fight(false, 1, [](std::size_t i) { return 100.0 - static_cast<double>(i); }).won);
    CHECK_FALSE(fight(false, 1, [](std::size_t i) { return i % 2 == 0 ? 1.0 : 1.2; }).won);
    std::mt19937 engine(1);
    const auto noise = [&](std::size_t) { return 1 + static_cast<double>(engine() % 1000) * 1e-4; };
    std::array<int, 2> wins{};
    for (int round = 0; round < 1000; ++round) {
      wins[0] += fight(true, 1, noise).won ? 1 : 0;
      wins[1] += fight(true, 0.85, noise).won ? 1 : 0;
    }
    CHECK(wins[0] < 50);
    CHECK(wins[1] > 990);
  }

  TEST_CASE("a paired trial asks for no more launches while their times are out") {
    PairedTrial trial(false);
    CHECK((trial.next() && trial.next() && !trial.next()));
  }

  TEST_CASE("the budget is a small share of the time used, and half of the time saved") {
    wavecl::detail::Budget budget;
    using detail::Prospect;
    const auto allows = [&](double seconds, Prospect prospect = Prospect::unknown) {
      return budget.shortfall(seconds, prospect) == 0;
    };
    budget.note_used(10);
    CHECK((allows(0.39) && !allows(0.41) && allows(1.9, Prospect::good)));
    CHECK((!allows(2.1, Prospect::good) && allows(3.9, Prospect::great)));
    budget.note_spent(0.4);
    CHECK_FALSE(allows(0.1));
    budget.note_saved(0.3);
    CHECK(allows(0.1));
    // However much is saved, refining takes a fifth of the use.
    budget.note_saved(1000);
    budget.note_refining(1.5);
    CHECK((budget.allows_refining(0.4) && !budget.allows_refining(0.6)));
  }

  TEST_CASE("short processes save up for a step, once, unless it would take much of one") {
    detail::Savings savings{.use = 3, .last_use = 0.5};
    constexpr double share = 0.03125;
    CHECK(savings.shortfall(0.125, share) == 1);
    CHECK(savings.shortfall(0.0625, share) == 0);
    CHECK(savings.spend(0.0625, share) == 2);
    CHECK(savings.shortfall(0.0625, share) == 1);
    savings.use = 1000;
    CHECK(std::isinf(savings.shortfall(0.13, share)));
  }
}

}  // namespace
