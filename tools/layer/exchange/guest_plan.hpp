#pragma once

#include "layer/exchange/raw_launch.hpp"
#include "tooling/adapting.hpp"
#include "tooling/stores.hpp"

namespace wavecl::layer {

/// A program's own launch in the library's terms: which groups it may get, and which the search starts from.
class GuestPlan {
 public:
  /// Throws `Error`, with the reason, if such launches are never adapted.
  GuestPlan(const tooling::ProgramState& program, std::size_t kernel_index, tooling::Tunings& tunings,
            const Geometry& given, const BoundArguments& arguments);
  GuestPlan(const GuestPlan&) = delete;
  GuestPlan& operator=(const GuestPlan&) = delete;

  /// It refers to this object.
  tooling::PlainLaunch launch(const tooling::Use& earlier) const;

 private:
  const tooling::ProgramState& program_;
  const tooling::BuiltKernel& built_;
  const Size3 given_group_;
  Range range_;
  std::vector<Local> locals_;
  tooling::PlanRequest request_;
  Plan plan_;
  const tooling::Variant unchanged_{};
};

}  // namespace wavecl::layer
