// Follows a `const` pointer through a kernel. Only uses known to keep it `const` are accepted, so anything unusual
// makes the parameter count as written.

#include <algorithm>
#include <optional>

#include "program/analysis.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

class ConstTracker {
 public:
  explicit ConstTracker(const Outline& outline) : outline_(outline) {}

  bool parameter_is_safe(const Function& function, std::size_t index) {
    if (index >= function.parameters.size()) return false;
    const Extent parameter = function.parameters[index];
    const std::size_t name = outline_.parameter_name(parameter);
    if (!points_to_const(parameter)) return false;
    return variable_is_safe(function, text(name), pointee_rank(parameter, name));
  }

 private:
  std::string_view text(std::size_t i) const { return outline_.text(i); }

  /// Whether a declaration or a cast has `const` before its one `*`, or before the name of an array parameter.
  bool points_to_const(Extent type) const {
    bool is_const = false;
    std::size_t stars = 0;
    bool array = false;
    for (std::size_t i = type.begin; i < type.end; ++i) {
      is_const = is_const || (stars == 0 && (text(i) == "const" || text(i) == "__const"));
      stars += text(i) == "*" ? 1 : 0;
      array = array || text(i) == "[";
      if (text(i) == "[") i = outline_.partner(i);
    }
    return is_const && (stars == 1 || (stars == 0 && array));
  }

  /// How many subscripts what is pointed to takes before it is no longer an array.
  std::size_t pointee_rank(Extent type, std::size_t name) const {
    std::size_t rank = 0;
    for (std::size_t i = type.begin; i < type.end; ++i) {
      rank += text(i) == "[" ? 1 : i == name ? 0 : outline_.array_rank(text(i));
      if (text(i) == "[") i = outline_.partner(i);
    }
    return rank - (text(name + 1) == "[" ? 1 : 0);
  }

  bool variable_is_safe(const Function& function, std::string_view name, std::size_t rank) {
    if (!visited_.emplace(&function, name, rank).second) return true;
    if (visited_.size() > max_variables) return false;
    for (std::size_t i = function.body.begin; i < function.body.end; ++i) {
      if (text(i) != name || text(i - 1) == "." || text(i - 1) == "->") continue;
      if (!use_is_safe(function, {i, i + 1}, rank)) return false;
    }
    return true;
  }

  bool ends_operand(std::size_t i) const {
    // A closing parenthesis may end a cast, so what follows it counts as unary.
    return (is_word_char(text(i)[0]) && text(i) != "return") || text(i) == "]";
  }

  /// Takes in the subscripts, members and `*` that apply to the pointer. Returns nothing if the result is a plain
  /// value, and otherwise the rank of the pointer that it still is.
  std::optional<std::size_t> follow_access(Extent& use, std::size_t rank) const {
    std::size_t levels = rank + 1;  // Subscripts until a value is reached.
    bool accessed = false;
    while (true) {
      const std::string_view next = text(use.end);
      if (next == "[") {
        use.end = outline_.partner(use.end) + 1;
        levels -= std::min<std::size_t>(levels, 1);
      } else if (next == "." || next == "->") {
        levels = outline_.array_rank(text(use.end + 1));
        use.end += 2;
      } else if (next == "++" || next == "--") {
        ++use.end;
        continue;
      } else if (text(use.begin - 1) == "*" && levels > 0 && !is_declarator(use.begin)) {
        --use.begin;
        --levels;
      } else if (text(use.begin - 1) == "(" && next == ")" && !is_word_char(text(use.begin - 2)[0])) {
        --use.begin;
        ++use.end;
        continue;
      } else {
        break;
      }
      accessed = true;
    }
    if (text(use.begin - 1) == "&" && !ends_operand(use.begin - 2)) {
      --use.begin;
      return accessed ? levels : escaped;
    }
    if (levels == 0) return std::nullopt;
    return levels - 1;
  }

