#include "adapt/adaptation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/math.hpp"

namespace wavecl::detail {
namespace {

Ids regrouped(const Adaptation& adaptation, Ids ids) {
  if (adaptation.group[0] != 0) ids.group = adaptation.group;
  return ids;
}

JamCase jam_case(const Subject& subject, const Legality& legality) {
  const Assumptions& assumed = subject.assumed;
  bool is_aligned = assumed.are_aligned && assumed.same_ids;
  for (std::size_t p = 0; p < assumed.values.size(); ++p) {
    // A large integer that steers addresses is likely to be the length of a row.
    constexpr std::uint64_t shortest_row = 64;
    const bool is_row = has_bit(legality.integers, p) && assumed.values[p] >= shortest_row;
    is_aligned = is_aligned && (!is_row || (has_bit(assumed.same, p) && assumed.values[p] % 4 == 0));
  }
  return {
      subject.device.profile, subject.kernel, legality, assumed.ids, !subject.device.quirks.adds_barriers, is_aligned,
      subject.seconds};
}

/// The forecasts from which jamming is tried first, and from which its prospect is good, or great.
constexpr double promising_gain = 1.25;
constexpr double good_gain = 2;
constexpr double great_gain = 8;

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

void add_jamming(const Jamming& jam, const Subject& subject, Variant& variant) {
  const Assumptions& assumed = subject.assumed;
  const bool is_cpu = subject.device.profile.kind == DeviceKind::cpu;
  const bool is_aligned = assumed.are_aligned && !is_cpu;
  variant.prepare_for_jamming(jam.shape.lanes > 1);
  variant.hidden.are_hidden = true;
  if (jam.ahead > 1) variant.ahead = {jam.ahead, is_aligned};
  variant.jam = {jam.shape, assumed.ids.dimensions, assumed.are_small, is_aligned};
  variant.group.size = jam.group;
}

std::optional<Route> jammed_route(const Variant& variant, const Subject& subject, const Ids& ids) {
  const Profile& profile = subject.device.profile;
  const KernelFacts& facts = subject.kernel.facts;
  const Size3& group = variant.group.size;
  Route route{nullptr, ids.dimensions, {{{}, variant.jam.items(ids.size, group), group}}, {bound_word(0)}};
  if (volume(group) > std::max(subject.kernel.safe_group_size, volume(ids.group))) return std::nullopt;
  for (std::size_t d = 0; d < 3; ++d) {
    const std::size_t ids_a_group = group[d] * variant.jam.shape.tile[d];
    const bool is_beyond =
        ids.origin[d] + ids.size[d] + ids_a_group > Jam::most_ids || group[d] > profile.max_group_shape[d] ||
        route.pieces[0].size[d] / group[d] > profile.max_groups[d] || (d >= ids.dimensions && ids_a_group != 1);
    if (is_beyond || (facts.sees_range && ids.size[d] % ids.group[d] != 0) ||
        (Jam::keeps_groups(facts) && (ids_a_group != ids.group[d] || ids.size[d] % ids_a_group != 0)))
      return std::nullopt;
    if (d < ids.dimensions && !is_on(variant.range))
      route.ends.insert(route.ends.end(), {bound_word(ids.origin[d]), bound_word(ids.size[d])});
  }
  return route;
}

std::string describe_jamming(const Jamming& jam, std::size_t dimensions) {
  const JamShape& shape = jam.shape;
  std::string text =
      shape == JamShape{} ? "one id" : fmt::format("jammed, with {} ids", shape_text(shape.tile, dimensions));
  text += fmt::format(" a work-item and {} work-items a group", shape_text(jam.group, dimensions));
  if (shape.lanes > 1) text += fmt::format(", in vectors of {} along dimension {}", shape.lanes, shape.along);
  if (shape.spread) text += ", a group's width apart";
  if (jam.ahead > 1) text += fmt::format("; loads run {} turns ahead", jam.ahead);
  return text;
}

}  // namespace

std::string Adaptation::key() const {
  const JamShape& shape = jam.shape;
  return fmt::format("{:d}{:d}_{}_{}_{}_{:d}_{}_{}", restricts, constants, fmt::join(shape.tile, "x"), shape.along,
                     shape.lanes, shape.spread, jam.ahead, fmt::join(jam.is_on() ? jam.group : group, "x"));
}

void narrow(Assumptions& assumed, const Legality& legality) {
  assumed.apart &= legality.against<Restrict>().empty() ? legality.pointers : 0;
  const bool may_jam = legality.against<Flatten>().empty();
  const bool may_tell = may_jam || legality.against<Constants>().empty();
  for (std::size_t p = 0; p < assumed.values.size(); ++p) {
    if (!may_tell || !legality.may_be_constant(p, assumed.values[p])) assumed.same &= ~bit_at(p);
  }
  assumed.same_ids = assumed.same_ids && may_tell;
  if (!may_jam) assumed.are_small = assumed.are_aligned = false;
}

Adaptation allowed_part(Adaptation adaptation, const Subject& subject, const Legality& legality) {
  const Assumptions& assumed = subject.assumed;
  // A kernel that writes through no pointer has nothing to tell apart.
  adaptation.restricts = adaptation.restricts && assumed.apart != 0 && assumed.written != 0;
  adaptation.constants = adaptation.constants && (assumed.same != 0 || assumed.same_ids);
  // A kernel that can tell its group must see the one that it has as written.
  const bool may_jam = !subject.kind.is_regrouped || !Jam::keeps_groups(subject.kernel.facts);
  adaptation.jam = may_jam ? fitted(adaptation.jam, jam_case(subject, legality)) : Jamming{};
  if (adaptation.jam.is_on()) return {adaptation.restricts, adaptation.constants, adaptation.jam};
  adaptation.constants = adaptation.constants && legality.against<Constants>().empty();
  const bool may_regroup = subject.kind.may_regroup && legality.against_regrouping.empty();
  if (subject.kind.is_regrouped) {
    if (!may_regroup) return {};
    if (adaptation.group[0] == 0) adaptation.group = assumed.ids.group;
  } else if (!may_regroup || adaptation.group == assumed.ids.group) {
    adaptation.group = {};
  }
  return adaptation;
}

Adaptation first_adaptation(Adaptation wanted, const Subject& subject, const Legality& legality) {
  if (wanted == Adaptation{true, true}) {
    for (const JamForecast& forecast : promising_jammings(jam_case(subject, legality))) {
      const Adaptation jammed = allowed_part({true, true, forecast.jamming}, subject, legality);
      if (forecast.gain >= promising_gain &&
          route_for(jammed, variant_for(jammed, subject), subject, subject.assumed.ids))
        return jammed;
    }
  }
  return allowed_part(wanted, subject, legality);
}

std::vector<Adaptation> neighbours(const Adaptation& best, const Subject& subject, const Legality& legality) {
  std::vector<Adaptation> found;
  const auto add = [&](const Adaptation& wanted) {
    const Adaptation adaptation = allowed_part(wanted, subject, legality);
    if (adaptation != best && std::ranges::count(found, adaptation) == 0 &&
        route_for(adaptation, variant_for(adaptation, subject), subject, subject.assumed.ids))
      found.push_back(adaptation);
  };
  const JamCase jams = jam_case(subject, legality);
  const auto add_jammings = [&] {
    for (const JamForecast& forecast : promising_jammings(jams)) add({true, true, forecast.jamming});
  };
  if (subject.kind.is_regrouped && best == Adaptation{}) add({});
  add({true, true, best.jam, best.group});
  if (best.jam.is_on()) {
    for (const Jamming& jam : nearby_jammings(best.jam, jams)) add({true, true, jam});
    add_jammings();
    // It may have won against nothing better than the kernel as written.
    add({true, true});
    return found;
  }
  const std::vector<Size3> groups = nearby_groups(best.group[0] != 0 ? best.group : subject.assumed.ids.group, subject);
  const auto add_groups = [&](bool with_build) {
    for (const Size3& group : groups) {
      const Adaptation adaptation{best.restricts, best.constants, {}, group};
      if (with_build || variant_for(adaptation, subject).group.size[0] == 0) add(adaptation);
    }
  };
  // Another group costs a CPU as much as a build, and gains it far less.
  if (subject.device.quirks.compiles_for_group) add_jammings();
  add_groups(false);
  add_jammings();
  add_groups(true);
  // Either may slow a kernel down, by what it leads the compiler to unroll or to keep in registers.
  add({true, false, {}, best.group});
  if (!best.restricts) add({false, true, {}, best.group});
  return found;
}

Prospect prospect_of(const Adaptation& adaptation, const Subject& subject, const Legality& legality) {
  const double gain = adaptation.jam.is_on() ? forecast_gain(adaptation.jam, jam_case(subject, legality)) : 1;
  if (gain >= great_gain) return Prospect::great;
  if (gain >= good_gain || (adaptation.restricts && legality.accumulates)) return Prospect::good;
  // A driver's own group must divide the range.
  const std::size_t width = subject.assumed.ids.size[0];
  const std::size_t wave = subject.device.profile.wave_width;
  const bool has_own_group = adaptation.group[0] != 0 || adaptation.jam.is_on();
  if (!subject.kind.is_regrouped || !has_own_group || width < 1024) return Prospect::unknown;
  constexpr std::size_t widest = 256;
  for (std::size_t side = wave; side <= widest; ++side) {
    if (width % side == 0) return Prospect::unknown;
  }
  return Prospect::good;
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
  }
  if (adaptation.jam.is_on()) {
    add_jamming(adaptation.jam, subject, variant);
    return variant;
  }
  const Ids items = regrouped(adaptation, assumed.ids);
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
  if (is_on(variant.jam)) return jammed_route(variant, subject, ids);
  const Ids items = regrouped(adaptation, ids);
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
  if (adaptation.jam.is_on()) parts.push_back(describe_jamming(adaptation.jam, dimensions));
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace wavecl::detail
