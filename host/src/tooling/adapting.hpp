#pragma once

// Adapting, for a program that makes its own launches, and for the process that builds for one.

#include "adapt/adapter.hpp"
#include "launch/launcher.hpp"

namespace wavecl::tooling {

using detail::Adapter, detail::AdaptMode, detail::Comparer, detail::Guest, detail::Passed, detail::PlainLaunch,
    detail::Region, detail::Standing, detail::VariantSelector, detail::Attachment, detail::Bound, detail::bound_word,
    detail::BoundList, detail::Code, detail::KernelObject, detail::Piece, detail::Route, detail::ShortList,
    detail::Variant, detail::BuiltKernel, detail::KernelFacts, detail::KernelInfo, detail::Programs,
    detail::ProgramState, detail::make_plan, detail::PlanRequest;

}  // namespace wavecl::tooling