  /// The type in the declaration whose name is at `name`, if it is a pointer's.
  std::optional<Extent> declared_type(std::size_t name) const {
    std::size_t begin = name;
    bool star = false;
    for (; is_identifier(text(begin - 1)) || text(begin - 1) == "*"; --begin) star = star || text(begin - 1) == "*";
    const std::string_view before = text(begin - 1);
    const bool starts_statement =
        before == ";" || before == "{" || before == "}" || (before == "(" && text(begin - 2) == "for");
    if (!star || !starts_statement || !is_identifier(text(begin)) || text(begin) == "return") return std::nullopt;
    return Extent{begin, name};
  }
  bool is_declarator(std::size_t name) const { return declared_type(name).has_value(); }

  bool assignment_is_safe(const Function& function, std::size_t target) {
    if (!is_identifier(text(target)) || text(target - 1) == "." || text(target - 1) == "->") return false;
    std::optional<std::size_t> rank;
    for (const Extent parameter : function.parameters) {
      const std::size_t name = outline_.parameter_name(parameter);
      if (text(name) != text(target)) continue;
      if (!points_to_const(parameter)) return false;
      rank = pointee_rank(parameter, name);
    }
    for (std::size_t i = function.body.begin; i < function.body.end; ++i) {
      if (text(i) != text(target)) continue;
      if (const auto type = declared_type(i)) {
        if (!points_to_const(*type)) return false;
        rank = std::max(rank.value_or(0), pointee_rank({type->begin, i + 1}, i));
      } else if (is_identifier(text(i - 1)) && text(i - 1) != "return" && text(i - 1) != "else") {
        return false;  // Declared through a typedef.
      }
    }
    return rank && variable_is_safe(function, text(target), *rank);
  }

  bool call_is_safe(std::string_view callee, std::size_t argument) {
    const auto definitions = outline_.functions(callee);
    if (!definitions.empty()) {
      return std::ranges::all_of(definitions, [&](const Function& f) { return parameter_is_safe(f, argument); });
    }
    if (callee.starts_with("vload") || callee.starts_with("async_work_group_")) return argument == 1;
    return callee == "if" || callee == "while" || callee == "for" || callee == "sizeof" || callee == "prefetch";
  }

  bool use_is_safe(const Function& function, Extent use, std::size_t rank) {
    while (true) {
      const std::optional<std::size_t> pointer = follow_access(use, rank);
      if (!pointer) return true;
      if (*pointer == escaped) return false;
      rank = *pointer;
      if (text(use.begin - 1) == ")" && !is_word_char(text(outline_.partner(use.begin - 1) - 1)[0])) {
        const Extent cast{outline_.partner(use.begin - 1) + 1, use.begin - 1};
        if (!points_to_const(cast)) return false;
        rank = pointee_rank(cast, cast.begin - 2);
        use.begin = cast.begin - 1;
        continue;
      }
      // The pointer is an operand of arithmetic or of a comparison: see where the whole expression goes.
      std::size_t left = use.begin - 1;
      std::size_t commas = 0;
      for (; !outline_.opens(left) && text(left) != ";"; --left) {
        if (text(left) == "return") return false;
        if (text(left) == "=" && commas == 0 && !assignment_is_safe(function, left - 1)) return false;
        commas += text(left) == "," ? 1 : 0;
        if (text(left) == "}") return true;
        if (outline_.closes(left)) left = outline_.partner(left);
      }
      if (text(left) == ";") return true;
      if (text(left) == "{") return ends_with_semicolon(use.end);
      if (text(left) == "[") return false;
      if (is_identifier(text(left - 1)) && text(left - 1) != "return") return call_is_safe(text(left - 1), commas);
      use = {left, outline_.partner(left) + 1};
    }
  }

  /// Tells a statement from an element of an initialiser.
  bool ends_with_semicolon(std::size_t i) const {
    for (; text(i) != ";" && !outline_.closes(i); ++i) {
      if (outline_.opens(i)) i = outline_.partner(i);
    }
    return text(i) == ";";
  }

  static constexpr std::size_t escaped = SIZE_MAX;  ///< The address of the pointer itself was taken.
  static constexpr std::size_t max_variables = 1000;

  const Outline& outline_;
  std::set<std::tuple<const Function*, std::string_view, std::size_t>> visited_;
};

}  // namespace

bool keeps_const(const Outline& outline, const Function& function, std::size_t parameter) {
  return ConstTracker(outline).parameter_is_safe(function, parameter);
}

}  // namespace wavecl::detail
