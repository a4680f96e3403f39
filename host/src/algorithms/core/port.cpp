#include "algorithms/core/port.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "algorithms/core/elements.hpp"
#include "support/internals.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t most_steps_of_a_port = 1024;

/// A view goes as its whole buffer and an offset, so that one build serves any view, and none is copied.
std::size_t offset_of(const AnyBuffer& view, const ElementType& element) {
  const std::size_t start = Internals::offset(view);
  return (start & (alignment_of(element) - 1)) != 0 ? 0 : start;
}

bool is_at_position(const Port::Field& field) {
  return field.kind == Port::Field::Kind::elements || field.kind == Port::Field::Kind::output;
}

}  // namespace

Port Port::input(std::string_view call, const Source& source) {
  Port port(Role::input, computed(source.element));
  port.owner_ = source.formula;
  if (source.formula) {
    port.add_formula(call, *source.formula);
  } else {
    port.add_elements(source.element, source.buffer);
  }
  return port;
}

Port Port::marked(std::string_view call, const Source& predicate) {
  Port port = input(call, predicate);
  port.role_ = Role::marked;
  port.element_ = computed(predicate.formula->shape->names.front().element);
  return port;
}

Port Port::output(const ElementType& element, const AnyBuffer& buffer, Access access) {
  Port port = converting(computed(element), is_f16(element) ? "wavecl_to_half(x)" : "", element, buffer);
  port.access_ = access;
  return port;
}

Port Port::converting(const ElementType& from, std::string_view conversion, const ElementType& element,
                      const AnyBuffer& buffer) {
  Port port(Role::output, from);
  port.fields_.push_back({Field::Kind::output, element, buffer});
  port.conversion_ = conversion;
  port.access_ = Access::write;
  return port;
}

Port Port::order(std::shared_ptr<const FormulaShape> shape, std::span<const Binding> bindings) {
  Port port(Role::order, shape->names.front().element);
  Step& step = port.steps_.push_back({shape.get(), nullptr, {0, 0}});
  for (const Binding& binding : bindings) {
    const FormulaShape::Name& name = shape->names[step.uses.size()];
    step.uses.push_back(port.fields_.size());
    port.add_field(name, binding.source.buffer, binding.bytes);
  }
  port.owner_ = std::move(shape);
  return port;
}

Port Port::equality(std::shared_ptr<const FormulaShape> shape, std::span<const Binding> bindings) {
  Port port = order(std::move(shape), bindings);
  port.role_ = Role::equality;
  return port;
}

Port Port::named(std::string_view name) && {
  name_ = name;
  return std::move(*this);
}

Port Port::untiled() && {
  is_tiled_ = false;
  return std::move(*this);
}

std::string_view Port::name() const {
  constexpr std::array<std::string_view, 6> roles{"Input", "Input", "Output", "Operation", "Order", "Equality"};
  return name_.empty() ? roles.at(static_cast<std::size_t>(role_)) : name_;
}

Port Port::operation(std::shared_ptr<const FormulaShape> shape, std::span<const Binding> bindings,
                     const std::optional<HostValue>& start, bool folds_start) {
  Port port = order(std::move(shape), bindings);
  port.role_ = Role::operation;
  std::string bytes = start ? computed(*start).bytes : std::string(port.element_.type.size, '\0');
  port.fields_.push_back({Field::Kind::value, port.element_, {}, std::move(bytes), "start"});
  port.fields_.push_back(
      {Field::Kind::value, element_of<bool>(), {}, host_value(start.has_value() && folds_start).bytes, "has_start"});
  return port;
}

std::size_t Port::add_elements(const ElementType& element, AnyBuffer buffer) {
  fields_.push_back({Field::Kind::elements, element, std::move(buffer)});
  steps_.push_back({nullptr, nullptr, {fields_.size() - 1}});
  return steps_.size() - 1;
}

void Port::add_field(const FormulaShape::Name& name, AnyBuffer table, const std::string& bytes) {
  if (name.kind == Binding::Kind::table) {
    fields_.push_back({Field::Kind::table, name.element, std::move(table), {}, name.text});
  } else if (name.kind == Binding::Kind::value) {
    HostValue value = computed(HostValue{name.element, bytes});
    fields_.push_back({Field::Kind::value, value.element, {}, std::move(value.bytes)});
  }
}

