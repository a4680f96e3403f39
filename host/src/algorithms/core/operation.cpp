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

/// WaveCL's own expression in `a` and `b`. The last few are kept, since making one is a quarter of a call's work.
std::shared_ptr<const Formula> own_formula(const ElementType& result, const ElementType& operand,
                                           std::string_view expression) {
  thread_local std::array<std::shared_ptr<const Formula>, 4> recent;
  const auto is_same = [](const ElementType& a, const ElementType& b) {
    return a.type == b.type && a.is_bool == b.is_bool;
  };
  for (const auto& known : recent) {
    if (known && known->expression == expression && is_same(known->result, result) &&
        is_same(known->bindings[0].source.element, operand))
      return known;
  }
  std::shift_right(recent.begin(), recent.end(), 1);
  return recent[0] = make_pair_formula({}, result, operand, expression, {}, true);
}

/// A test of `a` and `b`: the caller's, or else `usual`, which is empty if these elements have none.
std::shared_ptr<const Formula> comparison_of(std::string_view call, const Options& options, const ElementType& element,
                                             std::string_view usual, std::string_view example) {
  if (!options.text && usual.empty()) {
    throw ArgumentError(
        fmt::format("{}: it cannot compare elements of {} by itself. Pass an expression such as \"{}\".", call,
                    shown_name(element), example));
  }
  if (options.text)
    return make_pair_formula(call, element_of<bool>(), computed(element), *options.text, options.bindings);
  check_no_bindings(call, options);
  return own_formula(element_of<bool>(), computed(element), usual);
}

void check_operation(std::string_view call, const Options& options, const ElementType& element) {
  if (element.type.size > most_folded_bytes) {
    throw ArgumentError(fmt::format("{}: {} has {} bytes, and at most {} can be folded. Fold its parts one at a time.",
                                    call, shown_name(element), element.type.size, most_folded_bytes));
  }
  if (options.text) return;
  if (is_struct(element)) {
    throw ArgumentError(fmt::format("{}: the struct {} has no {}. Pass an expression that combines `a` and `b`.", call,
                                    shown_name(element), to_string(options.operation)));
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
  if (!options.number && !options.start) return std::nullopt;
  std::optional<HostValue> start = options.number ? broadcast(*options.number, element) : options.start;
  if (start && start->element.type == element.type) return start;
  throw ArgumentError(fmt::format("{}: the start value or identity does not fit {}. Pass a value of that type.", call,
                                  shown_name(element)));
}

std::optional<HostValue> reduce_start(std::string_view call, const Options& options, const ElementType& element) {
  check_operation(call, options, element);
  if (std::optional<HostValue> start = given_start(call, options, element)) return start;
  if (options.text) {
    throw ArgumentError(fmt::format(
        "{}: a custom operation needs a start value, such as its identity. Pass one after it, as in \"a * b\", 1.",
        call));
  }
  return options.operation == sum ? broadcast(0, element) : std::nullopt;
}

HostValue fold_of_nothing(std::string_view call, const Options& options, const ElementType& element) {
  std::optional<HostValue> start = reduce_start(call, options, element);
  return start ? *start : identity_of(options.operation, element);
}

HostValue identity_of(Operation operation, const ElementType& element) {
  return broadcast(identity_number(operation, element), element).value();
}

std::string operation_text(Operation operation, const ElementType& element) {
  const Type& type = element.type;
  if (operation != sum || element.is_bool)
    return fmt::format("{}{}(a, b)", type.is_float() ? "f" : "", operation == minimum ? "min" : "max");
  // Signed overflow is undefined in OpenCL C.
  if (!type.is_signed_integer()) return "a + b";
  return fmt::format("as_{0}((u{0})(as_u{0}(a) + as_u{0}(b)))", type.name());
}

Port operation_port(std::string_view call, const Options& options, const ElementType& element,
                    const std::optional<HostValue>& start, bool folds_start) {
  check_operation(call, options, element);
  const ElementType operand = computed(element);
  return Port::operation(options.text ? make_pair_formula(call, operand, operand, *options.text, options.bindings)
                                      : own_formula(operand, operand, operation_text(options.operation, operand)),
                         start, folds_start);
}

Port order_port(std::string_view call, const Options& options, const ElementType& element) {
  if (options.text && options.descending)
    throw ArgumentError(fmt::format("{}: it was given both a comparison and `descending`. Pass one of them.", call));
  const char* rising = element.type.is_float() ? "!(a >= b) & (a == a)" : "a < b";
  const char* falling = element.type.is_float() ? "!(b >= a) & (b == b)" : "b < a";
  const bool has_order = !is_struct(element) && element.type.width == 1;
  return Port::order(comparison_of(call, options, element,
                                   !has_order           ? ""
                                   : options.descending ? falling
                                                        : rising,
                                   "a.x < b.x"));
}

Port equality_port(std::string_view call, const Options& options, const ElementType& element) {
  const char* usual = is_struct(element) ? "" : element.type.width == 1 ? "a == b" : "all(a == b)";
  return Port::equality(comparison_of(call, options, element, usual, "a.x == b.x"));
}

}  // namespace wavecl::detail
