#pragma once

// The parallel algorithms. docs/algorithms.md has their order, reproducibility and scratch memory.
//
// Each joins the data flow like a launch, and blocks only if it returns a value. Optional arguments come last, and
// `after(...)` is always one of them. Bad input throws `ArgumentError`, or `BuildError` for an expression, before any
// data has changed. Expressions are OpenCL C, in `x` for one operand and in `a` and `b` for two.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include <wavecl/context.hpp>

namespace wavecl {

/// An integer of 8 to 64 bits, `float` or `double`.
template <class T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;

/// Operations whose identity WaveCL knows. Integer sums wrap; `minimum` and `maximum` pass over NaN.
enum class Operation { sum, minimum, maximum };
inline constexpr Operation sum = Operation::sum;
inline constexpr Operation minimum = Operation::minimum;
inline constexpr Operation maximum = Operation::maximum;
constexpr std::string_view to_string(Operation operation) {
  return operation == sum ? "sum" : operation == minimum ? "minimum" : "maximum";
}

enum class SortOrder { ascending, descending };
inline constexpr SortOrder ascending = SortOrder::ascending;
inline constexpr SortOrder descending = SortOrder::descending;

/// Asks a scan for the same bits on every run, at the cost of reading the input twice.
struct Reproducible {};
inline constexpr Reproducible reproducible{};

/// Lets `partition` leave the rejected side in any order, which takes one pass instead of two.
struct Unordered {};
inline constexpr Unordered unordered{};

/// A size in cells, for a row-major grid.
struct Shape {
  std::size_t width;
  std::size_t height;

  template <std::integral W, std::integral H>
  Shape(W columns, H rows) : width(Range{columns}.size()[0]), height(Range{rows}.size()[0]) {}
};

/// A stencil's mask, with odd sides of at most 15. Each mask is compiled once, into the kernel.
struct WAVECL_API Weights {
  std::size_t width = 0;       ///< Zero for a square.
  std::vector<double> values;  ///< Row by row, the row above the cell first.

  /// Throws `ArgumentError` if the rows differ in length.
  Weights(std::initializer_list<std::initializer_list<double>> rows);
  /// A square mask, row by row. A template, so that a list of one-value rows is taken as rows.
  template <class = void>
  Weights(std::initializer_list<double> square) : values(square) {}
  template <std::ranges::range R>
  Weights(const R& square) : values(std::ranges::begin(square), std::ranges::end(square)) {}

  /// The mean of a cell and its four neighbours.
  static Weights five_point_mean() { return {0, 0.2, 0, 0.2, 0.2, 0.2, 0, 0.2, 0}; }
};

/// What a stencil sees beyond the grid.
struct Boundary {
  enum class Kind { clamp, wrap, constant, keep };
  Kind kind = Kind::clamp;
  double value = 0;

  static const Boundary clamp;  ///< The nearest cell.
  static const Boundary wrap;   ///< The opposite side.
  static const Boundary keep;   ///< Nothing: cells whose mask would reach outside keep their values.
  static constexpr Boundary constant(double outside) { return {Kind::constant, outside}; }
};
inline constexpr Boundary Boundary::clamp{Kind::clamp};
inline constexpr Boundary Boundary::wrap{Kind::wrap};
inline constexpr Boundary Boundary::keep{Kind::keep};

/// Restricts one step of a stencil to these rows of the output. The others are left as they are.
struct Rows {
  std::size_t first;
  std::size_t count;
};

namespace detail {

/// The optional arguments of any algorithm.
struct Options {
  Operation operation = Operation::sum;
  std::optional<std::string> text;  ///< A custom operation, or the declaration of a struct.
  std::optional<Argument> number;   ///< An identity, or a count of steps.
  std::optional<Rows> rows;
  bool descending = false;
  bool reproducible = false;
  bool unordered = false;
  After order;

  template <class... Rest>
  explicit Options(const Rest&... rest) {
    (add(rest), ...);
  }
  void add(Operation value) {
    require_one(text || (has_operation_ && value != operation), "operations");
    has_operation_ = true;
    operation = value;
  }
  void add(std::string_view value) {
    require_one(has_operation_ || (text && *text != value), "operations or expressions");
    text = value;
  }
  void add(Number auto value) {
    require_one(number.has_value(), "numbers");
    number.emplace(value);
  }
  void add(Rows value) {
    require_one(rows.has_value(), "ranges of rows");
    rows = value;
  }
  void add(SortOrder value) {
    require_one(has_order_ && descending != (value == SortOrder::descending), "sort orders");
    has_order_ = true;
    descending = value == SortOrder::descending;
  }
  void add(Reproducible) { reproducible = true; }
  void add(Unordered) { unordered = true; }
  void add(const After& value) { order.events.insert(order.events.end(), value.events.begin(), value.events.end()); }

