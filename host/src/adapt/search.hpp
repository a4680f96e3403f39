#pragma once

#include "adapt/duel.hpp"
#include "adapt/workshop.hpp"

namespace wavecl::detail {

/// Looks for the fastest way to run the launches of one habit, by climbing from the best adaptation so far to a
/// neighbour that beats it. The caller holds the workshop's lock.
class VariantSearch {
 public:
  struct Choice {
    Adaptation adaptation;
    Variant variant;
    std::shared_ptr<const Code> code;
  };
  /// What all the searches for one kind of launch have in common.
  struct Kind {
    std::string key;
    bool offsets;
    bool may_regroup;
    bool seems_brief;  ///< Few ids and no loop: timing a launch would cost more than the launch.
  };

  VariantSearch(Workshop& workshop, const Kind& kind, Habit habit, const Adaptation& opening)
      : workshop_(workshop), kind_(kind), habit_(std::move(habit)), opening_(opening) {}
  /// Goes on from a stored decision.
  VariantSearch(Workshop& workshop, const Kind& kind, const Decision& stored);

  const Habit& habit() const { return habit_; }
  Subject subject() const { return {workshop_.device(), workshop_.kernel, habit_, kind_.offsets, kind_.may_regroup}; }
  /// Whether the launch is one of its own. Until it has made a variant, it takes any, and widens its habit.
  bool take(const Ids& ids, const Passed& passed);
  bool has_time() const { return seconds_ != 0; }
  bool has_taken() const { return has_taken_; }
  /// Null for the kernel as written.
  const Choice* best() const { return best_.adaptation != Adaptation{} ? &best_ : nullptr; }
  const Adaptation& opening() const { return opening_; }
  /// Of the best over the kernel as written, once that has been measured.
  std::optional<double> gain() const { return untimed_ ? std::nullopt : std::optional(gain_); }
  /// Whether it goes on from a stored decision whose variant is still to be built.
  bool lacks_variant() const { return unbuilt_ && tried_.empty(); }
  /// Changes with the best choice.
  std::size_t version() const { return version_; }
  /// Whether it may yet find something.
  bool is_open() const { return !finished_ && !is_too_short(); }

  /// Takes the next step that it can afford, and returns the job for it, if it needs one.
  Workshop::Job advance();
  /// For an eager context: a step towards having a variant without any timing.
  Workshop::Job open_eagerly();

  /// Who runs a launch, and what its time is wanted for.
  struct Turn {
    const Choice* choice;  ///< As `best`.
    std::size_t duel = 0;  ///< Zero if it is none of a duel's.
    Duel::Turn in_duel{};
  };
  Turn next_turn();
  bool is_duelling() const { return duel_.has_value(); }
  /// The time of a launch that stands for this many. Infinity if it had none.
  void tell(const Turn& turn, double seconds, std::size_t launches);
  /// The challenger could not be launched.
  void forfeit();
  /// The best choice could not be launched, so the kernel runs as written from now on.
  void give_up();

  /// As `Plan::adaptation`, for launches that run this choice.
  std::string describe(const Choice* choice) const;

 private:
  bool is_exhaustive() const { return workshop_.policy->mode == AdaptMode::exhaustive; }
  /// Such a launch costs the host about as much as the device, and NVIDIA's events give 6 us for an empty kernel.
  bool is_too_short() const { return seconds_ != 0 && seconds_ < 12e-6 && duels_ == 0; }
  void freeze();
  std::vector<Adaptation> candidates() const;
  bool can_afford(bool needs_build, bool is_promising) const;
  void conclude(bool won);
  void finish();
  void note_decision();

  Workshop& workshop_;
  const Kind& kind_;
  Habit habit_;
  Adaptation opening_;
  Choice best_{};
  Choice challenger_{};
  std::optional<Adaptation> building_;
  std::optional<Decision> unbuilt_;
  std::optional<Duel> duel_;
  std::set<Adaptation> tried_;
  std::set<Variant> beaten_;  ///< They lost with the best group of their time, and are not built again for another.
  std::size_t duels_ = 0;
  std::size_t version_ = 0;
  double seconds_ = 0;  ///< Of a launch of the best.
  double gain_ = 1;
  double used_ = 0;   ///< By all its launches.
  double built_ = 0;  ///< Seconds of builds.
  bool has_taken_ = false;
  bool frozen_ = false;
  bool untimed_ = false;  ///< The best has yet to show that it beats the kernel as written.
  bool finished_ = false;
};

}  // namespace wavecl::detail