std::size_t Port::add_formula(std::string_view call, const Formula& formula) {
  // A lazy input that is used twice is evaluated once, so doubling one n times costs n steps.
  const auto known = std::ranges::find(steps_, &formula, &Step::formula);
  if (known != steps_.end()) return static_cast<std::size_t>(known - steps_.begin());
  Step step{formula.shape.get(), &formula, {}};
  for (const FormulaShape::Name& name : formula.shape->names) {
    if (steps_.size() > most_steps_of_a_port) {
      throw ArgumentError(
          fmt::format("{}: its input is made of more than {} inputs. Store some of them in buffers first.", call,
                      most_steps_of_a_port));
    }
    const Formula::Value& value = formula.values[step.uses.size()];
    if (name.kind != Binding::Kind::operand && name.kind != Binding::Kind::each) {
      step.uses.push_back(fields_.size());
      add_field(name, Internals::borrowed(value.buffer), value.bytes);
    } else if (value.formula) {
      step.uses.push_back(add_formula(call, *value.formula));
    } else {
      step.uses.push_back(add_elements(name.element, Internals::borrowed(value.buffer)));
    }
  }
  steps_.push_back(std::move(step));
  return steps_.size() - 1;
}

void Port::add_arguments(OwnLaunch& launch, std::size_t first, std::size_t count) const {
  if (fields_.empty()) launch.add_number(0);
  for (const Field& field : fields_) {
    if (field.kind == Field::Kind::value) {
      launch.add_value(field.bytes);
      continue;
    }
    const std::size_t size = field.element.type.size;
    const bool is_whole = count == SIZE_MAX || !is_at_position(field);
    const AnyBuffer whole = Internals::borrowed(field.buffer);
    const AnyBuffer touched = is_whole ? whole : whole.as(Type{}).view(first * size, count * size);
    const std::size_t offset = touched.empty() ? 0 : offset_of(whole, field.element);
    launch.add_memory(whole, access_, offset, touched);
    launch.add_number(offset);
  }
}

void Port::append_key(Key& key) const {
  key.add(role_, name_, conversion_, element_, steps_.size());
  // The steps' shapes tell the types of their fields, and how many uses follow.
  if (!owner_) return key.add(fields_.front().element);
  for (const Step& step : steps_) {
    key.add(step.shape ? step.shape->key : Fingerprint{});
    for (const std::size_t use : step.uses) key.add(use);
  }
}

bool Port::is_pointer() const {
  if (role_ == Role::output) return conversion_.empty();
  return role_ == Role::input && !owner_ && !is_f16(fields_.front().element);
}

std::size_t Port::bytes_moved() const {
  std::size_t bytes = 0;
  for (const Field& field : fields_) bytes += is_at_position(field) ? field.element.type.size : 0;
  return bytes;
}

std::size_t Port::widest_element() const {
  std::size_t bytes = 0;
  for (const Field& field : fields_) bytes = std::max(bytes, is_at_position(field) ? field.element.type.size : 0);
  return is_tiled_ ? bytes : 0;
}

const AnyBuffer& Port::main_buffer() const {
  static const AnyBuffer none;
  const auto found = std::ranges::find_if(fields_, [](const Field& field) { return !field.buffer.empty(); });
  return found == fields_.end() ? none : found->buffer;
}

bool Port::overlaps(const AnyBuffer& buffer) const {
  return std::ranges::any_of(fields_, [&](const Field& field) { return field.buffer.overlaps(buffer); });
}

void Port::check_overlap(std::string_view call, const AnyBuffer& out, bool in_place) const {
  for (const Field& field : fields_) {
    if (!field.buffer.overlaps(out)) continue;
    if (field.kind == Field::Kind::table) {
      throw ArgumentError(fmt::format(
          "{}: '{}' overlaps the output, so the expression could read elements while they are written. Bind "
          "a view that leaves the output out, or a copy.",
          call, field.name));
    }
    if (in_place && field.buffer.same_start(out) && field.element.type.size == out.type().size) continue;
    throw ArgumentError(fmt::format("{}: an input overlaps the output. Pass {}separate buffers.", call,
                                    in_place ? "the very same view, or " : ""));
  }
}

}  // namespace wavecl::detail
