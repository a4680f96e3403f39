#pragma once

/// @file
/// What the algorithms take besides their inputs and outputs.

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <ranges>
#include <string_view>
#include <vector>

#include <wavecl/range.hpp>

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

}  // namespace wavecl
