#pragma once

#include "adapt/comparison_schedule.hpp"
#include "adapt/variant_builder.hpp"

namespace wavecl::detail {

/// Decides when the variants of one search are compared with the kernel as written: a newcomer before its first use,
/// and the one in use again and again. One comparison runs at a time. The caller holds the builder's lock.
class ComparisonGate {
 public:
  enum class Entrant : std::uint8_t { newcomer, holder };
  enum class Outcome : std::uint8_t { passed, undecided, failed };
  /// The seconds of one launch.
  struct Times {
    double holder;
    double plain;
  };

  explicit ComparisonGate(VariantBuilder& builder) : builder_(builder) {}

  /// Of the latest launch, for the size of the copies.
  void note_arguments(const Passed& passed);
  bool has_room() const { return copied_ <= room(); }
  /// The bytes of which there may be two copies.
  std::size_t room() const { return builder_.room_for_copies(passed_); }
  /// The expected seconds of a newcomer's comparison.
  double cost(const Times& times) const;

  enum class Manner : std::uint8_t {
    usual,
    urgent,  ///< It is compared at every chance, whatever that costs.
    frugal,  ///< The launch may be the process's only one, so the comparison does no more than it must.
  };
  void admit_newcomer(Manner manner);
  void dismiss_newcomer() { newcomer_.reset(); }
  bool has_newcomer() const { return newcomer_.has_value(); }
  /// Whether the newcomer's comparisons keep giving no evidence.
  bool is_stalled() const { return newcomer_ && newcomer_->retries() >= 2; }
  /// Another variant, which has passed, is in use from now on.
  void admit_holder(const Times& times);
  void dismiss_holder() { holder_.reset(); }

  void note_launches(std::size_t count);
  /// The launches until the next comparison is due. The largest number if none is to come, or one is due already.
  std::size_t wait() const;
  std::optional<Entrant> due() const;
  std::optional<Entrant> running() const { return running_; }
  Rounds begin(Entrant entrant);
  /// Ends the running one. A mismatch bars the kernel's variants.
  Outcome end(const Verdict& verdict, const Times& times);
  /// Why the newcomer has not passed; this completes "as written: ".
  std::string_view why_waiting() const;

 private:
  Rounds rounds_for(Entrant entrant) const;
  double estimate(const Rounds& rounds, const Times& times) const;

  VariantBuilder& builder_;
  std::optional<ComparisonSchedule> newcomer_;
  std::optional<ComparisonSchedule> holder_;
  std::optional<Entrant> running_;
  Rounds rounds_{};  ///< Of the latest.
  std::optional<Verdict::Kind> doubt_;
  std::size_t launches_meanwhile_ = 0;
  std::size_t copied_ = 0;
  std::size_t passed_ = 0;
  Manner manner_ = Manner::usual;
  bool agrees_with_itself_ = false;
  bool needs_poison_ = false;
};

}  // namespace wavecl::detail
