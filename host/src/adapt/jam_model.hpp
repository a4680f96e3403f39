#pragma once

// Which ways of jamming a kernel are worth a build, and in which order.

#include "adapt/assumptions.hpp"
#include "compiler/passes/legality.hpp"

namespace wavecl::detail {

/// By default the kernel is not jammed.
struct Jamming {
  static constexpr std::size_t most_ahead = 128;

  JamShape shape{};
  std::size_t ahead = 1;  ///< As `RunAhead::turns`.
  Size3 group{0, 0, 0};   ///< In work-items.

  auto operator<=>(const Jamming&) const = default;  // NOLINT(modernize-use-nullptr)
  bool is_on() const { return group[0] != 0; }
};

/// One kernel's launches on one device.
struct JamCase {
  const Profile& profile;
  const KernelInfo& kernel;
  const Legality& legality;
  const Ids& ids;
  bool may_keep_barriers = true;  ///< Otherwise a kernel that has any is jammed only into a group of one.
  bool is_aligned = true;         ///< The buffers are, as `RunAhead::is_aligned` has it, and so seem to be their rows.
  double seconds = 0;             ///< Of a launch as written. Zero if none has been timed.
};

/// The same with a group that suits the launch, if it has none or may not choose one. Not `is_on` if it cannot be.
Jamming fitted(Jamming jamming, const JamCase& of);

/// Over the kernel as written. It is a guess, which only a trial bears out.
double forecast_gain(const Jamming& jamming, const JamCase& of);

struct JamForecast {
  Jamming jamming;
  double gain;
};
/// The best few, which differ much from each other. The first is the most promising.
std::vector<JamForecast> promising_jammings(const JamCase& of);
/// Those that are one short step away, the most promising first.
std::vector<Jamming> nearby_jammings(const Jamming& from, const JamCase& of);

}  // namespace wavecl::detail
