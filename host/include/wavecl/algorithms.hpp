#pragma once

/// @file
/// The basic parallel algorithms; keyed.hpp and sorted.hpp have more. docs/algorithms.md has their order,
/// reproducibility and scratch memory.
///
/// Each joins the data flow like a launch, and blocks only if it returns a value. Optional arguments come last, and
/// `after(...)` is always one of them. Bad input throws `ArgumentError`, or `BuildError` for an expression, before any
/// data has changed. An algorithm that takes an expression also takes `let`, `each` and `code`: see expressions.hpp.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <wavecl/given_options.hpp>

namespace wavecl {
namespace detail {

template <class T>
concept Real = std::floating_point<T> || is_half<T>;

template <Element T>
Buffer<T> result_buffer(const Context& ctx) {
  return result_buffer(ctx, type_of<T>()).template as<T>();
}

}  // namespace detail

/// Leaves the fold of `in` in `result[0]`. Optional: `sum` (the default), `minimum`, `maximum`, or an associative and
/// commutative expression; and a start value, which is folded in once. An expression needs one, as in `"a * b", 1`.
/// The fold of nothing is the start value, or else the operation's identity.
template <Expressible T, detail::ReduceOption<T>... Rest>
Event reduce_into(const Context& ctx, const Input<T>& in, const Buffer<T>& result, const Rest&... rest) {
  return detail::erased::reduce(ctx, detail::lend(in), detail::lend(result), detail::options_of(rest...));
}
/// As `reduce_into`, and waits for the value.
template <Expressible T, detail::ReduceOption<T>... Rest>
T reduce(const Context& ctx, const Input<T>& in, const Rest&... rest) {
  const auto result = detail::result_buffer<T>(ctx);
  reduce_into(ctx, in, result, rest...);
  return result.read()[0];
}
/// Folds one axis of a row-major tensor. `out` has the shape without that axis. Optional arguments as for `reduce`.
template <Expressible T, detail::ReduceOption<T>... Rest>
Event reduce_axis(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const std::vector<std::size_t>& shape,
                  std::size_t axis, const Rest&... rest) {
  return detail::erased::reduce_axis(ctx, detail::lend(in), detail::lend(out), shape, axis,
                                     detail::options_of(rest...));
}

/// The first position of the least element. NaN is passed over; with no number at all, the result is 0.
template <Ordered T>
Event argmin_into(const Context& ctx, const Input<T>& in, const Buffer<std::uint64_t>& result,
                  const After& order = {}) {
  return detail::erased::extremum(ctx, detail::lend(in), detail::lend(result), false, order);
}
/// As `argmin_into`, for the greatest element.
template <Ordered T>
Event argmax_into(const Context& ctx, const Input<T>& in, const Buffer<std::uint64_t>& result,
                  const After& order = {}) {
  return detail::erased::extremum(ctx, detail::lend(in), detail::lend(result), true, order);
}
/// As `argmin_into`, and waits for the position.
template <Ordered T>
std::size_t argmin(const Context& ctx, const Input<T>& in, const After& order = {}) {
  const auto result = detail::result_buffer<std::uint64_t>(ctx);
  argmin_into(ctx, in, result, order);
  return result.read()[0];
}
/// As `argmax_into`, and waits for the position.
template <Ordered T>
std::size_t argmax(const Context& ctx, const Input<T>& in, const After& order = {}) {
  const auto result = detail::result_buffer<std::uint64_t>(ctx);
  argmax_into(ctx, in, result, order);
  return result.read()[0];
}

/// Writes an input out. `out` may be a buffer that it reads element for element.
template <Element T>
Event store(const Context& ctx, const Input<T>& in, const Output<T>& out, const After& order = {}) {
  return detail::erased::store(ctx, detail::lend(in), detail::lend(out), order);
}

// Where the first optional argument stands apart from the rest, that is so that it can be `{}`.

/// `out[i]` is the expression of `x = in[i]`, converted to `U`. `out` may be `in`.
template <Element T, Element U, detail::OptionOf<Binding> Next = After, detail::OptionOf<Binding>... Rest>
Event transform(const Context& ctx, const Input<T>& in, const Output<U>& out, std::string_view expression,
                const Next& next = {}, const Rest&... rest) {
  return detail::erased::transform(ctx, std::array{detail::lend(in)}, detail::lend(out), expression,
                                   detail::options_of(next, rest...));
}
/// `out[i]` is the expression of `a = first[i]` and `b = second[i]`. `out` may be either.
template <Element A, Element B, Element U, detail::OptionOf<Binding> Next = After, detail::OptionOf<Binding>... Rest>
Event transform(const Context& ctx, const Input<A>& first, const Input<B>& second, const Output<U>& out,
                std::string_view expression, const Next& next = {}, const Rest&... rest) {
  return detail::erased::transform(ctx, std::array{detail::lend(first), detail::lend(second)}, detail::lend(out),
                                   expression, detail::options_of(next, rest...));
}

/// `out` may be `in`.
template <Element T>
Event reverse(const Context& ctx, const Input<T>& in, const Output<T>& out, const After& order = {}) {
  return detail::erased::reverse(ctx, detail::lend(in), detail::lend(out), order);
}

/// `out[i]` is the fold of `in[0]` to `in[i]`, and `out` may be `in`. Optional: `sum` (the default), `minimum`,
/// `maximum` or an associative expression, which need not be commutative; `reproducible`; and `Segments`, to start
/// again in each.
template <Expressible T, detail::SegmentedScanOption... Rest>
Event inclusive_scan(const Context& ctx, const Input<T>& in, const Output<T>& out, const Rest&... rest) {
  return detail::erased::scan(ctx, detail::lend(in), detail::lend(out), false, detail::options_of(rest...));
}
/// `out[i]` is the fold of `init` and `in[0]` to `in[i - 1]`. Otherwise as `inclusive_scan`.
template <Expressible T, detail::SegmentedScanOption... Rest>
Event exclusive_scan(const Context& ctx, const Input<T>& in, const Output<T>& out, std::type_identity_t<T> init,
                     const Rest&... rest) {
  return detail::erased::scan(ctx, detail::lend(in), detail::lend(out), true, detail::options_of(init, rest...));
}

/// Copies the elements for which the predicate holds to the start of `out`, in order, and returns their number. The
/// rest of `out` is left as it is. An `out` shorter than `in` costs a counting pass, and must hold the result.
template <Element T, detail::OptionOf<Binding> Next = After, detail::OptionOf<Binding>... Rest>
std::size_t copy_if(const Context& ctx, const Input<T>& in, const Buffer<T>& out, std::string_view predicate,
                    const Next& next = {}, const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::select(ctx, detail::lend(in), detail::lend(out), {nullptr, &count}, predicate, false,
                         detail::options_of(next, rest...));
  return count;
}
/// As `copy_if`, leaving the number in `count[0]`. `out` must be as long as `in`.
template <Element T, detail::OptionOf<Binding> Next = After, detail::OptionOf<Binding>... Rest>
Event copy_if_into(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const Buffer<std::uint64_t>& count,
                   std::string_view predicate, const Next& next = {}, const Rest&... rest) {
  return detail::erased::select(ctx, detail::lend(in), detail::lend(out), {&count}, predicate, false,
                                detail::options_of(next, rest...));
}

/// As `copy_if`, followed by the rejected elements, also in order. Optional: `unordered`.
template <Element T, detail::OptionOf<Unordered, Binding>... Rest>
std::size_t partition(const Context& ctx, const Input<T>& in, const Buffer<T>& out, std::string_view predicate,
                      const Rest&... rest) {
  std::size_t count = 0;
  detail::erased::select(ctx, detail::lend(in), detail::lend(out), {nullptr, &count}, predicate, true,
                         detail::options_of(rest...));
  return count;
}
/// As `partition`, leaving the number kept in `count[0]`.
template <Element T, detail::OptionOf<Unordered, Binding>... Rest>
Event partition_into(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const Buffer<std::uint64_t>& count,
                     std::string_view predicate, const Rest&... rest) {
  return detail::erased::select(ctx, detail::lend(in), detail::lend(out), {&count}, predicate, true,
                                detail::options_of(rest...));
}

/// A stable radix sort. Both zeros are equal, and NaN is greater than every number. Optional: `descending`; and
/// `by_offsets` or `by_length`, to sort each segment apart.
template <Ordered K, detail::OptionOf<SortOrder, Segments>... Rest>
Event sort(const Context& ctx, const Output<K>& keys, const Rest&... rest) {
  return detail::erased::sort(ctx, detail::lend(keys), detail::options_of(rest...));
}
/// As `sort`, and each value moves with its key.
template <Ordered K, Element V, detail::OptionOf<SortOrder, Segments>... Rest>
Event sort_by_key(const Context& ctx, const Output<K>& keys, const Output<V>& values, const Rest&... rest) {
  return detail::erased::sort_by_key(ctx, detail::lend(keys), detail::lend(values), detail::options_of(rest...));
}

/// Sorts by any comparison, such as `"a < b"`; not stable. For a struct that `WAVECL_STRUCT` has not declared, add its
/// OpenCL C type, as in `"struct { float key; int id; }"`. A comparison that is no strict order gives some permutation.
template <Element T, detail::OptionOf<std::string_view, Binding>... Rest>
Event quicksort(const Context& ctx, const Output<T>& keys, std::string_view before, const Rest&... rest) {
  return detail::erased::quicksort(ctx, detail::lend(keys), before,
                                   detail::options_of<detail::Meaning::declaration>(rest...));
}

/// The sum of each `window` consecutive elements: `in.size() - window + 1` values, or none if `in` is shorter.
/// Each depends on its own window alone.
template <detail::Real T>
Event sliding_sum(const Context& ctx, const Input<T>& in, const Buffer<T>& out, std::size_t window,
                  const After& order = {}) {
  return detail::erased::sliding(ctx, detail::lend(in), detail::lend(out), window, false, order);
}
/// As `sliding_sum`, divided by `window`.
template <detail::Real T>
Event sliding_mean(const Context& ctx, const Input<T>& in, const Buffer<T>& out, std::size_t window,
                   const After& order = {}) {
  return detail::erased::sliding(ctx, detail::lend(in), detail::lend(out), window, true, order);
}

/// Each cell of `out` becomes the weighted sum of the cells of `in` around it; `in` is unchanged.
/// Optional: a number of steps, or `Rows`.
template <detail::Real T, detail::OptionOf<std::size_t, Rows>... Rest>
Event stencil(const Context& ctx, const Input<T>& in, const Buffer<T>& out, Shape shape, const Weights& weights,
              Boundary boundary, const Rest&... rest) {
  return detail::erased::stencil(ctx, detail::lend(in), detail::lend(out), shape, weights, boundary,
                                 detail::options_of<detail::Meaning::steps>(rest...));
}

}  // namespace wavecl
