#include "launch/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include <wavecl/occupancy.hpp>

#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

[[noreturn]] void refuse(const PlanRequest& request, std::string_view cause) {
  throw ArgumentError(fmt::format("{}: {}", subject(request.kernel), cause));
}

std::string shape_of(const PlanRequest& request, const Size3& size) {
  return shape_text(size, request.range.dimensions());
}

bool divides(const Size3& group, const Size3& size) {
  return size[0] % group[0] == 0 && size[1] % group[1] == 0 && size[2] % group[2] == 0;
}

void check_local_memory(const PlanRequest& request, const Size3& group) {
  const std::size_t asked = local_bytes(request, group);
  if (asked <= request.profile.local_bytes) return;
  // Name the largest argument, unless the kernel's own arrays are larger.
  std::string who = subject(request.kernel);
  std::size_t largest = request.kernel.local_bytes;
  auto local = request.locals.begin();
  for (std::size_t p = 0; p < request.kernel.parameters.size() && local != request.locals.end(); ++p) {
    if (request.kernel.parameters[p].kind != ParameterKind::local) continue;
    if (const std::size_t bytes = local++->bytes(group); bytes > largest) {
      largest = bytes;
      who = subject(request.kernel, p);
    }
  }
  std::size_t smaller = std::bit_floor(volume(group));
  while (smaller > 0 && local_bytes(request, {smaller, 1, 1}) > request.profile.local_bytes) smaller /= 2;
  throw ArgumentError(
      fmt::format("{}: {} bytes of local memory asked, {} available on {}.\n{}", who, grouped(asked),
                  grouped(request.profile.local_bytes), request.profile.name,
                  smaller > 0 ? fmt::format("Use a group of at most {}, or leave its size to WaveCL.", smaller)
                              : "Ask for less, or use wavecl::local_per_item to let the size follow the group."));
}

void check_group(const PlanRequest& request, const Size3& group) {
  const Profile& profile = request.profile;
  if (volume(group) > request.kernel.max_group_size) {
    refuse(request,
           fmt::format("a group of {} work-items was asked, and on {} this kernel allows {}. Use a smaller group{}.",
                       volume(group), profile.name, request.kernel.max_group_size,
                       profile.vendor == "amd" && volume(group) <= profile.max_group_size
                           ? ", or declare it with reqd_work_group_size"
                           : ""));
  }
  for (std::size_t d = 0; d < 3; ++d) {
    if (group[d] <= profile.max_group_shape[d]) continue;
    refuse(request, fmt::format("a group of {} in dimension {} was asked, and {} allows {}. Use another shape.",
                                group[d], d, profile.name, profile.max_group_shape[d]));
  }
  check_local_memory(request, group);
}

[[noreturn]] void refuse_remainder(const PlanRequest& request, const Size3& group) {
  const Size3& size = request.range.size();
  std::size_t d = 0;
  while (size[d] % group[d] == 0) ++d;
  std::vector<std::size_t> groups;
  std::size_t below = group[d];
  while (size[d] % below != 0) --below;
  groups.push_back(below);
  for (std::size_t above = group[d]; above <= request.kernel.max_group_size && groups.size() < 2; ++above) {
    if (size[d] % above == 0) groups.push_back(above);
  }
  const std::size_t up = round_up(size[d], group[d]);
  refuse(request,
         fmt::format(
             "{} work-items in dimension {} are not a whole number of groups of {}, and this {} kernel would see the "
             "difference.\nUse {}{} work-items, or groups of {}; or, if the kernel checks its bounds, .padded().",
             size[d], d, group[d], to_string(request.kernel.kernel_class),
             up > group[d] ? fmt::format("{} or ", up - group[d]) : "", up, fmt::join(groups, " or ")));
}

/// Completes a plan whose group is settled.
Plan plan_for(const PlanRequest& request, const Size3& group, std::string reason) {
  const Range& range = request.range;
  check_group(request, group);
  Plan plan{range.local(group[0], group[1], group[2]),
            group,
            range.size(),
            local_bytes(request, group),
            false,
            false,
            std::move(reason)};
  if (!range.counts_groups()) {
    for (std::size_t d = 0; d < 3; ++d) plan.groups[d] = divide_up(range.size()[d], group[d]);
    const Edge edge = edge_of(request, group);
    if (edge == Edge::impossible) refuse_remainder(request, group);
    plan.guarded = edge != Edge::none;
    if (edge == Edge::masked) plan.reason += "; the work-items past the range are masked";
    if (edge == Edge::split) plan.reason += "; the work-items past the last whole group run apart";
  }
  for (std::size_t d = 0; d < 3; ++d) {
    const std::size_t end = saturating_sum(range.origin()[d], saturating_product(plan.groups[d], group[d]));
    if (end < SIZE_MAX && end <= request.profile.max_global_size && plan.groups[d] <= request.profile.max_groups[d])
      continue;
    refuse(request,
           fmt::format("dimension {} reaches work-item {} in {} groups, and {} allows {} work-items and {} groups. "
                       "Launch it in pieces, or let each work-item do more.",
                       d, grouped(end), grouped(plan.groups[d]), request.profile.name,
                       grouped(request.profile.max_global_size), grouped(request.profile.max_groups[d])));
  }
  return plan;
}

