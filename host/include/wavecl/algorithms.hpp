#pragma once

/// @file
/// The basic parallel algorithms; keyed.hpp and sorted.hpp have more. docs/algorithms.md has their order,
/// reproducibility and scratch memory.
///
/// Each joins the data flow like a launch, and blocks only if it returns a value. Optional arguments come last, and
/// `after(...)` is always one of them. Bad input throws `ArgumentError`, or `BuildError` for an expression, before any
/// data has changed. An algorithm that takes an expression also takes `let`, `each` and `code`: see expressions.hpp.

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
#include <wavecl/expressions.hpp>
#include <wavecl/segments.hpp>

namespace wavecl {

/// The built-in operations, which take vectors lane by lane. Integer sums wrap, and a sum of `bool` is true if any is.
/// `minimum` and `maximum` pass over NaN, and give NaN only where there is nothing else.
enum class Operation { sum, minimum, maximum };
inline constexpr Operation sum = Operation::sum;          ///< Adds.
inline constexpr Operation minimum = Operation::minimum;  ///< Keeps the lesser.
inline constexpr Operation maximum = Operation::maximum;  ///< Keeps the greater.
/// The operation's name.
constexpr std::string_view to_string(Operation operation) {
  return operation == sum ? "sum" : operation == minimum ? "minimum" : "maximum";
}

/// The direction of a sort.
enum class SortOrder { ascending, descending };
inline constexpr SortOrder ascending = SortOrder::ascending;    ///< The least first.
inline constexpr SortOrder descending = SortOrder::descending;  ///< The greatest first.

/// Asks a scan for the same bits on every run, at the cost of reading the input twice.
struct Reproducible {};
inline constexpr Reproducible reproducible{};  ///< Pass this to ask for it.

/// Lets `partition` leave the rejected side in any order, which takes one pass instead of two.
struct Unordered {};
inline constexpr Unordered unordered{};  ///< Pass this to allow it.

/// A size in cells, for a row-major grid.
struct Shape {
  std::size_t width;   ///< The cells of a row.
  std::size_t height;  ///< The rows.

  /// Throws `ArgumentError` for a negative size.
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
  /// A square mask from any range of numbers, row by row.
  template <std::ranges::range R>
  Weights(const R& square) : values(std::ranges::begin(square), std::ranges::end(square)) {}

  /// The mean of a cell and its four neighbours.
  static Weights five_point_mean() { return {0, 0.2, 0, 0.2, 0.2, 0.2, 0, 0.2, 0}; }
};

/// What a stencil sees beyond the grid.
struct Boundary {
  /// The rules, which the members below describe.
  enum class Kind { clamp, wrap, constant, keep };
  Kind kind = Kind::clamp;  ///< Which rule it is.
  double value = 0;         ///< For `constant`.

