#pragma once

// The changes that adapting can make, which of them to try next, and the variant that they come to. None of it calls
// OpenCL.

#include "adapt/budget.hpp"
#include "adapt/jam_model.hpp"

namespace wavecl::detail {

/// By default it is the kernel as written.
struct Adaptation {
  bool restricts = false;
  bool constants = false;
  Jamming jam{};
  Size3 group{0, 0, 0};  ///< Zeros keep the plan's. A jammed kernel has its own.

  auto operator<=>(const Adaptation&) const = default;  // NOLINT(modernize-use-nullptr)
  /// Names it in a stored decision.
  std::string key() const;
};

/// What all the searches for one kind of launch have in common.
struct LaunchKind {
  std::string key;
  bool offsets;       ///< As `Variant::offsets`.
  bool may_regroup;   ///< The group is WaveCL's to choose.
  bool is_regrouped;  ///< As `PlainLaunch::is_regrouped`. Every adaptation then changes the group.
  bool is_tuned;      ///< That group is a tuning's, so it is tried at once.
  /// The driver compiles for each group, and must not do so in this process. So a variant has one group throughout.
  bool has_fixed_group;
  bool seems_brief;  ///< Few ids and no loop: timing a launch would cost more than the launch.
};

/// The launches that one search is for.
struct Subject {
  const OpenDevice& device;
  const KernelInfo& kernel;
  const Assumptions& assumed;
  const LaunchKind& kind;
  double seconds = 0;  ///< As `JamCase::seconds`.
};

/// Leaves only the assumptions that a variant may make use of.
void narrow(Assumptions& assumed, const Legality& legality);

/// The adaptation without what is not allowed, or would change nothing.
Adaptation allowed_part(Adaptation adaptation, const Subject& subject, const Legality& legality);

/// What to try first, if `wanted` is what would be tried of any kernel. It is jammed too where that promises a gain.
Adaptation first_adaptation(Adaptation wanted, const Subject& subject, const Legality& legality);

/// What to try against the best adaptation so far, the most promising first.
std::vector<Adaptation> neighbours(const Adaptation& best, const Subject& subject, const Legality& legality);

/// Of the first adaptation of a kernel.
Prospect prospect_of(const Adaptation& adaptation, const Subject& subject, const Legality& legality);

Variant variant_for(const Adaptation& adaptation, const Subject& subject);

/// How a variant runs these ids, but for its code. Nothing if it cannot.
std::optional<Route> route_for(const Adaptation& adaptation, const Variant& variant, const Subject& subject,
                               const Ids& ids);

/// Such as "restrict on a, b; n = 1024; groups of 16x16".
std::string describe(const Adaptation& adaptation, const Variant& variant, const Subject& subject);

}  // namespace wavecl::detail
