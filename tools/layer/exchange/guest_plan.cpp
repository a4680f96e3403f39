#include "layer/exchange/guest_plan.hpp"

#include <algorithm>

#include "tooling/adapting.hpp"

namespace wavecl::layer {

GuestPlan::GuestPlan(const tooling::ProgramState& program, std::size_t kernel_index, tooling::Tunings& tunings,
                     const Geometry& given, const BoundArguments& arguments)
    : program_(program),
      built_(program.build(0).kernels[kernel_index]),
      given_group_(given.group),
      range_(given.range()),
      request_{program.owner().devices()->front().profile, built_.info, range_, {}, false} {
  const tooling::KernelInfo& kernel = request_.kernel;
  const tooling::KernelFacts& facts = kernel.facts;
  if (!facts.unproven.empty()) throw Error("WaveCL cannot follow " + facts.unproven);
  if (facts.prints) throw Error("it prints");
  const bool has_group = given.group[0] != 0;
  for (std::size_t d = 0; d < 3 && has_group; ++d) {
    if (given.size[d] % given.group[d] != 0) throw Error("its group does not divide its range");
  }
  for (const tooling::Bound& value : arguments.values) {
    if (value.form == tooling::Bound::Form::local) locals_.push_back(local<char>(value.size));
  }
  request_.locals = locals_;
  // Only a plan for the program's own group shows whether the driver would refuse that.
  try {
    if (has_group) plan_ = tooling::make_plan(request_);
  } catch (const ArgumentError&) {
    throw Error("its launch passes a limit of the device");
  }

  const Range open = Geometry{given.dimensions, given.origin, given.size}.range();
  const bool is_free = kernel.kernel_class == KernelClass::free;
  const auto tuned = is_free ? tunings.find({request_.profile, kernel, open, locals_}) : std::nullopt;
  const bool takes_any_group =
      is_free || (kernel.kernel_class == KernelClass::indexed &&
                  std::ranges::none_of(facts.group, [](const auto& use) { return use.depends; }));
  const bool may_regroup = !program.owner().devices()->front().quirks.avoids.groups &&
                           (has_group ? is_free && (tuned || !facts.exchanges) : takes_any_group);
  if (!has_group && !may_regroup) throw Error("the driver chooses its group, and its result may depend on that");
  if (!may_regroup) return;
  range_ = open;
  request_.tuned = tuned;
  if (has_group && !tuned) return;
  // The search starts from the program's own group, unless a tuning has found a better one.
  if (Plan chosen = tooling::make_plan(request_); chosen.tuned || !has_group) plan_ = std::move(chosen);
}

tooling::PlainLaunch GuestPlan::launch(const tooling::Use& earlier) const {
  return {program_, built_, request_, 0, plan_, unchanged_, plan_.group != given_group_, &earlier};
}

}  // namespace wavecl::layer
