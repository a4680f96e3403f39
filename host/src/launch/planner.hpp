#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <wavecl/range.hpp>

#include "program/description.hpp"

namespace wavecl::detail {

/// All that the choice of a group size depends on. Planning calls no OpenCL.
struct PlanRequest {
  const Profile& profile;
  const KernelInfo& kernel;
  const Range& range;
  std::span<const Local> locals;
  bool can_mask = true;  ///< False once the kernel's masked variant has failed to compile.
  std::optional<Size3> tuned{};
};

/// Throws `ArgumentError` if no size is both allowed and able to fit. `warning` is set when the only sizes are
/// slow, or the kernel is unproven.
Plan make_plan(const PlanRequest& request, std::string* warning = nullptr);

/// Whether the group size is WaveCL's to choose: neither the caller nor the kernel's source gives one, and the kernel
/// is not cooperative, or the caller has allowed it.
bool may_choose(const PlanRequest& request);

/// For a launch in a size that WaveCL `may_choose`: throws `ArgumentError` if the result would depend on that choice.
/// A plan alone needs no such check, since its caller learns the size.
void refuse_guess_that_shows(const PlanRequest& request);

/// The class by which sizes are chosen. An unproven kernel in which nothing cooperative was seen is sized by what was.
KernelClass sizing_class(const KernelInfo& kernel);

/// The group that the source evidently assumes, if the caller has left the size open and that group suits the range.
std::optional<Size3> evident_group(const PlanRequest& request);

/// How the work-items past the last whole group are run.
enum class Edge : std::uint8_t {
  none,
  masked,  ///< In whole groups, by a variant that makes the surplus return.
  split,   ///< By launches of their own, in narrower groups.
  impossible,
};
Edge edge_of(const PlanRequest& request, const Size3& group);

/// One launch for the driver.
struct Piece {
  Size3 origin;
  Size3 size;
  Size3 group;  ///< Zeros leave it to the driver.
  bool operator==(const Piece&) const = default;
};
std::vector<Piece> pieces_of(const PlanRequest& request, const Plan& plan);

/// The sizes that WaveCL may choose from, all within the limits. With `exact`, only those that divide the range.
std::vector<Size3> candidate_groups(const PlanRequest& request, bool exact);

/// The group that would suit the kernel and the device best if nothing constrained it.
Size3 ideal_group(const PlanRequest& request);

/// The kernel's own local memory and its arguments', for a group of this shape.
std::size_t local_bytes(const PlanRequest& request, const Size3& group);

/// The most groups of this size that a card gets for a counted range. It is twice what the card can hold, since a
/// kernel with many registers would leave half of a second round idle.
std::size_t groups_taking_turns(const Profile& profile, std::size_t group);

/// "file:line: kernel 'name'", and with a parameter ", argument 3 'tile' (local float*)".
std::string subject(const Signature& kernel);
std::string subject(const Signature& kernel, std::size_t parameter);

/// "16x16".
std::string shape_text(const Size3& size, std::size_t dimensions);

}  // namespace wavecl::detail
