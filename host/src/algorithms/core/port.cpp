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
std::size_t offset_of(const ViewRef& view, const ElementType& element) {
  const std::size_t start = view.bytes.begin;
  return start == 0 || (start & (alignment_of(element) - 1)) != 0 ? 0 : start;
}

/// Two buffers share no bytes unless they wrap the same memory.
bool views_overlap(const ViewRef& view, const AnyBuffer& other) {
  return !view.empty() && (view.storage == Internals::storage(other) || view.storage->kind == Storage::Kind::wrapped) &&
         view.buffer().overlaps(other);
}

bool is_at_position(const Port::Field& field) {
  return field.kind != Port::Field::Kind::table && field.kind != Port::Field::Kind::value;
}

bool is_same_array(const Port::Field& field, const AnyBuffer& out) {
  return is_at_position(field) && field.view.buffer().same_start(out) && field.element.type.size == out.type().size;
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
  return port;
}

Port Port::moving(std::string_view call, const ElementType& position, Arrays in, Arrays out, Access access) {
  // A buffer's bits stay as they are, and all types of one size share a build.
  const auto as_moved = [](const Source& array) {
    const std::size_t size = array.element.type.size;
    return !array.formula && size <= 8 ? bits_of_size(size) : array.element;
  };
  Port port(Role::moving, position);
  ShortList<std::uint16_t, 16> moved;
  for (const Source& array : in) {
    const std::size_t step =
        array.formula ? port.add_formula(call, *array.formula) : port.add_elements(as_moved(array), array.buffer);
    moved.push_back(static_cast<std::uint16_t>(step));
  }
  port.uses_.append(moved);
  port.moved_ = static_cast<std::uint8_t>(moved.size());
  port.fields_.push_back({Field::Kind::value, element_of<std::uint64_t>(), {}, in.front().size, "count"});
  for (std::size_t k = 0; k < out.size(); ++k)
    port.fields_.push_back({Field::Kind::output, as_moved(in[k]), out[k].buffer});
  port.access_ = access;
  port.is_tiled_ = false;
  return port;
}

Port Port::splitting(const ElementType& row, Arrays out) {
  Port port(Role::splitting, row);
  for (const Source& array : out)
    port.fields_.push_back({Field::Kind::output, bits_of_size(array.element.type.size), array.buffer});
  port.access_ = Access::read_write;
  return port;
}

Port Port::updating(std::string_view call, const Source& statements) {
  Port port = input(call, statements);
  port.role_ = Role::updating;
  const Step& last = port.steps_.back();
  for (std::size_t k = 0; k < last.shape->names.size(); ++k) {
    if (last.shape->names[k].kind != Binding::Kind::update) continue;
    port.fields_[port.uses(port.steps_[port.uses(last)[k]])[0]].kind = Field::Kind::updated;
  }
  return port;
}

