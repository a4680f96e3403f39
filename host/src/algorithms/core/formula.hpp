#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <wavecl/expressions.hpp>

#include "support/short_list.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

struct ArrayLength;

/// Whether such a name stands for the element at the position `i`.
inline bool names_element(Binding::Kind kind) {
  return kind == Binding::Kind::operand || kind == Binding::Kind::each || kind == Binding::Kind::update;
}

/// An expression with the names and types of all that it binds, and none of their values. It becomes one function of a
/// program. Each is checked and made once, and then found again.
struct FormulaShape {
  struct Name {
    Binding::Kind kind;
    std::string text;  ///< The name, or for `code` the code.
    ElementType element;
  };

  ElementType result;
  std::string expression;
  std::vector<Name> names{};  ///< The operands come first.
  bool has_position = false;  ///< It belongs to one element, and so can use `i` and `each`.
  bool is_own = false;        ///< WaveCL wrote it.
  bool is_shifted = false;    ///< Its last name is a value that is added to `i`.
  /// For a bin or a position: the type that the value must fit. If it does not, the `result`, a `long`, is -1.
  std::optional<ElementType> place_type{};
  Fingerprint key{};

  /// Whether it is statements, which change what they `update`, and have no result.
  bool is_statements() const { return std::ranges::count(names, Binding::Kind::update, &Name::kind) != 0; }
};

/// A shape, and a value for each of its names.
struct Formula {
  struct Value {
    AnyBuffer buffer;
    std::shared_ptr<const Formula> formula;
    std::string bytes;
  };

  std::shared_ptr<const FormulaShape> shape;
  ShortList<Value, 3> values;
  std::size_t size = 0;   ///< Its elements.
  std::size_t depth = 1;  ///< Of the lazy inputs within it, itself included.
};

/// With no operands there are `size` elements. These throw `ArgumentError`, in the name of `call`.
Source make_lazy(std::string_view call, const ElementType& element, std::size_t size, std::span<const Source> operands,
                 std::string_view expression, std::span<const Binding> bindings = {});
/// Of an operation or a comparison, in `a` and `b`.
std::shared_ptr<const FormulaShape> pair_shape(std::string_view call, const ElementType& result,
                                               const ElementType& operand, std::string_view expression,
                                               std::span<const Binding> bindings, bool is_own = false);

/// The numbers from 0 up to `count`, in the narrowest of `uint` and `ulong` that holds them.
Source all_positions(std::size_t count);
/// Some elements of a buffer or a lazy input, which has them.
Source view_of(const Source& source, std::size_t first, std::size_t count);
/// An input of bins or positions, for an output of `room` elements. One that does not fit its own type lies outside.
Source as_places(const Source& source, std::size_t room);
/// As `as_places`, and those past the count of the `room` lie outside too.
Source places_within(std::string_view call, const Source& places, const ArrayLength& room);

/// Whether the caller has given it `code`, and whether that may read files.
bool has_callers_code(const FormulaShape& shape);
bool has_callers_include(const FormulaShape& shape);

/// A buffer as an input, whatever type it has.
inline Source plain_source(const ElementType& element, const AnyBuffer& buffer) {
  return {element, buffer.size_bytes() / element.type.size, buffer};
}

}  // namespace wavecl::detail
