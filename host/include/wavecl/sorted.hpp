#pragma once

/// @file
/// The algorithms on sorted inputs, and `top_k`. docs/sorted.md is the manual, and what algorithms.hpp says of every
/// algorithm holds here too.
///
/// Inputs are in the order that `sort` gives. For another, pass `descending`, or a comparison such as `"a.id < b.id"`.

#include <wavecl/algorithms.hpp>

namespace wavecl {
namespace detail {

template <class T>
concept OrderOption = OptionOf<T, SortOrder, std::string_view, Binding>;

}  // namespace detail

/// `positions[i]` is the number of elements of `sorted` that come before `queries[i]`.
template <Expressible T, detail::Index P, detail::OrderOption... Rest>
Event lower_bound(const Context& ctx, const Input<T>& sorted, const Input<T>& queries, const Output<P>& positions,
                  const Rest&... rest) {
  return detail::erased::search(ctx, detail::lend(sorted), detail::lend(queries), detail::lend(positions), false,
                                detail::options_of(rest...));
}
/// As `lower_bound`, counting those that are equal to it too.
template <Expressible T, detail::Index P, detail::OrderOption... Rest>
Event upper_bound(const Context& ctx, const Input<T>& sorted, const Input<T>& queries, const Output<P>& positions,
                  const Rest&... rest) {
  return detail::erased::search(ctx, detail::lend(sorted), detail::lend(queries), detail::lend(positions), true,
                                detail::options_of(rest...));
}

/// All the elements of both inputs, sorted. Among equals, those of `first` come first.
template <Expressible T, detail::OrderOption... Rest>
Event merge(const Context& ctx, const Input<T>& first, const Input<T>& second, const Buffer<T>& out,
            const Rest&... rest) {
  return detail::erased::merge(ctx, detail::lend(first), detail::lend(second), detail::lend(out), nullptr,
                               detail::options_of(rest...));
}
/// As `merge`, and each value moves with its key.
template <Expressible K, Element V, detail::OrderOption... Rest>
Event merge_by_key(const Context& ctx, const Input<K>& first_keys, const Input<K>& second_keys,
                   const Input<V>& first_values, const Input<V>& second_values, const Buffer<K>& out_keys,
                   const Buffer<V>& out_values, const Rest&... rest) {
  const detail::MergedValues values{detail::lend(first_values), detail::lend(second_values), detail::lend(out_values)};
  return detail::erased::merge(ctx, detail::lend(first_keys), detail::lend(second_keys), detail::lend(out_keys),
                               &values, detail::options_of(rest...));
}

// The set operations treat repeated elements as the standard library's do. Each returns the length of its result, and
// leaves the rest of `out` as it is. An `out` that is too short for the longest result costs a counting pass, and must
// hold this one. The `_into` twins leave the length in `count[0]`, and need room for the longest.

/// The elements that are in either input. The longest result is as long as both together.
template <Expressible T, detail::OrderOption... Rest>
std::size_t set_union(const Context& ctx, const Input<T>& first, const Input<T>& second, const Buffer<T>& out,
                      const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::combine_sets(ctx, detail::SetOperation::set_union, detail::lend(first), detail::lend(second),
                               detail::lend(out), {nullptr, &count}, detail::options_of(rest...));
  return count;
}
/// As `set_union`, leaving the length in `count[0]`. `out` must hold the longest result.
template <Expressible T, detail::OrderOption... Rest>
Event set_union_into(const Context& ctx, const Input<T>& first, const Input<T>& second, const Buffer<T>& out,
                     const Buffer<std::uint64_t>& count, const Rest&... rest) {
  return detail::erased::combine_sets(ctx, detail::SetOperation::set_union, detail::lend(first), detail::lend(second),
                                      detail::lend(out), {&count}, detail::options_of(rest...));
}

/// The elements of `first` that are in `second`. The longest result is as long as the shorter input.
template <Expressible T, detail::OrderOption... Rest>
std::size_t set_intersection(const Context& ctx, const Input<T>& first, const Input<T>& second, const Buffer<T>& out,
                             const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::combine_sets(ctx, detail::SetOperation::set_intersection, detail::lend(first), detail::lend(second),
                               detail::lend(out), {nullptr, &count}, detail::options_of(rest...));
  return count;
}
/// As `set_intersection`, leaving the length in `count[0]`. `out` must hold the longest result.
template <Expressible T, detail::OrderOption... Rest>
Event set_intersection_into(const Context& ctx, const Input<T>& first, const Input<T>& second, const Buffer<T>& out,
                            const Buffer<std::uint64_t>& count, const Rest&... rest) {
  return detail::erased::combine_sets(ctx, detail::SetOperation::set_intersection, detail::lend(first),
                                      detail::lend(second), detail::lend(out), {&count}, detail::options_of(rest...));
}

/// The elements of `first` that are not in `second`. The longest result is as long as `first`.
template <Expressible T, detail::OrderOption... Rest>
std::size_t set_difference(const Context& ctx, const Input<T>& first, const Input<T>& second, const Buffer<T>& out,
                           const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::combine_sets(ctx, detail::SetOperation::set_difference, detail::lend(first), detail::lend(second),
                               detail::lend(out), {nullptr, &count}, detail::options_of(rest...));
  return count;
}
/// As `set_difference`, leaving the length in `count[0]`. `out` must hold the longest result.
template <Expressible T, detail::OrderOption... Rest>
Event set_difference_into(const Context& ctx, const Input<T>& first, const Input<T>& second, const Buffer<T>& out,
                          const Buffer<std::uint64_t>& count, const Rest&... rest) {
  return detail::erased::combine_sets(ctx, detail::SetOperation::set_difference, detail::lend(first),
                                      detail::lend(second), detail::lend(out), {&count}, detail::options_of(rest...));
}

/// The `k` greatest elements of any input and their positions: the first `k` of a stable descending sort. Optional:
/// `ascending`, for the least.
template <Ordered T, detail::Index P, detail::OptionOf<SortOrder>... Rest>
Event top_k(const Context& ctx, const Input<T>& in, std::size_t k, const Buffer<T>& values, const Buffer<P>& positions,
            const Rest&... rest) {
  return detail::erased::top_k(ctx, detail::lend(in), k, detail::lend(values), detail::lend(positions),
                               detail::options_of(rest...));
}

}  // namespace wavecl