 private:
  static void require_one(bool clash, const std::string& what) {
    if (clash) throw ArgumentError("An algorithm was given two " + what + ". Pass one of them.");
  }

  bool has_operation_ = false;
  bool has_order_ = false;
};

/// `After`, or something that converts to one of `Allowed`.
template <class T, class... Allowed>
concept OptionOf = std::same_as<T, After> ||(std::convertible_to<T, Allowed> || ...);
template <class T>
concept ReduceOption = OptionOf<T, Operation, std::string_view, double>;
template <class T>
concept ScanOption = OptionOf<T, Operation, std::string_view, Reproducible>;

WAVECL_API Event reduce(const Context& ctx, const AnyBuffer& in, const AnyBuffer& result, const Options& options);
WAVECL_API Event reduce_axis(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out,
                             const std::vector<std::size_t>& shape, std::size_t axis, const Options& options);
WAVECL_API Event extremum(const Context& ctx, const AnyBuffer& in, const AnyBuffer& result, bool greatest,
                          const After& order);
WAVECL_API Event transform(const Context& ctx, const AnyBuffer& first, const AnyBuffer* second, const AnyBuffer& out,
                           std::string_view expression, const After& order);
WAVECL_API Event reverse(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const After& order);
WAVECL_API Event scan(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out,
                      const std::optional<Argument>& init, const Options& options);
/// With a null `count`, waits and leaves the count in `waited`.
WAVECL_API Event select(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const AnyBuffer* count,
                        std::size_t* waited, std::string_view predicate, bool partition, const Options& options);
WAVECL_API Event radix_sort(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const Options& options);
WAVECL_API Event quicksort(const Context& ctx, const AnyBuffer& keys, std::string_view before, const Options& options);
WAVECL_API Event sliding(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, std::size_t window, bool mean,
                         const After& order);
WAVECL_API Event stencil(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, Shape shape,
                         const Weights& weights, Boundary boundary, const Options& options);

}  // namespace detail

/// Leaves the fold of `in` in `result[0]`; of nothing, the identity. Optional: `sum` (the default), `minimum` or
/// `maximum`; or an associative and commutative expression and its identity, as in `"a * b", 1`.
template <Number T, detail::ReduceOption... Rest>
Event reduce_into(const Context& ctx, const Buffer<T>& in, const Buffer<T>& result, const Rest&... rest) {
  return detail::reduce(ctx, in, result, detail::Options(rest...));
}
/// As `reduce_into`, and waits for the value.
template <Number T, detail::ReduceOption... Rest>
T reduce(const Context& ctx, const Buffer<T>& in, const Rest&... rest) {
  const auto result = ctx.buffer<T>(1);
  reduce_into(ctx, in, result, rest...);
  return result.read()[0];
}
/// Folds one axis of a row-major tensor. `out` has the shape without that axis. Optional arguments as for `reduce`.
template <Number T, detail::ReduceOption... Rest>
Event reduce_axis(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, const std::vector<std::size_t>& shape,
                  std::size_t axis, const Rest&... rest) {
  return detail::reduce_axis(ctx, in, out, shape, axis, detail::Options(rest...));
}

/// The first position of the least or greatest element. NaN is passed over; with no number at all, the result is 0.
template <Number T>
Event argmin_into(const Context& ctx, const Buffer<T>& in, const Buffer<std::uint64_t>& result,
                  const After& order = {}) {
  return detail::extremum(ctx, in, result, false, order);
}
template <Number T>
Event argmax_into(const Context& ctx, const Buffer<T>& in, const Buffer<std::uint64_t>& result,
                  const After& order = {}) {
  return detail::extremum(ctx, in, result, true, order);
}
/// As their `_into` twins, and wait for the position.
template <Number T>
std::size_t argmin(const Context& ctx, const Buffer<T>& in, const After& order = {}) {
  const auto result = ctx.buffer<std::uint64_t>(1);
  argmin_into(ctx, in, result, order);
  return result.read()[0];
}
template <Number T>
std::size_t argmax(const Context& ctx, const Buffer<T>& in, const After& order = {}) {
  const auto result = ctx.buffer<std::uint64_t>(1);
  argmax_into(ctx, in, result, order);
  return result.read()[0];
}

/// `out[i]` is the expression of `x = in[i]`, converted to `U`. `out` may be `in`.
template <Number T, Number U>
Event transform(const Context& ctx, const Buffer<T>& in, const Buffer<U>& out, std::string_view expression,
                const After& order = {}) {
  return detail::transform(ctx, in, nullptr, out, expression, order);
}
/// `out[i]` is the expression of `a = first[i]` and `b = second[i]`. `out` may be either.
template <Number A, Number B, Number U>
Event transform(const Context& ctx, const Buffer<A>& first, const Buffer<B>& second, const Buffer<U>& out,
                std::string_view expression, const After& order = {}) {
  return detail::transform(ctx, first, &second, out, expression, order);
}

/// `out` may be `in`.
template <Number T>
Event reverse(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, const After& order = {}) {
  return detail::reverse(ctx, in, out, order);
}

/// `out[i]` is the fold of `in[0]` to `in[i]`, and `out` may be `in`. Optional: `sum` (the default), `minimum`,
/// `maximum` or an associative expression, which need not be commutative; and `reproducible`.
template <Number T, detail::ScanOption... Rest>
Event inclusive_scan(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, const Rest&... rest) {
  return detail::scan(ctx, in, out, std::nullopt, detail::Options(rest...));
}
/// `out[i]` is the fold of `init` and `in[0]` to `in[i - 1]`. Otherwise as `inclusive_scan`.
template <Number T, detail::ScanOption... Rest>
Event exclusive_scan(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, std::type_identity_t<T> init,
                     const Rest&... rest) {
  return detail::scan(ctx, in, out, Argument(init), detail::Options(rest...));
}

/// Copies the elements for which the predicate holds to the start of `out`, in order, and returns their number. The
/// rest of `out` is left as it is. An `out` shorter than `in` costs a counting pass, and must hold the result.
template <Number T>
std::size_t copy_if(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, std::string_view predicate,
                    const After& order = {}) {
  std::size_t count = 0;
  detail::select(ctx, in, out, nullptr, &count, predicate, false, detail::Options(order));
  return count;
}
/// As `copy_if`, leaving the number in `count[0]`. `out` must be as long as `in`.
template <Number T>
Event copy_if_into(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, const Buffer<std::uint64_t>& count,
                   std::string_view predicate, const After& order = {}) {
  return detail::select(ctx, in, out, &count, nullptr, predicate, false, detail::Options(order));
}

/// As `copy_if`, followed by the rejected elements, also in order. Optional: `unordered`.
template <Number T, detail::OptionOf<Unordered>... Rest>
std::size_t partition(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, std::string_view predicate,
                      const Rest&... rest) {
  std::size_t count = 0;
  detail::select(ctx, in, out, nullptr, &count, predicate, true, detail::Options(rest...));
  return count;
}
/// As `partition`, leaving the number kept in `count[0]`.
template <Number T, detail::OptionOf<Unordered>... Rest>
Event partition_into(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, const Buffer<std::uint64_t>& count,
                     std::string_view predicate, const Rest&... rest) {
  return detail::select(ctx, in, out, &count, nullptr, predicate, true, detail::Options(rest...));
}

/// A stable radix sort. Both zeros are equal, and NaN is greater than every number. Optional: `descending`.
template <Number K, detail::OptionOf<SortOrder>... Rest>
Event sort(const Context& ctx, const Buffer<K>& keys, const Rest&... rest) {
  return detail::radix_sort(ctx, keys, nullptr, detail::Options(rest...));
}
/// As `sort`, and each value moves with its key.
template <Number K, Element V, detail::OptionOf<SortOrder>... Rest>
Event sort_by_key(const Context& ctx, const Buffer<K>& keys, const Buffer<V>& values, const Rest&... rest) {
  return detail::radix_sort(ctx, keys, &values, detail::Options(rest...));
}

/// Sorts by any comparison, such as `"a < b"`; not stable. For a struct, add its OpenCL C type, as in
/// `"struct { float key; int id; }"`. A comparison that is no strict order gives some permutation.
template <Element T, detail::OptionOf<std::string_view>... Rest>
Event quicksort(const Context& ctx, const Buffer<T>& keys, std::string_view before, const Rest&... rest) {
  return detail::quicksort(ctx, keys, before, detail::Options(rest...));
}

/// The sum or mean of each `window` consecutive elements: `in.size() - window + 1` values, or none if `in` is shorter.
/// Each depends on its own window alone.
template <std::floating_point T>
Event sliding_sum(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, std::size_t window,
                  const After& order = {}) {
  return detail::sliding(ctx, in, out, window, false, order);
}
template <std::floating_point T>
Event sliding_mean(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, std::size_t window,
                   const After& order = {}) {
  return detail::sliding(ctx, in, out, window, true, order);
}

/// Each cell of `out` becomes the weighted sum of the cells of `in` around it; `in` is unchanged.
/// Optional: a number of steps, or `Rows`.
template <std::floating_point T, detail::OptionOf<std::size_t, Rows>... Rest>
Event stencil(const Context& ctx, const Buffer<T>& in, const Buffer<T>& out, Shape shape, const Weights& weights,
              Boundary boundary, const Rest&... rest) {
  return detail::stencil(ctx, in, out, shape, weights, boundary, detail::Options(rest...));
}

}  // namespace wavecl
