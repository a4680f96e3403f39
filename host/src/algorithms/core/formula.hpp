#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <wavecl/expressions.hpp>

namespace wavecl::detail {

/// An expression with everything that it names. It becomes one function of the program.
struct Formula {
  ElementType result;
  std::string expression;
  std::vector<Binding> bindings;  ///< The operands come first.
  bool has_position = false;      ///< It belongs to one element, and so can use `i` and `each`.
  bool is_own = false;            ///< WaveCL wrote it.
  std::size_t depth = 1;          ///< Of the lazy inputs within it, itself included.
  /// For a bin or a position: the type that the value must fit. If it does not, the `result`, a `long`, is -1.
  std::optional<ElementType> place_type{};
  std::string key{};  ///< Equal only where the function is the same.
};

/// An operation or a comparison, in `a` and `b`. Throws `ArgumentError` for a name that cannot be bound.
std::shared_ptr<const Formula> make_pair_formula(std::string_view call, const ElementType& result,
                                                 const ElementType& operand, std::string_view expression,
                                                 std::span<const Binding> bindings, bool is_own = false);

/// An input of bins or positions, for an output of `room` elements. One that does not fit its own type lies outside.
Source as_places(const Source& source, std::size_t room);

/// Whether the caller has given it `code`, and whether that may read files.
bool has_callers_code(const Formula& formula);
bool has_callers_include(const Formula& formula);

/// A buffer as an input, whatever type it has.
inline Source plain_source(const ElementType& element, const AnyBuffer& buffer) {
  return {element, buffer.size_bytes() / element.type.size, buffer};
}

/// Whether OpenCL C keeps this word for itself: a keyword, a qualifier or a type.
bool is_reserved_word(std::string_view word);

}  // namespace wavecl::detail
