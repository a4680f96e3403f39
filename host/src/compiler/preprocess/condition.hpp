#pragma once

#include <functional>
#include <optional>

#include "compiler/preprocess/lexer.hpp"

namespace wavecl::detail {

/// The truth of the expression of an `#if`, in which every name has been replaced. Nothing if it is malformed, or if
/// compilers may differ on it: they compute in 64 bits or in 128, and choose the sign of a character.
std::optional<bool> evaluate_condition(const Tokens& expression);

/// The value of such an expression, or why it has none.
struct Evaluated {
  std::optional<std::int64_t> number;
  bool is_malformed = false;  ///< Otherwise, without a number, it overflows or divides by zero.
};
/// `value_of` is asked for each operand, and may leave it to be read as a literal.
Evaluated evaluate_integers(const Tokens& expression,
                            const std::function<std::optional<std::int64_t>(const Token&)>& value_of);

/// How tightly a binary operator of C binds, from 1 for `||` up; zero for any other token.
int binding_power(std::string_view mark);

/// The result of a binary operator other than `&&` and `||`, unless it overflows or is undefined.
std::optional<std::int64_t> calculate(std::string_view mark, std::int64_t a, std::int64_t b);

/// The value of an integer literal, if it is one and fits.
std::optional<std::int64_t> integer_literal(std::string_view text);

}  // namespace wavecl::detail
