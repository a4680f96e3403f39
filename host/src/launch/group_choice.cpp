// Which group sizes are possible, and which would be best.

#include <algorithm>
#include <bit>

#include <wavecl/occupancy.hpp>

#include "launch/planner.hpp"
#include "support/math.hpp"

namespace wavecl {

std::size_t Local::bytes(const Size3& group) const {
  using detail::saturating_product;
  using detail::saturating_sum;
  const std::size_t border = saturating_product(2, halo);
  const std::size_t items = detail::volume(
      {saturating_sum(group[0], saturating_sum(border, row_pad)), saturating_sum(group[1], border), group[2]});
  return saturating_product(type.size, saturating_sum(fixed, saturating_product(per_item, items)));
}

namespace detail {
namespace {

/// The total size that keeps the most waves resident. Among near equals, 256 spreads a group's start-up cost well
/// and still leaves the scheduler small pieces.
std::size_t gpu_group_total(const PlanRequest& request) {
  std::size_t best = 256;
  double best_occupancy = 0;
  for (const std::size_t total : {256, 128, 512, 64}) {
    const Occupancy result =
        occupancy(request.profile, {total, request.kernel.registers, local_bytes(request, {total, 1, 1})});
    if (total > request.kernel.safe_group_size || result.occupancy <= 1.2 * best_occupancy) continue;
    best = total;
    best_occupancy = result.occupancy;
  }
  return best;
}

}  // namespace

std::size_t groups_taking_turns(const Profile& profile, std::size_t group) {
  return profile.compute_units * divide_up(4096, group);
}

std::size_t local_bytes(const PlanRequest& request, const Size3& group) {
  std::size_t total = request.kernel.local_bytes;
  for (const Local& local : request.locals) {
    // Each argument starts on its element's alignment. An empty one still takes an element.
    const std::size_t alignment = std::min<std::size_t>(std::size_t{1} << std::countr_zero(local.type.size), 128);
    total = saturating_sum(round_up(total, std::max(alignment, request.profile.local_alignment)),
                           std::max(local.bytes(group), local.type.size));
  }
  return total;
}

KernelClass sizing_class(const KernelInfo& kernel) {
  if (kernel.kernel_class != KernelClass::cooperative || kernel.facts.synchronises) return kernel.kernel_class;
  return kernel.facts.sees_range ? KernelClass::indexed : KernelClass::free;
}

std::optional<Size3> evident_group(const PlanRequest& request) {
  const Range& range = request.range;
  if (sizing_class(request.kernel) != KernelClass::indexed || volume(range.group()) != 0 || range.auto_limit() != 0)
    return std::nullopt;
  Size3 group{1, 1, 1};
  bool evident = false;
  for (std::size_t d = 0; d < range.dimensions(); ++d) {
    const GroupUse& use = request.kernel.facts.group.at(d);
    if (use.ambiguous || (use.depends && use.assumed == 0)) return std::nullopt;
    if (use.assumed == 0) continue;
    evident = true;
    group[d] = use.assumed;
    if (group[d] > request.profile.max_group_shape[d]) return std::nullopt;
  }
  const bool suits =
      evident && volume(group) <= request.kernel.max_group_size && edge_of(request, group) != Edge::impossible;
  return suits ? std::optional(group) : std::nullopt;
}

bool may_choose(const PlanRequest& request) {
  if (volume(request.range.group()) != 0 || request.kernel.kernel_class == KernelClass::fixed) return false;
  if (evident_group(request)) return false;
  return sizing_class(request.kernel) != KernelClass::cooperative || request.range.auto_limit() != 0 ||
         std::ranges::any_of(request.locals, [](const Local& local) { return local.per_item != 0; });
}

Size3 ideal_group(const PlanRequest& request) {
  const Profile& profile = request.profile;
  const KernelInfo& kernel = request.kernel;
  const Range& range = request.range;
  const bool cpu = profile.kind == DeviceKind::cpu;
  const bool cooperative = sizing_class(kernel) == KernelClass::cooperative;
  // A CPU runs a group as a vector loop on one core: the longer the better, unless barriers spill its state.
  std::size_t total = !cpu ? gpu_group_total(request) : cooperative ? 256 : 4096;
  Size3 extent{total, range.dimensions() > 1 ? total : 1, range.dimensions() > 2 ? total : 1};
  if (!range.counts_groups()) {
    extent = range.size();
    // A small problem takes smaller groups, so that every compute unit has some.
    const std::size_t smallest = std::max<std::size_t>(profile.wave_width, 64);
    while (total > smallest && volume(extent) / total < profile.compute_units * (cpu ? 8 : 1)) total /= 2;
  }
  total = std::bit_floor(std::min({total, kernel.safe_group_size, range.auto_limit() ? range.auto_limit() : total}));

  // Rows are long, for coalescing or for the vector loop. Where accesses also run along columns, or a tile has a
  // halo, a squarer group uses more of each cache line.
  std::size_t row = cpu ? total : std::max<std::size_t>(profile.wave_width, 128);
  if (kernel.facts.strided_reads) row = cpu ? 64 : 16;
  if (kernel.facts.strided_writes) row = cpu ? 8 : 4;
  if (cooperative) row = cpu ? 32 : std::min<std::size_t>(profile.wave_width, 32);
  Size3 group{1, 1, 1};
  const auto grow = [&](std::size_t d, std::size_t most) {
    most = std::min(most, profile.max_group_shape[d]);
    while (group[d] < extent[d] && 2 * group[d] <= most && 2 * volume(group) <= total) group[d] *= 2;
  };
  grow(0, row);
  grow(1, total);
  grow(2, total);
  grow(0, total);
  return group;
}

std::vector<Size3> candidate_groups(const PlanRequest& request, bool exact) {
  const Range& range = request.range;
  const KernelInfo& kernel = request.kernel;
  const bool has_edges = (request.can_mask && kernel.has_variants()) || !kernel.facts.reads_offset;
  const bool any_count =
      range.is_padded() || range.counts_groups() || (!exact && sizing_class(kernel) == KernelClass::free && has_edges);
  const bool any_divisor = !any_count && range.auto_limit() == 0 && sizing_class(kernel) != KernelClass::cooperative;
  const std::size_t limit = std::min(kernel.safe_group_size, range.auto_limit() ? range.auto_limit() : SIZE_MAX);
  std::array<std::vector<std::size_t>, 3> sizes;
  for (std::size_t d = 0; d < 3; ++d) {
    const std::size_t extent = range.counts_groups() && d < range.dimensions() ? limit : range.size()[d];
    // A group need not be twice the range, unless the caller wants one that large.
    const std::size_t reach = d == 0 && any_count ? std::max(extent, range.auto_least()) : extent;
    const std::size_t most = std::min(limit, request.profile.max_group_shape[d]);
    for (std::size_t size = 1; size <= most && size / 2 < reach; size = any_divisor ? size + 1 : 2 * size) {
      const bool fits_grid = range.counts_groups() || divide_up(extent, size) <= request.profile.max_groups[d];
      if (fits_grid && (any_count || extent % size == 0)) sizes[d].push_back(size);
    }
  }
  std::vector<Size3> groups;
  for (const std::size_t z : sizes[2]) {
    for (const std::size_t y : sizes[1]) {
      for (const std::size_t x : sizes[0]) {
        if (x * y * z <= limit && x * y * z >= range.auto_least() &&
            local_bytes(request, {x, y, z}) <= request.profile.local_bytes)
          groups.push_back({x, y, z});
      }
    }
  }
  return groups;
}

}  // namespace detail
}  // namespace wavecl
