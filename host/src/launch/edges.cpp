// What happens at the edge of a range that its groups do not divide.

#include "launch/planner.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

Edge edge_of(const PlanRequest& request, const Size3& group) {
  const Range& range = request.range;
  Size3 inner = range.size();
  for (std::size_t d = 0; d < 3; ++d) inner[d] -= inner[d] % group[d];
  if (range.counts_groups() || range.is_padded() || inner == range.size()) return Edge::none;
  const KernelInfo& kernel = request.kernel;
  if (kernel.facts.synchronises) return Edge::impossible;
  const bool can_mask = request.can_mask && kernel.has_variants();
  if (kernel.facts.sees_range) {
    // In the groups that it was written for, a kernel that only computes its position cannot tell a short last one.
    for (std::size_t d = 0; d < 3; ++d) {
      if (inner[d] != range.size()[d] && kernel.facts.group[d].assumed != group[d]) return Edge::impossible;
    }
    return can_mask && !kernel.facts.sees_size ? Edge::masked : Edge::impossible;
  }
  const bool can_split = !kernel.facts.reads_offset && kernel.kernel_class != KernelClass::fixed;
  // A mask slows a CPU's vector loop throughout. The edge runs without vectors, so it must be a small share.
  constexpr std::size_t small_share = 256;
  const bool split_is_faster = request.profile.kind == DeviceKind::cpu &&
                               volume(range.size()) - volume(inner) <= volume(range.size()) / small_share;
  if (can_split && (split_is_faster || !can_mask)) return Edge::split;
  return can_mask ? Edge::masked : Edge::impossible;
}

std::vector<Piece> pieces_of(const PlanRequest& request, const Plan& plan) {
  Piece rest{request.range.origin(), request.range.size(), plan.group};
  if (edge_of(request, plan.group) != Edge::split) {
    for (std::size_t d = 0; d < 3; ++d) rest.size[d] = plan.groups[d] * plan.group[d];
    return {rest};
  }
  std::vector<Piece> pieces;
  for (std::size_t d = 0; d < 3; ++d) {
    Piece edge = rest;
    edge.size[d] = rest.size[d] % plan.group[d];
    rest.size[d] -= edge.size[d];
    edge.origin[d] += rest.size[d];
    // Any other width would make PoCL compile the kernel again for each size of range.
    for (std::size_t k = 0; k < 3; ++k) edge.group[k] = edge.size[k] % plan.group[k] == 0 ? plan.group[k] : 1;
    // Most of a long edge can still run in vectors, which is worth one more launch.
    constexpr std::size_t narrow_group = 64;
    if (d == 0 && edge.size[0] >= 16 * narrow_group) {
      Piece& most = pieces.emplace_back(edge);
      most.group[0] = narrow_group;
      edge.size[0] %= narrow_group;
      most.size[0] -= edge.size[0];
      edge.origin[0] += most.size[0];
    }
    if (volume(edge.size) != 0) pieces.push_back(edge);
  }
  if (volume(rest.size) != 0) pieces.insert(pieces.begin(), rest);
  return pieces;
}

}  // namespace wavecl::detail
