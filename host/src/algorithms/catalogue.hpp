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
const Descriptor& short_sort_algorithm();
const Descriptor& quicksort_algorithm();
const Descriptor& sliding_algorithm();
const Descriptor& stencil_algorithm();
const Descriptor& unique_algorithm();
const Descriptor& reduce_segments_algorithm();
const Descriptor& reduce_by_key_algorithm();
const Descriptor& scan_segments_algorithm();
const Descriptor& sort_segments_algorithm();
const Descriptor& histogram_algorithm();
const Descriptor& scatter_algorithm();
const Descriptor& search_algorithm();
const Descriptor& merge_algorithm();
const Descriptor& sets_algorithm();
const Descriptor& top_k_algorithm();

/// The fold of an input that is not empty, to an output of one element. `finds_least` promises that the elements are
/// a rank and then a position, in a `ulong2` or in the halves of a `ulong`, and that the operation picks the least.
Event fold_into(const Context& ctx, std::string_view call, const Source& in, const Port& operation, const Port& out,
                const After& order, bool finds_least = false);

/// `scan`, to an output that may keep the precision of the sums, and from a start value other than that in the options.
Event scan_from(const Context& ctx, const Source& in, const Source& out, bool exclusive,
                const std::optional<HostValue>& start, const Options& options);
/// Lets a CPU's scan use vectors, if the operation is built in and its elements are numbers.
void add_vector_operation(Recipe& recipe, const Options& options);

/// The `flip` of sort/key.cl.
std::uint64_t key_flip(const Type& key, bool descending);
/// Its macros.
ConstantList key_defines(const Type& key, bool pairs);
/// These sort a few keys on a GPU in one launch. They return nothing if that cannot be done.
std::optional<Event> sort_short(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values,
                                const Options& options);
std::optional<Event> quicksort_short(const Context& ctx, const Port& before, const AnyBuffer& keys, const After& order);

/// These take `options.segments`.
Event scan_segments(const Context& ctx, const Source& in, const AnyBuffer& out, bool exclusive,
                    const std::optional<HostValue>& start, const Options& options);
Event sort_segments(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const Options& options);

/// `reduce_segments`, in the name of `call`. An empty segment gives `nothing`, and the others start from it if it
/// `is_start`.
Event fold_segments(const Context& ctx, std::string_view call, const Source& in, const Segments& segments,
                    const AnyBuffer& out, const HostValue& nothing, bool is_start, const Options& options,
                    bool trusts_offsets);

}  // namespace wavecl::detail
