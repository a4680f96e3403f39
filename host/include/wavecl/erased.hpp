#pragma once

// The algorithms for types that are known only at run time. The templates are a thin front on these calls, which make
// every check themselves. None of it is for programs to call.

#include <optional>
#include <span>
#include <string_view>

#include <wavecl/context.hpp>
#include <wavecl/expressions.hpp>
#include <wavecl/options.hpp>
#include <wavecl/segments.hpp>

namespace wavecl::detail {

/// The optional arguments of any algorithm, which refuses those that it does not take. It borrows for one call.
struct Options {
  std::optional<Operation> operation{};
  std::optional<std::string_view> expression{};   ///< In `a` and `b`: an operation, a comparison or a test of equality.
  std::optional<std::string_view> declaration{};  ///< The OpenCL C type of an element that has no layout.
  std::span<const Binding> bindings{};
  std::optional<HostValue> start{};  ///< An element, or a number for each of its lanes.
  std::optional<HostValue> steps{};  ///< A number.
  std::optional<Rows> rows{};
  const Segments* segments = nullptr;
  std::optional<SortOrder> sort_order{};
  bool reproducible = false;
  bool unordered = false;
  After order{};
};

/// Where a count of results goes: to a buffer, or else to the host, which then waits.
struct Count {
  const AnyBuffer* buffer = nullptr;
  std::size_t* waited = nullptr;
};

enum class SetOperation { set_union, set_intersection, set_difference };

/// The values that go with the keys of a merge.
struct MergedValues {
  Source first;
  Source second;
  Source out;
};

/// The members of a `Zip`, or one array alone.
using Arrays = std::span<const Source>;

/// Room for one value that a kernel writes and the host then reads.
WAVECL_API AnyBuffer result_buffer(const Context& ctx, const Type& type);

/// Each is the call of the same name in the manual. An output is a `Source` that holds a buffer.
namespace erased {

WAVECL_API Event reduce(const Context& ctx, const Source& in, const Source& result, const Options& options);
WAVECL_API Event reduce_axis(const Context& ctx, const Source& in, const Source& out,
                             std::span<const std::size_t> shape, std::size_t axis, const Options& options);
/// `argmax` or `argmin`.
WAVECL_API Event extremum(const Context& ctx, const Source& in, const Source& result, bool greatest,
                          const After& order);
WAVECL_API Event store(const Context& ctx, const Source& in, const Source& out, const After& order);
WAVECL_API Event transform(const Context& ctx, std::span<const Source> operands, const Source& out,
                           std::string_view expression, const Options& options);
WAVECL_API Event reverse(const Context& ctx, const Source& in, const Source& out, const After& order);
WAVECL_API Event scan(const Context& ctx, const Source& in, const Source& out, bool exclusive, const Options& options);
/// `partition` or `copy_if`.
WAVECL_API Event select(const Context& ctx, const Source& in, const Source& out, Count count,
                        std::string_view predicate, bool partition, const Options& options);
WAVECL_API Event sort(const Context& ctx, const Source& keys, const Options& options);
WAVECL_API Event sort_by_key(const Context& ctx, const Source& keys, const Source& values, const Options& options);
WAVECL_API Event quicksort(const Context& ctx, const Source& keys, std::string_view before, const Options& options);
/// `sliding_mean` or `sliding_sum`.
WAVECL_API Event sliding(const Context& ctx, const Source& in, const Source& out, std::size_t window, bool mean,
                         const After& order);
WAVECL_API Event stencil(const Context& ctx, const Source& in, const Source& out, Shape shape, const Weights& weights,
                         Boundary boundary, const Options& options);

WAVECL_API Event reduce_segments(const Context& ctx, const Source& in, const Segments& segments, const Source& out,
                                 const Options& options);
WAVECL_API Event reduce_by_key(const Context& ctx, const Source& keys, const Source& values, const Source& out_keys,
                               const Source& out, Count count, const Options& options);
WAVECL_API Event unique(const Context& ctx, const Source& in, const Source& out, Count count, const Options& options);
WAVECL_API Event histogram(const Context& ctx, const Source& bins, const Source& counts, const After& order);
WAVECL_API Event reduce_by_index(const Context& ctx, const Source& bins, const Source& values, const Source& out,
                                 const Options& options);
WAVECL_API Event scatter(const Context& ctx, const Source& in, const Source& positions, const Source& out,
                         const After& order);

/// `upper_bound` or `lower_bound`.
WAVECL_API Event search(const Context& ctx, const Source& sorted, const Source& queries, const Source& positions,
                        bool upper, const Options& options);
/// With `values`, it is `merge_by_key`.
WAVECL_API Event merge(const Context& ctx, const Source& first, const Source& second, const Source& out,
                       const MergedValues* values, const Options& options);
WAVECL_API Event combine_sets(const Context& ctx, SetOperation operation, const Source& first, const Source& second,
                              const Source& out, Count count, const Options& options);
WAVECL_API Event top_k(const Context& ctx, const Source& in, std::size_t k, const Source& values,
                       const Source& positions, const Options& options);

/// `select`, `scatter` and `sort_by_key`, of zips.
WAVECL_API Event select_arrays(const Context& ctx, Arrays in, Arrays out, Count count, std::string_view predicate,
                               bool partition, const Options& options);
WAVECL_API Event scatter_arrays(const Context& ctx, Arrays in, const Source& positions, Arrays out, const After& order);
WAVECL_API Event sort_arrays(const Context& ctx, const Source& keys, Arrays values, const Options& options);
/// Unless it `is_zip`, the one array is the predicate's `x`.
WAVECL_API Event remove_if(const Context& ctx, Arrays data, bool is_zip, Count count, std::string_view predicate,
                           const Options& options);
WAVECL_API Event gather(const Context& ctx, Arrays in, const Source& positions, Arrays out, const After& order);
WAVECL_API Event argsort(const Context& ctx, const Source& keys, const Source& positions, const Options& options);
/// With `values`, it is `stable_sort_by_key`.
WAVECL_API Event stable_sort(const Context& ctx, const Source& keys, Arrays values, std::string_view before,
                             const Options& options);
WAVECL_API Event unique_by_key(const Context& ctx, const Source& keys, Arrays values, const Source& out_keys,
                               Arrays out, Count count, const Options& options);
WAVECL_API Event for_each(const Context& ctx, std::int64_t length, std::string_view statements, const Options& options);
/// The position goes where a count would. If there is none, it is the input's length, and for the host its `size`.
WAVECL_API Event find_if(const Context& ctx, const Source& in, Count position, std::string_view predicate,
                         const Options& options);

}  // namespace erased
}  // namespace wavecl::detail
