#include "command/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "command/usage.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

class Evaluator {
 public:
  Evaluator(std::string_view text, const Configuration& names) : whole_(text), rest_(text), names_(names) {}

  std::int64_t run() {
    const std::int64_t value = binary(0, true);
    if (!tooling::trim(rest_).empty()) refuse("it has something left over");
    return value;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw UsageError(fmt::format(
        "'{}' cannot be evaluated: {}. Write a whole number, or integer arithmetic on the -D and --param names.",
        whole_.substr(0, 200), cause));
  }

  bool take(std::string_view mark) {
    rest_ = tooling::trim(rest_);
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }

  /// `live` is false on the side that `&&` or `||` skips.
  std::int64_t operand(bool live) {
    constexpr int deepest = 200;
    if (++depth_ > deepest) refuse("it nests too deeply");
    std::int64_t value = 0;
    if (take("(")) {
      value = binary(0, live);
      if (!take(")")) refuse("a parenthesis is not closed");
    } else if (take("-")) {
      value = apply("-", 0, operand(live), live);
    } else if (take("!")) {
      value = operand(live) == 0;
    } else {
      const std::string word(tooling::first_word(rest_));
      rest_.remove_prefix(word.size());
      const auto number = names_.contains(word) ? names_.at(word) : tooling::parse_number<std::int64_t>(word);
      if (!number)
        refuse(word.empty() ? "an operand is missing" : fmt::format("'{}' is not known", word.substr(0, 200)));
      value = *number;
    }
    --depth_;
    return value;
  }

  std::int64_t apply(std::string_view mark, std::int64_t a, std::int64_t b, bool live) const {
    if (!live) return 0;
    std::int64_t result = 0;
    if ((mark == "+" && __builtin_add_overflow(a, b, &result)) ||
        (mark == "-" && __builtin_sub_overflow(a, b, &result)) ||
        (mark == "*" && __builtin_mul_overflow(a, b, &result)) ||
        ((mark == "<<" || mark == ">>") && (b < 0 || b > 62)) ||
        (mark == "<<" && __builtin_mul_overflow(a, std::int64_t{1} << b, &result))) {
      refuse("it overflows");
    }
    if (mark == "/" || mark == "%") {
      if (b == 0 || (b == -1 && a == INT64_MIN)) refuse("it divides by zero, or overflows");
      return mark == "/" ? a / b : a % b;
    }
    if (mark == ">>") return a >> b;
    if (mark == "&&" || mark == "||") return mark == "&&" ? a != 0 && b != 0 : a != 0 || b != 0;
    if (mark == "==" || mark == "!=") return (a == b) == (mark == "==");
    if (mark == "<" || mark == ">=") return (a < b) == (mark == "<");
    if (mark == ">" || mark == "<=") return (a > b) == (mark == ">");
    return result;
  }

  std::int64_t binary(int least, bool live) {
    // Longer marks come before their prefixes.
    constexpr std::array<std::pair<std::string_view, int>, 15> operators{{{"||", 1},
                                                                          {"&&", 2},
                                                                          {"==", 3},
                                                                          {"!=", 3},
                                                                          {"<<", 5},
                                                                          {">>", 5},
                                                                          {"<=", 4},
                                                                          {">=", 4},
                                                                          {"<", 4},
                                                                          {">", 4},
                                                                          {"+", 6},
                                                                          {"-", 6},
                                                                          {"*", 7},
                                                                          {"/", 7},
                                                                          {"%", 7}}};
    std::int64_t value = operand(live);
    while (true) {
      const auto* next = std::ranges::find_if(
          operators, [&](const auto& entry) { return tooling::trim(rest_).starts_with(entry.first); });
      if (next == operators.end() || next->second < least) return value;
      take(next->first);
      const bool skipped = next->second <= 2 && (value != 0) == (next->first == "||");
      value = apply(next->first, value, binary(next->second + 1, live && !skipped), live);
    }
  }

  std::string_view whole_;
  std::string_view rest_;
  const Configuration& names_;
  int depth_ = 0;
};

}  // namespace

std::int64_t evaluate(std::string_view expression, const Configuration& names) {
  return Evaluator(expression, names).run();
}

std::size_t evaluate_size(std::string_view expression, const Configuration& names) {
  const std::int64_t value = evaluate(expression, names);
  if (value < 0) throw UsageError(fmt::format("'{}' is negative. Pass a size of 0 or more.", expression));
  return static_cast<std::size_t>(value);
}

}  // namespace wavecl::cli