  static const Boundary clamp;  ///< The nearest cell.
  static const Boundary wrap;   ///< The opposite side.
  static const Boundary keep;   ///< Nothing: cells whose mask would reach outside keep their values.
  /// Every cell beyond the grid has this value.
  static constexpr Boundary constant(double outside) { return {Kind::constant, outside}; }
};
inline constexpr Boundary Boundary::clamp{Kind::clamp};
inline constexpr Boundary Boundary::wrap{Kind::wrap};
inline constexpr Boundary Boundary::keep{Kind::keep};

/// Restricts one step of a stencil to these rows of the output. The others are left as they are.
struct Rows {
  std::size_t first;  ///< The first row to compute.
  std::size_t count;  ///< How many rows.
};

namespace detail {

/// The optional arguments of any algorithm.
struct Options {
  Operation operation = Operation::sum;
  std::optional<std::string> text;  ///< A custom operation, or the declaration of a struct.
  std::optional<Argument> number;   ///< A start value, or a count of steps.
  std::optional<HostValue> start;   ///< A start value of the element's own type.
  std::vector<Binding> bindings;
  std::optional<Rows> rows;
  std::optional<Segments> segments;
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
    require_one(number || start, "numbers");
    number.emplace(value);
  }
  template <Expressible T>
  void add(const T& value) requires(!Number<T>) {
    require_one(number || start, "start values");
    start = host_value(value);
  }
  void add(const Binding& value) { bindings.push_back(value); }
  void add(Rows value) {
    require_one(rows.has_value(), "ranges of rows");
    rows = value;
  }
  void add(const Segments& value) {
    require_one(segments.has_value(), "descriptions of segments");
    segments = value;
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
  static void require_one(bool clash, const char* what) {
    if (clash) throw ArgumentError(std::string("An algorithm was given two ") + what + ". Pass one of them.");
  }

  bool has_operation_ = false;
  bool has_order_ = false;
};

/// `After`, or something that converts to one of `Allowed`.
template <class T, class... Allowed>
concept OptionOf = std::convertible_to<T, After> ||(std::convertible_to<T, Allowed> || ...);
template <class T, class Start>
concept ReduceOption = OptionOf<T, Operation, std::string_view, double, Binding> || std::same_as<T, Start>;
template <class T>
concept ScanOption = OptionOf<T, Operation, std::string_view, Reproducible, Binding>;

template <class T>
concept SegmentedScanOption = ScanOption<T> || std::same_as<T, Segments>;

template <class T>
concept Real = std::floating_point<T> || is_half<T>;

/// Where a count of results goes: to a buffer, or else to the host, which then waits.
struct Count {
  const AnyBuffer* buffer = nullptr;
  std::size_t* waited = nullptr;
};

/// The options of a scan that has a start value.
template <class T, class... Rest>
Options options_from(const T& start, const Rest&... rest) {
  Options options(rest...);
  options.start = host_value(start);
  return options;
}

/// Room for one value that a kernel writes and the host then reads.
WAVECL_API AnyBuffer result_buffer(const Context& ctx, const Type& type);
template <Element T>
Buffer<T> result_buffer(const Context& ctx) {
  return result_buffer(ctx, type_of<T>()).template as<T>();
}

WAVECL_API Event reduce(const Context& ctx, const Source& in, const AnyBuffer& result, const Options& options);
WAVECL_API Event reduce_axis(const Context& ctx, const Source& in, const AnyBuffer& out,
                             const std::vector<std::size_t>& shape, std::size_t axis, const Options& options);
WAVECL_API Event extremum(const Context& ctx, const Source& in, const AnyBuffer& result, bool greatest,
                          const After& order);
WAVECL_API Event store(const Context& ctx, const Source& in, const AnyBuffer& out, const After& order);
WAVECL_API Event transform(const Context& ctx, std::initializer_list<Source> operands, const Source& out,
                           std::string_view expression, const Options& options);
WAVECL_API Event reverse(const Context& ctx, const Source& in, const AnyBuffer& out, const After& order);
WAVECL_API Event scan(const Context& ctx, const Source& in, const AnyBuffer& out, bool exclusive,
                      const Options& options);
/// With a null `count`, waits and leaves the count in `waited`.
WAVECL_API Event select(const Context& ctx, const Source& in, const AnyBuffer& out, const AnyBuffer* count,
                        std::size_t* waited, std::string_view predicate, bool partition, const Options& options);
WAVECL_API Event radix_sort(const Context& ctx, const AnyBuffer& keys, const AnyBuffer* values, const Options& options);
WAVECL_API Event quicksort(const Context& ctx, const Source& keys, std::string_view before, const Options& options);
WAVECL_API Event sliding(const Context& ctx, const Source& in, const AnyBuffer& out, std::size_t window, bool mean,
                         const After& order);
WAVECL_API Event stencil(const Context& ctx, const Source& in, const AnyBuffer& out, Shape shape,
                         const Weights& weights, Boundary boundary, const Options& options);

}  // namespace detail

/// Leaves the fold of `in` in `result[0]`. Optional: `sum` (the default), `minimum`, `maximum`, or an associative and
/// commutative expression; and a start value, which is folded in once. An expression needs one, as in `"a * b", 1`.
/// The fold of nothing is the start value, or else the operation's identity.
template <Expressible T, detail::ReduceOption<T>... Rest>
Event reduce_into(const Context& ctx, const Input<T>& in, const Buffer<T>& result, const Rest&... rest) {
  return detail::reduce(ctx, detail::input_of(in), result, detail::Options(rest...));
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
  return detail::reduce_axis(ctx, detail::input_of(in), out, shape, axis, detail::Options(rest...));
}

/// The first position of the least element. NaN is passed over; with no number at all, the result is 0.
template <Ordered T>
Event argmin_into(const Context& ctx, const Input<T>& in, const Buffer<std::uint64_t>& result,
                  const After& order = {}) {
  return detail::extremum(ctx, detail::input_of(in), result, false, order);
}
/// As `argmin_into`, for the greatest element.
template <Ordered T>
Event argmax_into(const Context& ctx, const Input<T>& in, const Buffer<std::uint64_t>& result,
                  const After& order = {}) {
  return detail::extremum(ctx, detail::input_of(in), result, true, order);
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
Event store(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const After& order = {}) {
  return detail::store(ctx, detail::input_of(in), out, order);
}

// Where the first optional argument stands apart from the rest, that is so that it can be `{}`.

/// `out[i]` is the expression of `x = in[i]`, converted to `U`. `out` may be `in`.
template <Element T, Element U, detail::OptionOf<Binding> Next = After, detail::OptionOf<Binding>... Rest>
Event transform(const Context& ctx, const Input<T>& in, const Buffer<U>& out, std::string_view expression,
                const Next& next = {}, const Rest&... rest) {
  return detail::transform(ctx, {detail::input_of(in)}, detail::input_of(out), expression,
                           detail::Options(next, rest...));
}
/// `out[i]` is the expression of `a = first[i]` and `b = second[i]`. `out` may be either.
template <Element A, Element B, Element U, detail::OptionOf<Binding> Next = After, detail::OptionOf<Binding>... Rest>
Event transform(const Context& ctx, const Input<A>& first, const Input<B>& second, const Buffer<U>& out,
                std::string_view expression, const Next& next = {}, const Rest&... rest) {
  return detail::transform(ctx, {detail::input_of(first), detail::input_of(second)}, detail::input_of(out), expression,
                           detail::Options(next, rest...));
}

/// `out` may be `in`.
template <Element T>
Event reverse(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const After& order = {}) {
  return detail::reverse(ctx, detail::input_of(in), out, order);
}

/// `out[i]` is the fold of `in[0]` to `in[i]`, and `out` may be `in`. Optional: `sum` (the default), `minimum`,
/// `maximum` or an associative expression, which need not be commutative; `reproducible`; and `Segments`, to start
/// again in each.
template <Expressible T, detail::SegmentedScanOption... Rest>
Event inclusive_scan(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const Rest&... rest) {
  return detail::scan(ctx, detail::input_of(in), out, false, detail::Options(rest...));
}
/// `out[i]` is the fold of `init` and `in[0]` to `in[i - 1]`. Otherwise as `inclusive_scan`.
template <Expressible T, detail::SegmentedScanOption... Rest>
Event exclusive_scan(const Context& ctx, const Input<T>& in, const Buffer<T>& out, std::type_identity_t<T> init,
                     const Rest&... rest) {
  return detail::scan(ctx, detail::input_of(in), out, true, detail::options_from(init, rest...));
}

/// Copies the elements for which the predicate holds to the start of `out`, in order, and returns their number. The
/// rest of `out` is left as it is. An `out` shorter than `in` costs a counting pass, and must hold the result.
template <Element T, detail::OptionOf<Binding> Next = After, detail::OptionOf<Binding>... Rest>
std::size_t copy_if(const Context& ctx, const Input<T>& in, const Buffer<T>& out, std::string_view predicate,
                    const Next& next = {}, const Rest&... rest) {
  std::size_t count = 0;
  detail::select(ctx, detail::input_of(in), out, nullptr, &count, predicate, false, detail::Options(next, rest...));
  return count;
}
/// As `copy_if`, leaving the number in `count[0]`. `out` must be as long as `in`.
template <Element T, detail::OptionOf<Binding> Next = After, detail::OptionOf<Binding>... Rest>
Event copy_if_into(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const Buffer<std::uint64_t>& count,
                   std::string_view predicate, const Next& next = {}, const Rest&... rest) {
  return detail::select(ctx, detail::input_of(in), out, &count, nullptr, predicate, false,
                        detail::Options(next, rest...));
}

/// As `copy_if`, followed by the rejected elements, also in order. Optional: `unordered`.
template <Element T, detail::OptionOf<Unordered, Binding>... Rest>
std::size_t partition(const Context& ctx, const Input<T>& in, const Buffer<T>& out, std::string_view predicate,
                      const Rest&... rest) {
  std::size_t count = 0;
  detail::select(ctx, detail::input_of(in), out, nullptr, &count, predicate, true, detail::Options(rest...));
  return count;
}
/// As `partition`, leaving the number kept in `count[0]`.
template <Element T, detail::OptionOf<Unordered, Binding>... Rest>
Event partition_into(const Context& ctx, const Input<T>& in, const Buffer<T>& out, const Buffer<std::uint64_t>& count,
                     std::string_view predicate, const Rest&... rest) {
  return detail::select(ctx, detail::input_of(in), out, &count, nullptr, predicate, true, detail::Options(rest...));
}

/// A stable radix sort. Both zeros are equal, and NaN is greater than every number. Optional: `descending`; and
/// `by_offsets` or `by_length`, to sort each segment apart.
template <Ordered K, detail::OptionOf<SortOrder, Segments>... Rest>
Event sort(const Context& ctx, const Buffer<K>& keys, const Rest&... rest) {
  return detail::radix_sort(ctx, keys, nullptr, detail::Options(rest...));
}
/// As `sort`, and each value moves with its key.
template <Ordered K, Element V, detail::OptionOf<SortOrder, Segments>... Rest>
Event sort_by_key(const Context& ctx, const Buffer<K>& keys, const Buffer<V>& values, const Rest&... rest) {
  return detail::radix_sort(ctx, keys, &values, detail::Options(rest...));
}

/// Sorts by any comparison, such as `"a < b"`; not stable. For a struct that `WAVECL_STRUCT` has not declared, add its
/// OpenCL C type, as in `"struct { float key; int id; }"`. A comparison that is no strict order gives some permutation.
template <Element T, detail::OptionOf<std::string_view, Binding>... Rest>
Event quicksort(const Context& ctx, const Buffer<T>& keys, std::string_view before, const Rest&... rest) {
  return detail::quicksort(ctx, detail::input_of(keys), before, detail::Options(rest...));
}

/// The sum of each `window` consecutive elements: `in.size() - window + 1` values, or none if `in` is shorter.
/// Each depends on its own window alone.
template <detail::Real T>
Event sliding_sum(const Context& ctx, const Input<T>& in, const Buffer<T>& out, std::size_t window,
                  const After& order = {}) {
  return detail::sliding(ctx, detail::input_of(in), out, window, false, order);
}
/// As `sliding_sum`, divided by `window`.
template <detail::Real T>
Event sliding_mean(const Context& ctx, const Input<T>& in, const Buffer<T>& out, std::size_t window,
                   const After& order = {}) {
  return detail::sliding(ctx, detail::input_of(in), out, window, true, order);
}

/// Each cell of `out` becomes the weighted sum of the cells of `in` around it; `in` is unchanged.
/// Optional: a number of steps, or `Rows`.
template <detail::Real T, detail::OptionOf<std::size_t, Rows>... Rest>
Event stencil(const Context& ctx, const Input<T>& in, const Buffer<T>& out, Shape shape, const Weights& weights,
              Boundary boundary, const Rest&... rest) {
  return detail::stencil(ctx, detail::input_of(in), out, shape, weights, boundary, detail::Options(rest...));
}

}  // namespace wavecl
