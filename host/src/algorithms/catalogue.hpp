#pragma once

// The algorithms, and what they use of each other. They trust the types that they are given, which the calls in the
// folder `erased` have checked.

#include "algorithms/core/operation.hpp"
#include "algorithms/core/steps.hpp"

namespace wavecl::detail {

const Descriptor& reduce_algorithm();
const Descriptor& extremum_algorithm();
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
const Descriptor& for_each_algorithm();
const Descriptor& find_algorithm();
const Descriptor& remove_algorithm();
const Descriptor& merge_sort_algorithm();

Event reduce(const Context& ctx, const Source& in, const AnyBuffer& result, const Options& options);
Event reduce_axis(const Context& ctx, const Source& in, const AnyBuffer& out, std::span<const std::size_t> shape,
                  std::size_t axis, const Options& options);
Event extremum(const Context& ctx, const Source& in, const AnyBuffer& result, bool greatest, const After& order);
Event store(const Context& ctx, const Source& in, const AnyBuffer& out, const After& order);
Event transform(const Context& ctx, std::span<const Source> operands, const Source& out, std::string_view expression,
                const Options& options);
Event reverse(const Context& ctx, const Source& in, const AnyBuffer& out, const After& order);
Event scan(const Context& ctx, const Source& in, const AnyBuffer& out, bool exclusive, const Options& options);
Event select(const Context& ctx, const Source& in, const AnyBuffer& out, Count count, std::string_view predicate,
             bool partition, const Options& options);
/// The keys and any values have `n` elements.
Event radix_sort(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const ArrayLength& n,
                 const Options& options);
Event quicksort(const Context& ctx, const Source& keys, std::string_view before, const Options& options);
Event sliding(const Context& ctx, const Source& in, const AnyBuffer& out, std::size_t window, bool mean,
              const After& order);
Event stencil(const Context& ctx, const Source& in, const AnyBuffer& out, Shape shape, const Weights& weights,
              Boundary boundary, const Options& options);
Event reduce_segments(const Context& ctx, const Source& in, const Segments& segments, const AnyBuffer& out,
                      const Options& options);
Event reduce_by_key(const Context& ctx, const Source& keys, const Source& values, const AnyBuffer& out_keys,
                    const AnyBuffer& out, Count count, const Options& options);
Event unique(const Context& ctx, const Source& in, const AnyBuffer& out, Count count, const Options& options);
Event histogram(const Context& ctx, const Source& bins, const AnyBuffer& counts, const After& order);
Event reduce_by_index(const Context& ctx, const Source& bins, const Source& values, const AnyBuffer& out,
                      const Options& options);
Event scatter(const Context& ctx, const Source& in, const Source& positions, const Source& out, const After& order);
Event search(const Context& ctx, const Source& sorted, const Source& queries, const AnyBuffer& positions, bool upper,
             const Options& options);
Event merge(const Context& ctx, const Source& first, const Source& second, const AnyBuffer& out,
            const MergedValues* values, const Options& options);
Event combine_sets(const Context& ctx, SetOperation operation, const Source& first, const Source& second,
                   const AnyBuffer& out, Count count, const Options& options);
/// The name of its public function.
std::string_view name_of(SetOperation operation);
Event top_k(const Context& ctx, const Source& in, std::size_t k, const AnyBuffer& values, const AnyBuffer& positions,
            const Options& options);

Event scatter_arrays(const Context& ctx, Arrays in, const Source& positions, Arrays out, const After& order);
Event sort_arrays(const Context& ctx, const Source& keys, Arrays values, const Options& options);
Event remove_if(const Context& ctx, Arrays data, bool is_zip, Count count, std::string_view predicate,
                const Options& options);
Event argsort(const Context& ctx, const Source& keys, const Source& positions, const Options& options);
Event stable_sort(const Context& ctx, const Source& keys, Arrays values, std::string_view before,
                  const Options& options);
Event unique_by_key(const Context& ctx, const Source& keys, Arrays values, const Source& out_keys, Arrays out,
                    Count count, const Options& options);
Event for_each(const Context& ctx, std::size_t n, std::string_view statements, const Options& options);
Event find_if(const Context& ctx, const Source& in, Count position, std::string_view predicate, const Options& options);

/// `select`, by a lazy `predicate` whose first operand is `in`.
Event select(const Context& ctx, std::string_view call, const Source& in, const AnyBuffer& out, Count count,
             const Source& predicate, bool partition, const Options& options);
/// A predicate on `n` positions, which has no `x`.
Source position_test(std::string_view call, const ArrayLength& n, std::string_view predicate,
                     std::span<const Binding> bindings);
/// `select`, by a lazy `predicate` whose first operand is the position.
Event select_arrays(const Context& ctx, std::string_view call, Arrays in, Arrays out, Count count,
                    const Source& predicate, bool partition, const Options& options);
/// A stable sort of keys that are not empty, and that the comparison does not read by itself.
Event merge_sort(const Context& ctx, std::string_view call, const Port& before, const Source& keys, const After& order);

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
/// These sort a few keys on a GPU in one launch, and are stable. They return nothing if that cannot be done.
std::optional<Event> sort_short(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values,
                                const ArrayLength& n, const Options& options);
std::optional<Event> quicksort_short(const Context& ctx, std::string_view call, const Port& before,
                                     const AnyBuffer& keys, const ArrayLength& n, const After& order);

/// These take `options.segments`.
Event scan_segments(const Context& ctx, const Source& in, const AnyBuffer& out, bool exclusive,
                    const std::optional<HostValue>& start, const Options& options);
Event sort_segments(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const ArrayLength& length,
                    const Options& options);

/// `reduce_segments`, in the name of `call`. An empty segment gives `nothing`, and the others start from it if it
/// `is_start`.
Event fold_segments(const Context& ctx, std::string_view call, const Source& in, const Segments& segments,
                    const AnyBuffer& out, const HostValue& nothing, bool is_start, const Options& options,
                    bool trusts_offsets);

}  // namespace wavecl::detail
