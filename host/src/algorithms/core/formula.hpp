#pragma once

#include <memory>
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
  std::string key{};              ///< Equal only where the function is the same.
};

/// An operation or a comparison, in `a` and `b`. Throws `ArgumentError` for a name that cannot be bound.
std::shared_ptr<const Formula> make_pair_formula(std::string_view call, const ElementType& result,
                                                 const ElementType& operand, std::string_view expression,
                                                 std::span<const Binding> bindings, bool is_own = false);

/// A buffer as an input, whatever type it has.
inline Source plain_source(const ElementType& element, const AnyBuffer& buffer) {
  return {element, buffer.size_bytes() / element.type.size, buffer};
}

/// Whether OpenCL C keeps this word for itself: a keyword, a qualifier or a type.
bool is_reserved_word(std::string_view word);

}  // namespace wavecl::detail
