#include "compiler/preprocess/condition.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// An operand. It has no number if that would depend on the width of the arithmetic, or is undefined.
struct Operand {
  std::optional<std::int64_t> number;
  bool is_unsigned = false;

  Operand as(bool as_unsigned) const { return {as_unsigned && number < 0 ? std::nullopt : number, as_unsigned}; }
};

Operand combine_operands(std::string_view mark, Operand a, Operand b) {
  if (mark == "&&" || mark == "||") {
    if (a.number && (*a.number != 0) == (mark == "||")) return {*a.number != 0};
    return a.number && b.number ? Operand{*b.number != 0} : Operand{};
  }
  const int power = binding_power(mark);
  if (power != binding_power("<<")) {
    const bool as_unsigned = a.is_unsigned || b.is_unsigned;
    a = a.as(as_unsigned);
    b = b.as(as_unsigned);
  }
  const bool compares = power == binding_power("==") || power == binding_power("<");
  return Operand{a.number && b.number ? calculate(mark, *a.number, *b.number) : std::nullopt}.as(a.is_unsigned &&
                                                                                                 !compares);
}

class ConditionReader {
 public:
  using ValueOf = std::function<std::optional<std::int64_t>(const Token&)>;
  ConditionReader(const Tokens& tokens, const ValueOf& value_of) : tokens_(tokens), value_of_(value_of) {}

  Evaluated run() {
    const Operand result = conditional();
    if (malformed_ || position_ != tokens_.size()) return {std::nullopt, true};
    return {result.number};
  }

 private:
  bool accept(std::string_view mark) {
    const bool found = position_ < tokens_.size() && tokens_[position_] == mark;
    position_ += found ? 1 : 0;
    return found;
  }

  /// Reads with `rule`, unless the nesting is too deep for the stack.
  Operand nested(Operand (ConditionReader::*rule)()) {
    constexpr int deepest = 200;
    malformed_ = malformed_ || depth_ == deepest;
    if (malformed_) return {};
    ++depth_;
    const Operand result = (this->*rule)();
    --depth_;
    return result;
  }

  Operand unary() {
    if (accept("(")) {
      const Operand inner = nested(&ConditionReader::conditional);
      malformed_ = !accept(")") || malformed_;
      return inner;
    }
    if (accept("+")) return nested(&ConditionReader::unary);
    if (accept("-")) return combine_operands("-", {0}, nested(&ConditionReader::unary));
    if (accept("~")) return combine_operands("^", {-1}, nested(&ConditionReader::unary));
    if (accept("!")) return combine_operands("==", {0}, nested(&ConditionReader::unary));
    if (const auto value = value_of_ && position_ < tokens_.size() ? value_of_(tokens_[position_]) : std::nullopt) {
      ++position_;
      return {value};
    }
    const std::string_view text = position_ < tokens_.size() ? tokens_[position_++].text() : "";
    if (text.size() == 3 && text[0] == '\'' && text[2] == '\'' && text[1] >= ' ' && text[1] <= '~') return {text[1]};
    const std::optional<std::int64_t> number = integer_literal(text);
    malformed_ = malformed_ || !number;
    return {number, text.find_first_of("uU") != std::string_view::npos};
  }

  Operand binary(int least_power) {
    Operand left = unary();
    while (position_ < tokens_.size() && !malformed_) {
      const std::string_view mark = tokens_[position_].text();
      const int power = binding_power(mark);
      if (power < least_power) break;
      ++position_;
      left = combine_operands(mark, left, binary(power + 1));
    }
    return left;
  }

  Operand conditional() {
    const Operand test = binary(1);
    if (!accept("?")) return test;
    const Operand yes = nested(&ConditionReader::conditional);
    malformed_ = !accept(":") || malformed_;
    const Operand no = nested(&ConditionReader::conditional);
    return (!test.number ? Operand{} : *test.number != 0 ? yes : no).as(yes.is_unsigned || no.is_unsigned);
  }

  const Tokens& tokens_;
  const ValueOf& value_of_;
  std::size_t position_ = 0;
  int depth_ = 0;
  bool malformed_ = false;
};

}  // namespace

int binding_power(std::string_view mark) {
  constexpr std::array<std::pair<std::string_view, int>, 18> powers{{{"||", 1},
                                                                     {"&&", 2},
                                                                     {"|", 3},
                                                                     {"^", 4},
                                                                     {"&", 5},
                                                                     {"==", 6},
                                                                     {"!=", 6},
                                                                     {"<", 7},
                                                                     {">", 7},
                                                                     {"<=", 7},
                                                                     {">=", 7},
                                                                     {"<<", 8},
                                                                     {">>", 8},
                                                                     {"+", 9},
                                                                     {"-", 9},
                                                                     {"*", 10},
                                                                     {"/", 10},
                                                                     {"%", 10}}};
  for (const auto& [known, power] : powers) {
    if (mark.size() == known.size() && mark[0] == known[0] && mark.back() == known.back()) return power;
  }
  return 0;
}

std::optional<std::int64_t> calculate(std::string_view mark, std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  const auto unless = [&](bool overflow) { return overflow ? std::nullopt : std::optional(result); };
  if (mark == "+") return unless(__builtin_add_overflow(a, b, &result));
  if (mark == "-") return unless(__builtin_sub_overflow(a, b, &result));
  if (mark == "*") return unless(__builtin_mul_overflow(a, b, &result));
  if (mark == "/" || mark == "%") {
    if (b == 0 || (a == INT64_MIN && b == -1)) return std::nullopt;
    return mark == "/" ? a / b : a % b;
  }
  if (mark == "<<" || mark == ">>") {
    if (b < 0 || b > 62) return std::nullopt;
    return mark == ">>" ? a >> b : calculate("*", a, std::int64_t{1} << b);
  }
  if (mark == "&" || mark == "|" || mark == "^") return mark == "&" ? a & b : mark == "|" ? a | b : a ^ b;
  if (mark == "==" || mark == "!=") return (a == b) == (mark == "==");
  return mark == "<" ? a < b : mark == ">" ? a > b : mark == "<=" ? a <= b : a >= b;
}

std::optional<std::int64_t> integer_literal(std::string_view text) {
  if (text.empty() || !is_digit(text[0])) return std::nullopt;
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  std::int64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + (hexadecimal ? 2 : 0), end, value,
                                             hexadecimal      ? 16
                                             : text[0] == '0' ? 8
                                                              : 10);
  const std::string suffix = " " + lower({rest, end}) + " ";
  if (error != std::errc{} || !contains("  u l ul lu ll ull llu ", suffix)) return std::nullopt;
  return value;
}

Evaluated evaluate_integers(const Tokens& expression, const ConditionReader::ValueOf& value_of) {
  return ConditionReader(expression, value_of).run();
}

std::optional<bool> evaluate_condition(const Tokens& expression) {
  const std::optional<std::int64_t> number = evaluate_integers(expression, {}).number;
  return number ? std::optional(*number != 0) : std::nullopt;
}

}  // namespace wavecl::detail
