#include "command/expression.hpp"

#include <fmt/core.h>

#include "command/usage.hpp"
#include "tooling/sources.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {

std::int64_t evaluate(std::string_view expression, const Configuration& names) {
  const auto refusal = [&](std::string_view cause) {
    return UsageError(fmt::format(
        "'{}' cannot be evaluated: {}. Write a whole number, or integer arithmetic on the -D and --param names.",
        expression.substr(0, 200), cause));
  };
  // A shell's user means two signs by these, and a leading zero is not octal.
  std::string text;
  for (const char c : expression) text += c == '-' || c == '+' ? std::string{c, ' '} : std::string{c};
  const auto result = tooling::evaluate_integers(tooling::lex(text), [&](const tooling::Token& token) {
    const std::string word(token.text());
    if (token.kind != tooling::Token::Kind::name) return tooling::parse_number<std::int64_t>(word);
    if (!names.contains(word)) throw refusal(fmt::format("'{}' is not known", word.substr(0, 200)));
    return std::optional<std::int64_t>(names.at(word));
  });
  if (result.is_malformed) throw refusal("an operand, an operator or a parenthesis is missing, or it nests too deeply");
  if (!result.number) throw refusal("it divides by zero, or overflows");
  return *result.number;
}

std::size_t evaluate_size(std::string_view expression, const Configuration& names) {
  const std::int64_t value = evaluate(expression, names);
  if (value < 0) throw UsageError(fmt::format("'{}' is negative. Pass a size of 0 or more.", expression));
  return static_cast<std::size_t>(value);
}

}  // namespace wavecl::cli
