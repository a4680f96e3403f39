#pragma once

// The algorithms, and what they use of each other. A new one adds its descriptor here and in catalogue.cpp.

#include "algorithms/core/steps.hpp"

namespace wavecl::detail {

const Descriptor& reduce_algorithm();
const Descriptor& axis_algorithm();
const Descriptor& transform_algorithm();
const Descriptor& reverse_algorithm();
const Descriptor& scan_algorithm();
const Descriptor& select_algorithm();
const Descriptor& partition_algorithm();
const Descriptor& sort_algorithm();
const Descriptor& sort_by_key_algorithm();
const Descriptor& quicksort_algorithm();
const Descriptor& sliding_algorithm();
const Descriptor& stencil_algorithm();

/// The fold of an input that is not empty, to an output of one element. `finds_least` promises that the elements are
/// `ulong2`, and that the operation picks the one with the least `x`, and among equals the first.
Event fold_into(const Context& ctx, std::string_view call, const Source& in, const Port& operation, const Port& out,
                const After& order, bool finds_least = false);

/// `scan`, to an output that may keep the precision of the sums, and from a start value other than that in the options.
Event scan_from(const Context& ctx, const Source& in, const Source& out, bool exclusive,
                const std::optional<HostValue>& start, const Options& options);

}  // namespace wavecl::detail
