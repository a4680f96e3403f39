#pragma once

#include "adapt/comparison_gate.hpp"
#include "adapt/paired_trial.hpp"

namespace wavecl::detail {

/// Looks for the fastest way to run the launches that meet one set of assumptions, by climbing from the best adaptation
/// so far to a neighbour that passes its comparison and then beats it. The caller holds the builder's lock.
class VariantSearch {
 public:
  struct Choice {
    Adaptation adaptation;
    Variant variant;
    std::shared_ptr<const Code> code;
  };

  VariantSearch(VariantBuilder& builder, const LaunchKind& kind, Assumptions assumed, const Adaptation& opening)
      : builder_(builder), kind_(kind), assumed_(std::move(assumed)), opening_(opening) {}
  /// Goes on from a stored decision.
  VariantSearch(VariantBuilder& builder, const LaunchKind& kind, const Decision& stored);

  const Assumptions& assumed() const { return assumed_; }
  Subject subject() const { return {builder_.device(), builder_.kernel, assumed_, kind_, seconds_ * gain_}; }
  /// Whether the launch is one of its own. Until it has made a variant, it takes any, and drops the assumptions that it
  /// breaks.
  bool take(const Ids& ids, const Passed& passed);
  bool has_time() const { return seconds_ != 0; }
  bool has_taken() const { return has_taken_; }
  /// Null for the kernel as written.
  const Choice* best() const { return best_.adaptation != Adaptation{} ? &best_ : nullptr; }
  const Adaptation& opening() const { return opening_; }
  Standing standing() const;
  /// Whether a tuning names a group that has yet to be put to its comparison.
  bool lacks_tuned_group() const { return kind_.is_tuned && tried_.empty() && !finished_; }
  /// Whether it waits for the device to answer.
  bool is_contesting() const { return trial_ || gate_.running(); }
  /// Changes with the best choice.
  std::size_t version() const { return version_; }
  /// Whether it may yet find something.
  bool is_open() const { return !finished_ && !is_too_short() && !gate_.is_stalled() && gate_.has_room(); }

  /// Takes the next step that it can afford, and returns the job for it, if it needs one.
  VariantBuilder::Job advance();
  /// For an eager context: a step towards having a variant without any timing.
  VariantBuilder::Job open_eagerly();

  /// Null unless a comparison is due and can begin.
  const Choice* due_for_comparison() const;
  Rounds begin_comparison() { return gate_.begin(*gate_.due()); }
  void end_comparison(const Verdict& verdict);
  /// The launch cannot run the choice that is due.
  void skip_comparison();
  const ComparisonGate& gate() const { return gate_; }
  void note_launches(std::size_t count) { gate_.note_launches(count); }
  /// As `best`, but the kernel runs as written for as long as the best is being compared.
  const Choice* trusted() const { return gate_.running() == ComparisonGate::Entrant::holder ? nullptr : best(); }

  /// Who runs a launch, and what its time is wanted for.
  struct Assignment {
    const Choice* choice;   ///< As `trusted`.
    std::size_t trial = 0;  ///< Zero if it is none of a trial's.
    PairedTrial::Entry in_trial{};
  };
  Assignment assign();
  bool is_in_trial() const { return trial_.has_value(); }
  /// The time of a launch that stands for this many. Infinity if it had none.
  void tell(const Assignment& turn, double seconds, std::size_t launches);
  /// The challenger could not be launched.
  void forfeit();
  /// The best choice could not be launched or compared, so the kernel runs as written from now on.
  void give_up();

  /// As `Plan::adaptation`, for launches that run this choice.
  std::string describe(const Choice* choice) const;

 private:
  struct Surroundings {
    Adaptation best;
    Assumptions assumed;
    std::vector<Adaptation> adaptations;
  };

  bool is_exhaustive() const { return builder_.policy->mode == AdaptMode::exhaustive; }
  /// Such a launch costs the host about as much as the device, and NVIDIA's events give 6 us for an empty kernel.
  bool is_too_short() const {
    return seconds_ != 0 && seconds_ < (builder_.policy->guest ? Guest::least_launch_seconds : 12e-6) && trials_ == 0;
  }
  void freeze();
  /// The neighbours of the best. They are kept, since the cost model is too slow to ask at each look.
  const std::vector<Adaptation>& surroundings();
  std::vector<Adaptation> candidates();
  /// Whether the best has gained so much that a challenger could add little, and its comparison is dear.
  bool only_refines() const { return gain_ > 3; }
  /// The seconds that a challenger takes of the program's time, and the further use that it needs.
  double step_cost(bool needs_build) const;
  double shortfall(bool needs_build, Prospect prospect) const;
  bool can_afford(bool needs_build, Prospect prospect) const;
  /// At the first launch, with what earlier processes have left.
  VariantBuilder::Job resume();
  void judge_lone_launch(const Verdict::Times& times);
  ComparisonGate::Times times() const { return {seconds_, seconds_ * gain_}; }
  VariantBuilder::Job challenge(const Adaptation& adaptation);
  void begin_trial();
  void adopt();
  void conclude(bool won);
  void finish();
  void note_use(double seconds);
  void note_lost(const Adaptation& adaptation);
  void note_decision();
  std::string why_as_written() const;

  VariantBuilder& builder_;
  const LaunchKind& kind_;
  Assumptions assumed_;
  Adaptation opening_;
  Choice best_{};
  Choice challenger_{};
  std::optional<Surroundings> surroundings_;
  std::optional<Adaptation> building_;
  std::optional<Decision> unproven_;  ///< It is stored, but its variant is not in the cache, or has not been compared.
  ComparisonGate gate_{builder_};
  std::optional<PairedTrial> trial_;
  std::set<Adaptation> tried_;
  std::set<std::string> lost_;  ///< As `Decision::lost`.
  std::set<Variant> beaten_;    ///< They lost with the best group of their time, and are not built again for another.
  std::size_t trials_ = 0;
  std::size_t version_ = 0;
  double seconds_ = 0;  ///< Of a launch of the best.
  double gain_ = 1;
  double used_ = 0;             ///< By all its launches, had they run as written.
  double cost_in_savings_ = 0;  ///< Of the step that has begun, if earlier processes pay for it.
  bool has_resumed_ = false;
  bool has_record_ = false;    ///< It goes on from a stored decision.
  bool has_borrowed_ = false;  ///< As `Decision::has_borrowed`.
  bool is_on_credit_ = false;  ///< The challenger's comparison is that one.
  bool has_built_ = false;
  bool has_taken_ = false;
  bool frozen_ = false;
  bool adopts_ = false;   ///< The challenger needs no trial.
  bool untimed_ = false;  ///< The best has yet to show that it beats the kernel as written.
  bool finished_ = false;
};

}  // namespace wavecl::detail
