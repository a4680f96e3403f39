#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <wavecl/range.hpp>

#include "program/compiler.hpp"

namespace wavecl::detail {

/// All that the choice of a group size depends on. Planning calls no OpenCL.
struct PlanRequest {
  const Profile& profile;
  const KernelInfo& kernel;
  const Range& range;
  std::span<const Local> locals;
  bool can_guard = true;  ///< A free kernel's surplus work-items can be masked.
  std::optional<Size3> tuned{};
};

/// Throws `ArgumentError` if no size is both allowed and able to fit. `warning` is set when the only sizes are slow.
Plan make_plan(const PlanRequest& request, std::string* warning = nullptr);

/// Whether WaveCL may choose the group size without changing what the kernel computes.
bool may_choose(const PlanRequest& request);

/// The sizes that WaveCL may choose from, all within the limits. With `exact`, only those that need no guard.
std::vector<Size3> candidate_groups(const PlanRequest& request, bool exact);

/// The group that would suit the kernel and the device best if nothing constrained it.
Size3 ideal_group(const PlanRequest& request);

/// The kernel's own local memory and its arguments', for a group of this shape.
std::size_t local_bytes(const PlanRequest& request, const Size3& group);

/// "file:line: kernel 'name'", and with a parameter ", argument 3 'tile' (local float*)".
std::string subject(const Signature& kernel);
std::string subject(const Signature& kernel, std::size_t parameter);

/// "16x16".
std::string shape_text(const Size3& size, std::size_t dimensions);

}  // namespace wavecl::detail