/// How far a group is from the ideal: in doublings of its size and of its rows, and in lanes left idle.
double distance(const PlanRequest& request, const Size3& group, const Size3& ideal) {
  const auto doublings = [](std::size_t a, std::size_t b) {
    return std::abs(std::log2(static_cast<double>(a) / static_cast<double>(b)));
  };
  const std::size_t total = volume(group);
  const double idle = 1 - static_cast<double>(total) / static_cast<double>(round_up(total, request.profile.wave_width));
  return doublings(total, volume(ideal)) + 0.6 * doublings(group[0], ideal[0]) + 0.01 * doublings(group[1], ideal[1]) +
         4 * idle;
}

std::string explain(const PlanRequest& request, const Size3& group, const Size3& ideal) {
  const Profile& profile = request.profile;
  std::string reason = fmt::format("{} kernel: ", to_string(request.kernel.kernel_class));
  if (group != ideal && local_bytes(request, ideal) > profile.local_bytes) {
    return reason + fmt::format("shrunk from {} to fit {} bytes of local memory", shape_of(request, ideal),
                                grouped(profile.local_bytes));
  }
  if (group != ideal) return reason + fmt::format("the nearest to {} that divides the range", shape_of(request, ideal));
  if (profile.kind == DeviceKind::cpu) {
    reason += fmt::format("loops of {}-wide vectors, shared among {} cores", profile.wave_width, profile.compute_units);
  } else {
    reason += fmt::format("{} waves of {}", divide_up(volume(group), profile.wave_width), profile.wave_width);
    const Occupancy resident =
        occupancy(profile, {volume(group), request.kernel.registers, local_bytes(request, group)});
    reason += !resident.modelled
                  ? ", by the device's limits since its architecture is unknown"
                  : fmt::format(", occupancy {:.0f}% limited by {}{}", 100 * resident.occupancy, resident.limited_by,
                                request.kernel.registers ? "" : " (registers unknown)");
  }
  const bool strided = (request.kernel.facts.strided_reads || request.kernel.facts.strided_writes) && group[1] > 1;
  return reason + (strided ? "; short rows, since it also accesses columns" : "");
}

[[noreturn]] void refuse_least(const PlanRequest& request) {
  const std::size_t least = std::bit_ceil(std::min<std::size_t>(request.range.auto_least(), 1 << 30));
  check_group(request, {least, 1, 1});
  refuse(request,
         fmt::format("no group of {} or more work-items that is a power of two{} divides the range {}. Round the "
                     "range up to a multiple of {}, or use .padded() if the kernel checks its bounds.",
                     request.range.auto_least(),
                     request.range.auto_limit() == SIZE_MAX ? "" : fmt::format(" up to {}", request.range.auto_limit()),
                     shape_of(request, request.range.size()), least));
}

constexpr std::string_view group_remedy =
    "Give the size that it was written for with .local(n) (--local N), or .local(wavecl::auto_size) (--local auto) if "
    "it is right for any power of two.";

/// Whether WaveCL would be guessing a group: the caller has not left it open in so many words, and there are several.
bool is_guess(const PlanRequest& request) {
  const Range& range = request.range;
  return range.auto_limit() == 0 && !request.kernel.facts.synchronises &&
         (volume(range.size()) != 1 || range.counts_groups());
}

