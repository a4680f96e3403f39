#include "algorithms/core/formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "algorithms/core/array_length.hpp"
#include "algorithms/core/key.hpp"
#include "compiler/ir/builtins.hpp"
#include "support/intern_table.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t deepest_nesting = 256;

bool is_callers_code(const FormulaShape::Name& name) {
  return name.kind == Binding::Kind::code && !name.text.starts_with("#include <wavecl/algorithms/");
}

/// Whether OpenCL C keeps this word for itself: a keyword, a qualifier or a type.
bool is_reserved_word(std::string_view word) {
  constexpr std::string_view keywords =
      " auto break case const constant continue default do else enum extern false for global goto if inline kernel "
      "local private read_only read_write register restrict return signed sizeof static struct switch true typedef "
      "union unsigned volatile while write_only ";
  return word.starts_with("__") || contains(keywords, fmt::format(" {} ", word)) || builtin_type(word) ||
         is_opaque_type(word);
}

[[noreturn]] void refuse_name(std::string_view call, const FormulaShape& shape, std::string_view name,
                              std::string_view cause) {
  throw ArgumentError(fmt::format("{}: the name '{}' cannot be bound for `{}`, since {}. Choose another name.", call,
                                  name, shape.expression, cause));
}

void check_names(std::string_view call, const FormulaShape& shape) {
  std::set<std::string_view> bound;
  for (const FormulaShape::Name& binding : shape.names) {
    if (binding.kind == Binding::Kind::code || binding.kind == Binding::Kind::operand) continue;
    const std::string& name = binding.text;
    const auto refuse = [&](std::string_view cause) { refuse_name(call, shape, name, cause); };
    const auto is_operand = [&](const FormulaShape::Name& other) {
      return other.kind == Binding::Kind::operand && other.text == name;
    };
    if (!is_identifier(name)) refuse("it is not an identifier");
    if (name == "i") refuse("it is WaveCL's name for an element's position");
    if (std::ranges::any_of(shape.names, is_operand)) refuse("it is WaveCL's name for an operand");
    if (lower(name).starts_with("wavecl_")) refuse("names that start with wavecl_ are WaveCL's own");
    if (is_reserved_word(name)) refuse("it is a word of OpenCL C");
    if (!bound.insert(name).second) refuse("it is bound twice");
    if (binding.kind == Binding::Kind::each && !shape.has_position) {
      throw ArgumentError(fmt::format(
          "{}: each(\"{}\") has no meaning in `{}`, which takes two elements from any positions. Bind it in a lazy "
          "input, or use let.",
          call, name, shape.expression));
    }
  }
}

/// The shape with this key, which `make` gives if it is new.
template <class Make>
std::shared_ptr<const FormulaShape> intern_shape(const Key& key, const Make& make) {
  // It is never destroyed, so that the destructors of other statics can still call algorithms.
  static auto* const shapes = new InternTable<FormulaShape, 1024>;
  const Fingerprint fingerprint = key.fingerprint();
  if (auto known = shapes->find(fingerprint)) return known;
  const auto made = std::make_shared<FormulaShape>(make());
  made->key = fingerprint;
  shapes->add(fingerprint, made, !key.is_long());
  return made;
}

const std::string& text_of(const Binding& binding) {
  return binding.kind == Binding::Kind::code ? binding.bytes : binding.name;
}

std::shared_ptr<const FormulaShape> shape_of(std::string_view call, const ElementType& result,
                                             std::span<const ElementType* const> operands, std::string_view expression,
                                             std::span<const Binding> bindings, bool has_position, bool is_own) {
  Key key;
  key.add(has_position, is_own, operands.size(), result, expression);
  for (const ElementType* operand : operands) key.add(*operand);
  for (const Binding& binding : bindings) key.add(binding.kind, text_of(binding), binding.source.element);
  return intern_shape(key, [&] {
    FormulaShape shape{result, std::string(expression), {}, has_position, is_own};
    for (const ElementType* operand : operands) {
      const char* name = operands.size() == 1 ? "x" : shape.names.empty() ? "a" : "b";
      shape.names.push_back({Binding::Kind::operand, name, *operand});
    }
    for (const Binding& binding : bindings)
      shape.names.push_back({binding.kind, text_of(binding), binding.source.element});
    check_names(call, shape);
    return shape;
  });
}

void add_value(std::string_view call, Formula& formula, const Source& source, std::string_view bytes) {
  const FormulaShape::Name& name = formula.shape->names[formula.values.size()];
  if (names_element(name.kind) && source.size != formula.size) {
    throw ArgumentError(
        fmt::format("{}: in `{}`, '{}' has {} elements, and the other inputs have {}. Pass views of the same length.",
                    call, formula.shape->expression, name.text, grouped(source.size), grouped(formula.size)));
  }
  if (source.formula) formula.depth = std::max(formula.depth, source.formula->depth + 1);
  if (formula.depth > deepest_nesting) {
    throw ArgumentError(fmt::format(
        "{}: lazy inputs nest more than {} deep. Store one in a buffer, and go on from that.", call, deepest_nesting));
  }
  formula.values.push_back({source.buffer, source.formula, std::string(bytes)});
}

