#include "adapt/adaptation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/math.hpp"

namespace wavecl::detail {
namespace {

/// The work-items that a variant is launched on.
Ids items_of(const Adaptation& adaptation, const Variant& variant, Ids ids) {
  if (adaptation.group[0] != 0) ids.group = adaptation.group;
  if (variant.share.ids == 1) return ids;
  ids.size = variant.items();
  ids.origin.at(variant.share.dimension) = 0;
  return ids;
}

/// A bad group can be thirty times slower, and each trial runs on the program's time. So the steps are short.
std::vector<Size3> nearby_groups(const Size3& group, const Subject& subject) {
  const Profile& profile = subject.device.profile;
  const bool cpu = profile.kind == DeviceKind::cpu;
  std::vector<Size3> groups;
  // Each number is a count of doublings.
  const auto add = [&](std::array<int, 3> steps) {
    Size3 next = group;
    for (std::size_t d = 0; d < 3; ++d) {
      next[d] = steps.at(d) < 0 ? next[d] >> -steps.at(d) : next[d] << steps.at(d);
      if (next[d] == 0 || next[d] / 2 >= subject.assumed.ids.size[d]) return;
    }
    if (volume(next) >= (cpu ? 16 : profile.wave_width) && volume(next) <= subject.kernel.safe_group_size)
      groups.push_back(next);
  };
  for (const int step : cpu ? std::vector{-3, 3} : std::vector{-2, 2, -1, 1}) {
    add({step, -step, 0});
    if (std::abs(step) > 1) add({step, 0, -step});
  }
  const std::size_t tallest = group[2] > 1 ? 2 : group[1] > 1 ? 1 : 0;
  for (const int step : cpu ? std::vector{-3} : std::vector{-1, 1, -2}) {
    std::array<int, 3> steps{};
    steps.at(tallest) = step;
    add(steps);
  }
  return groups;
}

/// Several ids pay where starting a work-item is much of its cost, or where neighbours read the same data.
std::vector<ShareIds> nearby_shares(const ShareIds& best, const Subject& subject, double seconds) {
  const Ids& ids = subject.assumed.ids;
  const Profile& profile = subject.device.profile;
  const double unit_seconds_an_id =
      seconds * static_cast<double>(profile.compute_units) / static_cast<double>(volume(ids.size));
  if (constexpr double light = 8e-9; unit_seconds_an_id > light) return {};
  std::vector<ShareIds> shares;
  if (best.ids > 1) {
    if (best.ids < 16) shares.push_back({best.ids * 2, best.dimension, best.spread});
    if (best.ids > 2) shares.push_back({best.ids / 2, best.dimension, best.spread});
  }
  if (ids.dimensions > 1) shares.push_back({4, 1, false});
  if (profile.kind != DeviceKind::cpu) shares.insert(shares.end(), {{4, 0, true}, {4, 0, false}});
  return shares;
}

}  // namespace

std::string Adaptation::key() const {
  return fmt::format("{:d}{:d}_{}_{}_{:d}_{}", restricts, constants, share.ids, share.dimension, share.spread,
                     fmt::join(group, "x"));
}

void narrow(Assumptions& assumed, const Legality& legality) {
  assumed.apart &= legality.against<Restrict>().empty() ? legality.pointers : 0;
  for (std::size_t p = 0; p < assumed.values.size(); ++p) {
    if (!legality.against<Constants>().empty() || !legality.may_be_constant(p, assumed.values[p]))
      assumed.same &= ~bit_at(p);
  }
  assumed.same_ids = assumed.same_ids && legality.against<Constants>().empty();
}

Adaptation allowed_part(Adaptation adaptation, const Subject& subject, const Legality& legality) {
  const Assumptions& assumed = subject.assumed;
  // A kernel that writes through no pointer has nothing to tell apart.
  adaptation.restricts = adaptation.restricts && assumed.apart != 0 && assumed.written != 0;
  adaptation.constants = adaptation.constants && (assumed.same != 0 || assumed.same_ids);
  if (!adaptation.constants || !assumed.same_ids || !legality.against<ShareIds>().empty() ||
      adaptation.share.ids > assumed.ids.size.at(adaptation.share.dimension) || adaptation.share.ids < 2)
    adaptation.share = {};
  const bool may_regroup = subject.kind.may_regroup && legality.against_regrouping.empty();
  if (subject.kind.is_regrouped) {
    if (!may_regroup) return {};
    if (adaptation.group[0] == 0) adaptation.group = assumed.ids.group;
  } else if (!may_regroup || adaptation.group == assumed.ids.group) {
    adaptation.group = {};
  }
  return adaptation;
}

std::vector<Adaptation> neighbours(const Adaptation& best, const Subject& subject, const Legality& legality,
                                   double seconds) {
  std::vector<Adaptation> found;
  const auto add = [&](const Adaptation& wanted) {
    const Adaptation adaptation = allowed_part(wanted, subject, legality);
    if (adaptation != best && std::ranges::count(found, adaptation) == 0 &&
        route_for(adaptation, variant_for(adaptation, subject), subject, subject.assumed.ids))
      found.push_back(adaptation);
  };
  if (subject.kind.is_regrouped && best == Adaptation{}) add({});
  add({true, true, best.share, best.group});
  const std::vector<Size3> groups = nearby_groups(best.group[0] != 0 ? best.group : subject.assumed.ids.group, subject);
  const auto add_groups = [&](bool with_build) {
    for (const Size3& group : groups) {
      const Adaptation adaptation{best.restricts, best.constants, best.share, group};
      if (with_build || variant_for(adaptation, subject).group.size[0] == 0) add(adaptation);
    }
  };
  add_groups(false);
  for (const ShareIds& share : nearby_shares(best.share, subject, seconds)) add({true, true, share, best.group});
  add_groups(true);
  // Either may slow a kernel down, by what it leads the compiler to unroll or to keep in registers.
  if (best.share.ids == 1) add({true, false, {}, best.group});
  if (best.share.ids == 1 && !best.restricts) add({false, true, {}, best.group});
  return found;
}

bool is_gain_likely(const Adaptation& adaptation, const Subject& subject, const Legality& legality) {
  if (adaptation.restricts && legality.accumulates) return true;
  // A driver's own group must divide the range.
  const std::size_t width = subject.assumed.ids.size[0];
  const std::size_t wave = subject.device.profile.wave_width;
  if (!subject.kind.is_regrouped || adaptation.group[0] == 0 || width < 1024) return false;
  constexpr std::size_t widest = 256;
  for (std::size_t side = wave; side <= widest; ++side) {
    if (width % side == 0) return false;
  }
  return true;
}

Variant variant_for(const Adaptation& adaptation, const Subject& subject) {
  const Assumptions& assumed = subject.assumed;
  const KernelInfo& kernel = subject.kernel;
  const Profile& profile = subject.device.profile;
  Variant variant{{subject.kind.offsets}};
  variant.restricted.pointers = adaptation.restricts ? assumed.apart : 0;
  for (std::size_t p = 0; p < assumed.values.size() && adaptation.constants; ++p) {
    if (has_bit(assumed.same, p)) variant.constants.values[p] = assumed.values[p];
  }
  if (adaptation.constants && assumed.same_ids) {
    variant.range.size = assumed.ids.size;
    variant.range.origin = assumed.ids.origin;
    variant.share = adaptation.share;
  }
  const Ids items = items_of(adaptation, variant, assumed.ids);
  // A mask costs a GPU next to nothing, and lets one build serve every group and every size.
  const bool always_masks =
      variant.adapts() && profile.kind != DeviceKind::cpu && kernel.kernel_class == KernelClass::free;
  const Edge edge = edge_of({profile, kernel, items.range(), {}}, items.group);
  const bool may_split = edge == Edge::split || (!assumed.same_ids && adaptation.group[0] != 0);
  if (always_masks || edge == Edge::masked ||
      (subject.kind.has_fixed_group && may_split && kernel.kernel_class == KernelClass::free))
    variant.mask.dimensions = items.dimensions;
  variant.narrow_ids.are_known =
      (variant.mask.dimensions != 0 || variant.range.size[0] != 0) && profile.max_global_size <= UINT32_MAX;
  const bool sees_group = variant.range.size[0] != 0 && kernel.kernel_class != KernelClass::free;
  if (sees_group || (subject.kind.has_fixed_group && adaptation != Adaptation{}) ||
      needs_stated_group(variant, items.group, subject.device.quirks))
    variant.group.size = items.group;
  return variant;
}

std::optional<Route> route_for(const Adaptation& adaptation, const Variant& variant, const Subject& subject,
                               const Ids& ids) {
  const Ids items = items_of(adaptation, variant, ids);
  const Range range = items.range();
  // The plain launch has checked local memory, and a kernel that has any keeps its group.
  const PlanRequest request{subject.device.profile, subject.kernel, range, {}, variant.mask.dimensions != 0};
  Route route{nullptr, ids.dimensions, {}, ends_of(range, variant.range.size[0] == 0 ? variant.mask.dimensions : 0)};
  try {
    const Plan plan = make_plan(request);
    route.pieces = pieces_of(request, plan);
    if (subject.kind.has_fixed_group && variant.mask.dimensions != 0) {
      route.pieces = {{range.origin(), {}, plan.group}};
      for (std::size_t d = 0; d < 3; ++d) route.pieces[0].size[d] = round_up(range.size()[d], plan.group[d]);
    }
  } catch (const ArgumentError&) {
    return std::nullopt;
  }
  const auto suits = [&](const Piece& piece) {
    return variant.group.size[0] != 0 ? piece.group == variant.group.size
                                      : !needs_stated_group(variant, piece.group, subject.device.quirks);
  };
  return std::ranges::all_of(route.pieces, suits) ? std::optional(std::move(route)) : std::nullopt;
}

std::string describe(const Adaptation& adaptation, const Variant& variant, const Subject& subject) {
  std::vector<std::string> parts;
  std::vector<std::string> names;
  for (std::size_t p = 0; p < subject.kernel.parameters.size(); ++p) {
    if (has_bit(variant.restricted.pointers, p)) names.push_back(subject.kernel.parameters[p].name);
  }
  if (!names.empty()) parts.push_back(fmt::format("restrict on {}", fmt::join(names, ", ")));
  names.clear();
  for (const auto& [p, value] : variant.constants.values) {
    const Parameter& parameter = subject.kernel.parameters[p];
    names.push_back(parameter.type.is_signed_integer()
                        ? fmt::format("{} = {}", parameter.name, static_cast<std::int64_t>(value))
                        : fmt::format("{} = {}", parameter.name, value));
  }
  const std::size_t dimensions = subject.assumed.ids.dimensions;
  if (variant.range.size[0] != 0) names.push_back("the range " + shape_text(variant.range.size, dimensions));
  if (!names.empty()) parts.push_back(fmt::format("constants {}", fmt::join(names, ", ")));
  if (adaptation.group[0] != 0) parts.push_back("groups of " + shape_text(adaptation.group, dimensions));
  if (variant.share.ids > 1) {
    parts.push_back(fmt::format("{} {} ids a work-item in dimension {}", variant.share.ids,
                                variant.share.spread ? "distant" : "neighbouring", variant.share.dimension));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace wavecl::detail