Plan choose_plan(const PlanRequest& request, std::string* warning) {
  const Size3 ideal = ideal_group(request);
  const std::vector<Size3> groups = candidate_groups(request, false);
  if (request.tuned) {
    const std::vector<Size3> exact = candidate_groups(request, true);
    if (std::ranges::count(groups, *request.tuned) + std::ranges::count(exact, *request.tuned) != 0) {
      Plan plan = plan_for(request, *request.tuned, "tuned");
      plan.tuned = true;
      return plan;
    }
  }
  if (groups.empty() && request.range.auto_least() > 1) refuse_least(request);
  // Nothing fits, so even the smallest group fails a check that names the cause.
  if (groups.empty()) return plan_for(request, {1, 1, 1}, "no larger group fits");
  const bool masks = !request.range.counts_groups() && !request.range.is_padded();
  const auto cost = [&](const Size3& group) {
    double surplus = 1;
    for (std::size_t d = 0; d < 3 && !request.range.counts_groups(); ++d) {
      surplus *= static_cast<double>(round_up(request.range.size()[d], group[d])) /
                 static_cast<double>(request.range.size()[d]);
    }
    // A mask costs a second build, and on a CPU it slows the vector loop. A split costs a second launch.
    const Edge edge = edge_of(request, group);
    const bool slow_mask = edge == Edge::masked && request.profile.kind == DeviceKind::cpu;
    return distance(request, group, ideal) + 4 * (surplus - 1) + (slow_mask ? 3.0 : edge != Edge::none ? 0.5 : 0);
  };
  const Size3 best = std::ranges::min(groups, {}, cost);
  constexpr std::size_t large_range = 1 << 14;
  if (warning && volume(best) < std::min(volume(ideal), request.profile.wave_width) && masks &&
      volume(request.range.size()) >= large_range && !divides(ideal, request.range.size())) {
    *warning = fmt::format(
        "{}: only groups of {} divide the range {}, which is slow. Round the range up to a multiple "
        "of {}, or use .padded() if the kernel checks its bounds.",
        subject(request.kernel), shape_of(request, best), shape_of(request, request.range.size()),
        shape_of(request, ideal));
  }
  if (const std::string& unproven = request.kernel.facts.unproven; warning && is_guess(request) && !unproven.empty()) {
    *warning = fmt::format(
        "{}: WaveCL cannot follow {}, so its result may depend on the group size. None was given, and it runs in "
        "groups of {}. {}",
        subject(request.kernel), unproven, shape_of(request, best), group_remedy);
  }
  return plan_for(request, best, explain(request, best, ideal));
}

}  // namespace

std::string subject(const Signature& kernel) {
  return fmt::format("{}{}: kernel '{}'", kernel.file, kernel.line ? fmt::format(":{}", kernel.line) : "", kernel.name);
}

std::string subject(const Signature& kernel, std::size_t parameter) {
  return fmt::format("{}, argument {} '{}' ({})", subject(kernel), parameter, kernel.parameters[parameter].name,
                     kernel.parameters[parameter].declared);
}

std::string shape_text(const Size3& size, std::size_t dimensions) {
  return fmt::format("{}", fmt::join(std::span(size).first(dimensions), "x"));
}

void refuse_guess_that_shows(const PlanRequest& request) {
  if (!is_guess(request)) return;
  for (const GroupUse& use : std::span(request.kernel.facts.group).first(request.range.dimensions())) {
    const bool assumes = use.assumed != 0 && !use.ambiguous;
    if (!assumes && !use.depends) continue;
    refuse(request, fmt::format("{}, so its result may depend on the group size, and none was given.\n{} A range that "
                                "must be rounded up for that takes .padded() (--padded).",
                                assumes ? fmt::format("it seems to be written for groups of {}, which do not suit "
                                                      "this range or device",
                                                      use.assumed)
                                        : "it computes with the ids or the size of its group",
                                group_remedy));
  }
}

Plan make_plan(const PlanRequest& request, std::string* warning) {
  const Range& range = request.range;
  const KernelInfo& kernel = request.kernel;
  const bool required = kernel.kernel_class == KernelClass::fixed;
  const Size3& given = required ? kernel.required_group : range.group();
  if (volume(range.size()) == 0) {
    return {range, volume(given) != 0 ? given : Size3{1, 1, 1}, {0, 1, 1}, 0, false, false, "the range is empty"};
  }
  for (std::size_t d = range.dimensions(); d < 3; ++d) {
    if (given[d] <= 1 && range.origin()[d] == 0) continue;
    refuse(request,
           fmt::format("the range has {} dimensions, and its group or offset has {}. Give them the same number.",
                       range.dimensions(), d + 1));
  }
  if (required &&
      ((volume(range.group()) != 0 && range.group() != given) ||
       (range.auto_limit() != 0 && range.auto_limit() < volume(given)) || range.auto_least() > volume(given))) {
    refuse(request, fmt::format("it requires groups of {}, and another size was given. Leave the size out.",
                                shape_of(request, given)));
  }
  if (volume(given) != 0) return plan_for(request, given, required ? "required by the kernel" : "given by the caller");
  if (const auto group = evident_group(request)) return plan_for(request, *group, "the size that its source assumes");
  if (may_choose(request)) return choose_plan(request, warning);
  check_local_memory(request, {1, 1, 1});
  const bool is_seen = kernel.facts.unproven.empty() || kernel.local_bytes != 0 || !request.locals.empty();
  if (!is_seen && volume(range.size()) == 1 && !range.counts_groups())
    return plan_for(request, {1, 1, 1}, "one work-item");
  refuse(request,
         fmt::format("{}, so its result may depend on the group size, and none was given.\n{}",
                     is_seen ? "it has barriers or local memory" : "WaveCL cannot follow " + kernel.facts.unproven,
                     group_remedy));
}

}  // namespace wavecl::detail
