#include "algorithms/core/formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "algorithms/core/key.hpp"
#include "compiler/ir/builtins.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t deepest_nesting = 256;

bool is_callers_code(const Binding& binding) {
  return binding.kind == Binding::Kind::code && !binding.bytes.starts_with("#include <wavecl/algorithms/");
}

[[noreturn]] void refuse_name(std::string_view call, const Formula& formula, std::string_view name,
                              std::string_view cause) {
  throw ArgumentError(fmt::format("{}: the name '{}' cannot be bound for `{}`, since {}. Choose another name.", call,
                                  name, formula.expression, cause));
}

void check_names(std::string_view call, const Formula& formula) {
  std::set<std::string_view> bound;
  for (const Binding& binding : formula.bindings) {
    if (binding.kind == Binding::Kind::code || binding.kind == Binding::Kind::operand) continue;
    const std::string& name = binding.name;
    const auto refuse = [&](std::string_view cause) { refuse_name(call, formula, name, cause); };
    const auto is_operand = [&](const Binding& other) {
      return other.kind == Binding::Kind::operand && other.name == name;
    };
    if (!is_identifier(name)) refuse("it is not an identifier");
    if (name == "i") refuse("it is WaveCL's name for an element's position");
    if (std::ranges::any_of(formula.bindings, is_operand)) refuse("it is WaveCL's name for an operand");
    if (lower(name).starts_with("wavecl_")) refuse("names that start with wavecl_ are WaveCL's own");
    if (is_reserved_word(name)) refuse("it is a word of OpenCL C");
    if (!bound.insert(name).second) refuse("it is bound twice");
    if (binding.kind == Binding::Kind::each && !formula.has_position) {
      throw ArgumentError(fmt::format(
          "{}: each(\"{}\") has no meaning in `{}`, which takes two elements from any positions. Bind it in a lazy "
          "input, or use let.",
          call, name, formula.expression));
    }
  }
}

std::shared_ptr<const Formula> finish_formula(std::string_view call, Formula formula, std::span<const Binding> more) {
  formula.bindings.insert(formula.bindings.end(), more.begin(), more.end());
  check_names(call, formula);
  Key key;
  key.add(formula.has_position, formula.is_own, formula.bindings.size(), formula.result, formula.expression);
  for (const Binding& binding : formula.bindings) {
    key.add(binding.kind, binding.kind == Binding::Kind::code ? binding.bytes : binding.name, binding.source.element);
    if (binding.source.formula) formula.depth = std::max(formula.depth, binding.source.formula->depth + 1);
  }
  if (formula.depth > deepest_nesting) {
    throw ArgumentError(fmt::format(
        "{}: lazy inputs nest more than {} deep. Store one in a buffer, and go on from that.", call, deepest_nesting));
  }
  formula.key = key.text();
  return std::make_shared<const Formula>(std::move(formula));
}

}  // namespace

Source as_places(const Source& source, std::size_t room) {
  // A value that does not fit becomes the least or the greatest of the type, and the least of a signed one is negative.
  if (!source.formula || room <= greatest_of(source.element.type)) return source;
  Formula formula = *source.formula;
  formula.place_type = std::exchange(formula.result, element_of<std::int64_t>());
  formula.key += " as a place";
  Source places{formula.result, source.size};
  places.formula = std::make_shared<const Formula>(std::move(formula));
  return places;
}

bool has_callers_code(const Formula& formula) { return std::ranges::any_of(formula.bindings, is_callers_code); }

bool has_callers_include(const Formula& formula) {
  return std::ranges::any_of(formula.bindings, [](const Binding& binding) {
    return is_callers_code(binding) && contains(binding.bytes, "include");
  });
}

bool is_reserved_word(std::string_view word) {
  constexpr std::string_view keywords =
      " auto break case const constant continue default do else enum extern false for global goto if inline kernel "
      "local private read_only read_write register restrict return signed sizeof static struct switch true typedef "
      "union unsigned volatile while write_only ";
  return word.starts_with("__") || contains(keywords, fmt::format(" {} ", word)) || builtin_type(word) ||
         is_opaque_type(word);
}

std::size_t lazy_length(std::int64_t length) {
  if (length >= 0) return static_cast<std::size_t>(length);
  throw ArgumentError(fmt::format("lazy: the length is {}. Pass 0 or more.", length));
}

Source make_lazy(std::string_view call, const ElementType& element, std::size_t size,
                 std::initializer_list<Source> operands, std::string_view expression,
                 std::span<const Binding> bindings) {
  Formula formula{element, std::string(expression), {}, true};
  formula.bindings.reserve(operands.size() + bindings.size());
  for (const Source& operand : operands)
    formula.bindings.push_back({Binding::Kind::operand,
                                operands.size() == 1       ? "x"
                                : formula.bindings.empty() ? "a"
                                                           : "b",
                                operand});
  Source source{element, operands.size() == 0 ? size : operands.begin()->size};
  source.formula = finish_formula(call, std::move(formula), bindings);
  for (const Binding& binding : source.formula->bindings) {
    if (binding.kind != Binding::Kind::operand && binding.kind != Binding::Kind::each) continue;
    if (binding.source.size == source.size) continue;
    throw ArgumentError(
        fmt::format("{}: in `{}`, '{}' has {} elements, and the other inputs have {}. Pass views of the same length.",
                    call, expression, binding.name, grouped(binding.source.size), grouped(source.size)));
  }
  return source;
}

std::shared_ptr<const Formula> make_pair_formula(std::string_view call, const ElementType& result,
                                                 const ElementType& operand, std::string_view expression,
                                                 std::span<const Binding> bindings, bool is_own) {
  return finish_formula(call,
                        {result,
                         std::string(expression),
                         {{Binding::Kind::operand, "a", {operand}}, {Binding::Kind::operand, "b", {operand}}},
                         false,
                         is_own},
                        bindings);
}

}  // namespace wavecl::detail
