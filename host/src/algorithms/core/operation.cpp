#include "algorithms/core/operation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/core/elements.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t most_folded_bytes = 512;

void check_no_bindings(std::string_view call, const Options& options) {
  if (options.bindings.empty()) return;
  throw ArgumentError(
      fmt::format("{}: it was given let, each or code, but no expression to use them. To use them on the elements, "
                  "pass them to lazy.",
                  call));
}

/// A test of `a` and `b`: the caller's, or else `usual`, which is empty if these elements have none.
std::shared_ptr<const FormulaShape> comparison_of(std::string_view call, const Options& options,
                                                  const ElementType& element, std::string_view usual,
                                                  std::string_view example) {
  if (!options.expression && usual.empty()) {
    throw ArgumentError(
        fmt::format("{}: it cannot compare elements of {} by itself. Pass an expression such as \"{}\".", call,
                    shown_name(element), example));
  }
  if (!options.expression) check_no_bindings(call, options);
  return pair_shape(call, element_of<bool>(), computed(element), options.expression.value_or(usual), options.bindings,
                    !options.expression);
}

std::string spell_operation(Operation operation, const Type& type) {
  if (operation != sum)
    return fmt::format("{}{}(a, b)", type.is_float() ? "f" : "", operation == minimum ? "min" : "max");
  // Signed overflow is undefined in OpenCL C.
  if (!type.is_signed_integer()) return "a + b";
  return fmt::format("as_{0}((u{0})(as_u{0}(a) + as_u{0}(b)))", type.name());
}

void check_operation(std::string_view call, const Options& options, const ElementType& element) {
  if (element.type.size > most_folded_bytes) {
    throw ArgumentError(fmt::format("{}: {} has {} bytes, and at most {} can be folded. Fold its parts one at a time.",
                                    call, shown_name(element), element.type.size, most_folded_bytes));
  }
  if (options.expression) return;
  if (is_struct(element)) {
    throw ArgumentError(fmt::format("{}: the struct {} has no {}. Pass an expression that combines `a` and `b`.", call,
                                    shown_name(element), to_string(operation_of(options))));
  }
  check_no_bindings(call, options);
}

Argument identity_number(Operation operation, const ElementType& element) {
  const Type lane = vector_type(element.type.scalar);
  const bool least = operation == minimum;
  if (operation == sum) return 0;
  if (element.is_bool) return least;
  if (lane.is_float()) return least ? INFINITY : -INFINITY;
  const std::uint64_t most = greatest_of(lane);
  if (least) return most;
  return lane.is_signed_integer() ? -static_cast<std::int64_t>(most) - 1 : 0;
}

}  // namespace

std::optional<HostValue> given_start(std::string_view call, const Options& options, const ElementType& element) {
  if (!options.start || options.start->element == element) return options.start;
  if (options.start->element.type.is_number()) {
    if (std::optional<HostValue> start = broadcast(number_in(*options.start), element)) return start;
  }
  throw ArgumentError(fmt::format("{}: the start value or identity does not fit {}. Pass a value of that type.", call,
                                  shown_name(element)));
}

std::optional<HostValue> reduce_start(std::string_view call, const Options& options, const ElementType& element) {
  check_operation(call, options, element);
  if (std::optional<HostValue> start = given_start(call, options, element)) return start;
  if (options.expression) {
    throw ArgumentError(fmt::format(
        "{}: a custom operation needs a start value, such as its identity. Pass one after it, as in \"a * b\", 1.",
        call));
  }
  if (operation_of(options) != sum) return std::nullopt;
  return HostValue{element, std::string(element.type.size, 0)};
}

HostValue fold_of_nothing(std::string_view call, const Options& options, const ElementType& element) {
  std::optional<HostValue> start = reduce_start(call, options, element);
  return start ? *start : identity_of(operation_of(options), element);
}

HostValue identity_of(Operation operation, const ElementType& element) {
  return broadcast(identity_number(operation, element), element).value();
}

const FormulaShape& built_in_shape(Operation operation, const ElementType& element) {
  constexpr std::size_t scalars = static_cast<std::size_t>(Scalar::f64) + 1;
  constexpr std::size_t widths = 17;
  static std::array<std::atomic<const FormulaShape*>, 3 * scalars * widths> shapes{};
  const Type& type = element.type;
  // A `bool` takes the place of the width that no vector has.
  const std::size_t width = element.is_bool ? 0 : type.width;
  auto& known = shapes.at(
      (static_cast<std::size_t>(operation) * scalars + static_cast<std::size_t>(type.scalar)) * widths + width);
  if (const FormulaShape* shape = known.load(std::memory_order_acquire)) return *shape;
  const std::string text = spell_operation(element.is_bool && operation == sum ? maximum : operation, type);
  auto made = std::make_unique<const FormulaShape>(*pair_shape({}, element, element, text, {}, true));
  const FormulaShape* other = nullptr;
  return known.compare_exchange_strong(other, made.get()) ? *made.release() : *other;
}

Port operation_port(std::string_view call, const Options& options, const ElementType& element,
                    const std::optional<HostValue>& start, bool folds_start) {
  check_operation(call, options, element);
  const ElementType operand = computed(element);
  if (!options.expression)
    return Port::operation({std::shared_ptr<void>(), &built_in_shape(operation_of(options), operand)}, {}, start,
                           folds_start);
  return Port::operation(pair_shape(call, operand, operand, *options.expression, options.bindings), options.bindings,
                         start, folds_start);
}

Port order_port(std::string_view call, const Options& options, const ElementType& element) {
  if (options.expression && descends(options))
    throw ArgumentError(fmt::format("{}: it was given both a comparison and `descending`. Pass one of them.", call));
  const char* rising = element.type.is_float() ? "!(a >= b) & (a == a)" : "a < b";
  const char* falling = element.type.is_float() ? "!(b >= a) & (b == b)" : "b < a";
  const bool has_order = !is_struct(element) && element.type.width == 1;
  return Port::order(comparison_of(call, options, element,
                                   !has_order          ? ""
                                   : descends(options) ? falling
                                                       : rising,
                                   "a.x < b.x"),
                     options.bindings);
}

Port equality_port(std::string_view call, const Options& options, const ElementType& element) {
  const char* usual = is_struct(element) ? "" : element.type.width == 1 ? "a == b" : "all(a == b)";
  return Port::equality(comparison_of(call, options, element, usual, "a.x == b.x"), options.bindings);
}

}  // namespace wavecl::detail