Port Port::order(std::shared_ptr<const FormulaShape> shape, std::span<const Binding> bindings) {
  Port port(Role::order, shape->names.front().element);
  port.steps_.push_back({shape.get(), nullptr, 0});
  port.uses_.append(std::array<std::uint16_t, 2>{});
  for (const Binding& binding : bindings) {
    const FormulaShape::Name& name = shape->names[port.uses_.size()];
    port.uses_.push_back(static_cast<std::uint16_t>(port.fields_.size()));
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

Port&& Port::named(std::string_view name) && {
  name_ = name;
  return std::move(*this);
}

Port&& Port::untiled() && {
  is_tiled_ = false;
  return std::move(*this);
}

Port&& Port::whole() && {
  is_whole_ = true;
  return std::move(*this);
}

Port&& Port::by_key(const ElementType& placed) && {
  element_ = placed;
  is_by_key_ = true;
  return std::move(*this);
}

std::string_view Port::name() const {
  constexpr std::array<std::string_view, 9> roles{"Input",    "Input",  "Output",     "Operation", "Order",
                                                  "Equality", "Output", "Statements", "Output"};
  return name_.empty() ? roles.at(static_cast<std::size_t>(role_)) : name_;
}

Port Port::operation(std::shared_ptr<const FormulaShape> shape, std::span<const Binding> bindings,
                     const std::optional<HostValue>& start, bool folds_start) {
  Port port = order(std::move(shape), bindings);
  port.role_ = Role::operation;
  if (port.element_.type.size > sizeof(Field::word)) {
    port.long_start_ =
        std::make_shared<const std::string>(start ? start->bytes : std::string(port.element_.type.size, 0));
    port.add_value(port.element_, *port.long_start_, "start");
  } else {
    port.add_value(start ? start->element : port.element_, start ? start->bytes : std::string_view(), "start");
  }
  port.has_start_ = start && folds_start;
  return port;
}

std::size_t Port::add_elements(const ElementType& element, const AnyBuffer& buffer) {
  steps_.push_back({nullptr, nullptr, uses_.size()});
  uses_.push_back(static_cast<std::uint16_t>(fields_.size()));
  fields_.push_back({Field::Kind::elements, element, buffer});
  return steps_.size() - 1;
}

void Port::add_value(const ElementType& element, std::string_view bytes, std::string_view name) {
  if (!is_f16(element)) {
    fields_.push_back({Field::Kind::value, element, {}, OwnLaunch::word_for(bytes), name});
    return;
  }
  const HostValue wide = computed(HostValue{element, std::string(bytes)});
  fields_.push_back({Field::Kind::value, wide.element, {}, OwnLaunch::word_for(wide.bytes), name});
}

void Port::add_field(const FormulaShape::Name& name, const AnyBuffer& table, std::string_view bytes) {
  if (name.kind == Binding::Kind::table) fields_.push_back({Field::Kind::table, name.element, table, 0, name.text});
  if (name.kind == Binding::Kind::value) add_value(name.element, bytes);
}

std::size_t Port::add_formula(std::string_view call, const Formula& formula) {
  // A lazy input that is used twice is evaluated once, so doubling one n times costs n steps.
  const auto known = std::ranges::find(steps_, &formula, &Step::formula);
  if (known != steps_.end()) return static_cast<std::size_t>(known - steps_.begin());
  ShortList<std::uint16_t, 16> uses;
  for (const FormulaShape::Name& name : formula.shape->names) {
    if (steps_.size() > most_steps_of_a_port) {
      throw ArgumentError(
          fmt::format("{}: its input is made of more than {} inputs. Store some of them in buffers first.", call,
                      most_steps_of_a_port));
    }
    const Formula::Value& value = formula.values[uses.size()];
    const bool is_element = names_element(name.kind);
    const std::size_t use = !is_element     ? fields_.size()
                            : value.formula ? add_formula(call, *value.formula)
                                            : add_elements(name.element, value.buffer);
    uses.push_back(static_cast<std::uint16_t>(use));
    add_field(name, value.buffer, value.bytes);
  }
  steps_.push_back({formula.shape.get(), &formula, uses_.size()});
  uses_.append(uses);
  return steps_.size() - 1;
}

void Port::add_arguments(OwnLaunch& launch, std::size_t first, std::size_t count) const {
  if (fields_.empty()) launch.add_number(0);
  for (const Field& field : fields_) {
    const std::size_t size = field.element.type.size;
    if (field.kind == Field::Kind::value) {
      launch.add_value(size, field.word);
      continue;
    }
    const Interval whole = field.view.bytes;
    ViewRef touched = field.view;
    const bool is_output = field.kind == Field::Kind::output;
    if (count != SIZE_MAX && (role_ == Role::moving ? is_output : is_at_position(field)))
      touched.bytes = {whole.begin + first * size, whole.begin + (first + count) * size};
    WAVECL_ASSERT(touched.bytes.end <= whole.end);
    const std::size_t offset = touched.empty() ? 0 : offset_of(field.view, field.element);
    const Access access = is_output && (!launch.is_counted || is_whole_)    ? access_
                          : is_output || field.kind == Field::Kind::updated ? Access::read_write
                                                                            : Access::read;
    launch.add_memory(touched, access, {whole.begin - offset, whole.end});
    if (launch.takes_offsets) launch.add_number(offset);
  }
}

void Port::append_key(Key& key) const {
  key.add(steps_.size() << 10 | std::size_t{is_by_key_} << 9 | std::size_t{has_start_} << 8 |
          static_cast<std::size_t>(role_));
  if (!name_.empty()) key.add(static_cast<const void*>(name_.data()));
  if (!conversion_.empty()) key.add(static_cast<const void*>(conversion_.data()), element_);
  if (is_by_key_ || role_ == Role::moving || role_ == Role::splitting) {
    key.add(element_);
    for (const Field& field : fields_) key.add(field.element);
  } else if (!owner_) {
    return key.add(fields_.front().element);
  }
  // The shapes tell the types of the fields, and how many uses each step has.
  for (const Step& step : steps_) key.add(step.shape ? step.shape->key : Fingerprint{});
  key.add(std::string_view(reinterpret_cast<const char*>(uses_.begin()), uses_.size() * sizeof uses_[0]));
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

AnyBuffer Port::main_buffer() const {
  const auto found = std::ranges::find_if(fields_, [](const Field& field) { return !field.view.empty(); });
  return found == fields_.end() ? AnyBuffer{} : found->view.buffer();
}

bool Port::has_offsets() const {
  return std::ranges::any_of(fields_, [](const Field& field) { return field.view.bytes.begin != 0; });
}

bool Port::overlaps(const AnyBuffer& buffer) const {
  return std::ranges::any_of(fields_, [&](const Field& field) { return views_overlap(field.view, buffer); });
}

bool Port::can_write_over(const AnyBuffer& out) const {
  return std::ranges::all_of(
      fields_, [&](const Field& field) { return !views_overlap(field.view, out) || is_same_array(field, out); });
}

void Port::check_overlap(std::string_view call, const AnyBuffer& out, bool in_place) const {
  for (const Field& field : fields_) {
    if (field.kind == Field::Kind::output || !views_overlap(field.view, out)) continue;
    if (field.kind == Field::Kind::table) {
      throw ArgumentError(fmt::format(
          "{}: '{}' overlaps the output, so the expression could read elements while they are written. Bind "
          "a view that leaves the output out, or a copy.",
          call, field.name));
    }
    if (in_place && is_same_array(field, out)) continue;
    throw ArgumentError(fmt::format("{}: an input overlaps the output. Pass {}separate buffers.", call,
                                    in_place ? "the very same view, or " : ""));
  }
}

}  // namespace wavecl::detail