/// Views of lazy inputs. One that occurs twice gets one view, so that it is still evaluated once.
class LazyViews {
 public:
  LazyViews(std::size_t first, std::size_t count) : first_(first), count_(count) {}

  std::shared_ptr<const Formula> of(const Formula& whole) {
    if (const auto known = views_.find(&whole); known != views_.end()) return known->second;
    const auto view = std::make_shared<Formula>(whole);
    view->size = count_;
    for (std::size_t k = 0; k < view->values.size(); ++k) {
      if (!names_element(whole.shape->names[k].kind)) continue;
      Formula::Value& value = view->values[k];
      if (value.formula) {
        value.formula = of(*value.formula);
      } else {
        value.buffer = value.buffer.view(first_, count_);
      }
    }
    shift(*view);
    return views_[&whole] = view;
  }

 private:
  void shift(Formula& formula) const {
    std::size_t distance = 0;
    if (formula.shape->is_shifted) {
      std::memcpy(&distance, formula.values.back().bytes.data(), sizeof distance);
    } else {
      Key key;
      key.add(formula.shape->key, std::string_view("shifted"));
      formula.shape = intern_shape(key, [&] {
        FormulaShape shape = *formula.shape;
        shape.is_shifted = true;
        shape.names.push_back({Binding::Kind::value, "wavecl_first", element_of<std::uint64_t>()});
        return shape;
      });
      formula.values.emplace_back();
    }
    formula.values.back().bytes = host_value(distance + first_).bytes;
  }

  std::size_t first_;
  std::size_t count_;
  std::map<const Formula*, std::shared_ptr<const Formula>> views_;
};

}  // namespace

Source make_lazy(std::string_view call, const ElementType& element, std::size_t size, std::span<const Source> operands,
                 std::string_view expression, std::span<const Binding> bindings) {
  ShortList<const ElementType*, 2> types;
  for (const Source& operand : operands) types.push_back(&operand.element);
  auto formula = std::make_shared_for_overwrite<Formula>();
  formula->shape = shape_of(call, element, types, expression, bindings, true, false);
  formula->size = operands.empty() ? size : operands.front().size;
  for (const Source& operand : operands) add_value(call, *formula, operand, {});
  for (const Binding& binding : bindings)
    add_value(call, *formula, binding.source,
              binding.kind == Binding::Kind::value ? binding.bytes : std::string_view());
  DeviceCount count;
  for (const Source& operand : operands) count = common_count(call, count, operand.count);
  for (const Binding& binding : bindings) count = common_count(call, count, binding.source.count);
  return {element, formula->size, {}, std::move(formula), std::move(count)};
}

std::shared_ptr<const FormulaShape> pair_shape(std::string_view call, const ElementType& result,
                                               const ElementType& operand, std::string_view expression,
                                               std::span<const Binding> bindings, bool is_own) {
  return shape_of(call, result, std::array{&operand, &operand}, expression, bindings, false, is_own);
}

Source all_positions(std::size_t count) {
  return make_lazy({}, {unsigned_type(count >> 32 == 0 ? 4 : 8)}, count, {}, "i");
}

Source view_of(const Source& source, std::size_t first, std::size_t count) {
  if (!source.formula) return {source.element, count, source.buffer.view(first, count), {}, source.count};
  return {source.element, count, {}, LazyViews(first, count).of(*source.formula), source.count};
}

Source as_places(const Source& source, std::size_t room) {
  // A value that does not fit becomes the least or the greatest of the type, and the least of a signed one is negative.
  if (!source.formula || room <= greatest_of(source.element.type)) return source;
  const auto formula = std::make_shared<Formula>(*source.formula);
  Key key;
  key.add(formula->shape->key);
  formula->shape = intern_shape(key, [&] {
    FormulaShape shape = *formula->shape;
    shape.place_type = std::exchange(shape.result, element_of<std::int64_t>());
    return shape;
  });
  return {formula->shape->result, source.size, {}, formula, source.count};
}

Source places_within(std::string_view call, const Source& places, const ArrayLength& room) {
  Source plain = as_places(places, room.most);
  if (!room.count) return plain;
  const std::array count{Binding{Binding::Kind::table, "count", plain_source({room.count->type()}, *room.count)}};
  return make_lazy(call, element_of<std::int64_t>(), 0, {&plain, 1}, "(ulong)x < *count ? (long)x : -1", count);
}

bool has_callers_code(const FormulaShape& shape) { return std::ranges::any_of(shape.names, is_callers_code); }

bool has_callers_include(const FormulaShape& shape) {
  return std::ranges::any_of(shape.names, [](const FormulaShape::Name& name) {
    return is_callers_code(name) && contains(name.text, "include");
  });
}

}  // namespace wavecl::detail
