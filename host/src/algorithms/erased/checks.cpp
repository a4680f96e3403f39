#include "algorithms/erased/checks.hpp"

#include <fmt/core.h>

#include <bit>

#include "algorithms/core/elements.hpp"
#include "algorithms/core/formula.hpp"
#include "support/math.hpp"

namespace wavecl::detail {
namespace {

bool is_well_formed(const ElementType& element) {
  const Type& type = element.type;
  if (type.size == 0 || type.extent == 0 || type.scalar > Scalar::f64) return false;
  if (element.is_bool) return type == type_of<bool>() && !element.layout;
  if (element.layout) return type == words_of_size(element.layout->size).type;
  if (type.scalar <= Scalar::record) return type.width == 1;
  // Halves are computed with as floats, one at a time.
  const bool has_width = type.width == 1 || (type.scalar != Scalar::f16 &&
                                             (type.width == 3 || std::has_single_bit(type.width)) && type.width <= 16);
  return has_width && type.size == vector_type(type.scalar, type.width).size * type.extent;
}

bool belongs_to(const ElementType& element, Elements allowed) {
  const Type& type = element.type;
  const bool has_lanes = type.scalar >= Scalar::i8 && type.extent == 1;
  switch (allowed) {
    case Elements::expressible: return has_lanes || element.layout;
    case Elements::comparable: return has_lanes;
    case Elements::ordered: return type.is_number();
    case Elements::real: return type.is_number() && type.is_float();
    case Elements::index: return type.is_number() && type.is_integer() && !element.is_bool;
    default: return true;
  }
}

std::string_view members_of(Elements allowed) {
  switch (allowed) {
    case Elements::expressible: return "numbers, vectors or declared structs";
    case Elements::comparable: return "numbers or vectors";
    case Elements::ordered: return "numbers";
    case Elements::real: return "floating-point numbers";
    default: return "integers";
  }
}

}  // namespace

void refuse_segment_length(std::int64_t length) {
  throw ArgumentError(fmt::format("by_length: the length is {}. Pass 1 or more.", length));
}

void Checks::element(std::string_view name, const ElementType& element, Elements allowed) const {
  if (!is_well_formed(element)) {
    throw ArgumentError(fmt::format(
        "{}: the type of `{}`, with {} bytes, is none that a device has. Make its size agree with its parts.", call_,
        name, element.type.size));
  }
  if (belongs_to(element, allowed)) return;
  throw ArgumentError(fmt::format("{}: the elements of `{}` are {}, which it does not take. Pass {}.", call_, name,
                                  shown_name(element), members_of(allowed)));
}

void Checks::contents(const Named& argument) const {
  const auto& [name, source] = argument;
  if (source.count) {
    counter("count", *source.count);
    if (source.count->size() != 1)
      throw ArgumentError(fmt::format("{}: the count of `{}` is not one element. Pass a view of one.", call_, name));
    for (const AnyBuffer* written : written_) keep_apart(*source.count, *written);
    counts_.push_back(source.count.get());
  }
  const bool agrees = source.formula ? source.element == source.formula->shape->result &&
                                           source.size == source.formula->size && source.buffer.empty()
                      : source.buffer.empty()
                          ? source.size == 0
                          : source.buffer.type() == source.element.type &&
                                saturating_product(source.size, source.element.type.size) == source.buffer.size_bytes();
  if (agrees) return;
  throw ArgumentError(
      fmt::format("{}: `{}` is said to have {} elements of {}, and holds something else. Describe it as it is.", call_,
                  name, source.size, shown_name(source.element)));
}

void Checks::input(const Named& argument, Elements allowed) const {
  element(argument.name, argument.source.element, allowed);
  contents(argument);
}

void Checks::input(const Named& argument, const Named& like) const {
  if (argument.source.element == like.source.element) return contents(argument);
  element(argument.name, argument.source.element, Elements::any);
  throw ArgumentError(fmt::format("{}: the elements of `{}` are {}, and those of `{}` are {}. Give both the same type.",
                                  call_, argument.name, shown_name(argument.source.element), like.name,
                                  shown_name(like.source.element)));
}

void Checks::not_lazy(const Named& argument) const {
  if (!argument.source.formula) return;
  throw ArgumentError(
      fmt::format("{}: `{}` is a lazy input, which holds no elements. Pass a buffer.", call_, argument.name));
}

void Checks::not_counted(const Named& argument) const {
  if (!argument.source.count) return;
  throw ArgumentError(fmt::format(
      "{}: `{}` has a count on the device, but its length must be known beforehand. Pass the whole buffer, or a view.",
      call_, argument.name));
}

void Checks::keep_apart(const AnyBuffer& count, const AnyBuffer& written) const {
  if (!count.overlaps(written)) return;
  throw ArgumentError(
      fmt::format("{}: a count lies within an array that it writes. Keep the count in a buffer of its own.", call_));
}

void Checks::note_written(const Named& argument) const {
  for (const AnyBuffer* count : counts_) keep_apart(*count, argument.source.buffer);
  written_.push_back(&argument.source.buffer);
}

void Checks::output(const Named& argument, Elements allowed) const {
  not_lazy(argument);
  input(argument, allowed);
  note_written(argument);
}

void Checks::output(const Named& argument, const Named& like) const {
  not_lazy(argument);
  input(argument, like);
  note_written(argument);
}

void Checks::buffer(const Named& argument, Elements allowed) const {
  output(argument, allowed);
  not_counted(argument);
}

void Checks::buffer(const Named& argument, const Named& like) const {
  output(argument, like);
  not_counted(argument);
}

void Checks::result(const Named& argument, const Named& like) const {
  not_lazy(argument);
  not_counted(argument);
  input(argument, like);
}

void Checks::counter(std::string_view name, const AnyBuffer& buffer) const {
  if (buffer.type() == type_of<std::uint64_t>()) return;
  throw ArgumentError(
      fmt::format("{}: the elements of `{}` are {}. Pass a buffer of ulong.", call_, name, buffer.type().name()));
}

void Checks::count(Count count) const {
  if ((count.buffer == nullptr) == (count.waited == nullptr))
    throw ArgumentError(fmt::format("{}: its count goes to a buffer or to the host. Name one of them.", call_));
  if (count.buffer) counter("count", *count.buffer);
}

void Checks::operands(std::span<const Source> operands) const {
  if (operands.size() > 2) {
    throw ArgumentError(fmt::format("{}: it was given {} inputs, and takes at most 2. Name the others with each.",
                                    call_, operands.size()));
  }
  for (const Source& operand : operands) input({"in", operand}, Elements::any);
}

void Checks::value(std::string_view name, const ElementType& type, std::string_view bytes) const {
  element(name, type, Elements::expressible);
  if (bytes.size() == type.type.size && (!type.is_bool || bytes[0] == 0 || bytes[0] == 1)) return;
  throw ArgumentError(
      fmt::format("{}: the bytes of `{}` are not one {}. Pass a value of that type.", call_, name, shown_name(type)));
}

void Checks::inputs(std::string_view name, Arrays arrays) const {
  constexpr std::size_t most_arrays = 16;
  if (arrays.empty() || arrays.size() > most_arrays)
    throw ArgumentError(
        fmt::format("{}: `{}` has {} arrays. Zip from 1 to {}.", call_, name, arrays.size(), most_arrays));
  for (const Source& array : arrays) {
    input({name, array}, Elements::any);
    if (array.size == arrays.front().size) continue;
    throw ArgumentError(fmt::format("{}: the arrays of `{}` have {} and {} elements. Zip views of the same length.",
                                    call_, name, grouped(arrays.front().size), grouped(array.size)));
  }
}

void Checks::outputs(std::string_view name, Arrays arrays) const {
  inputs(name, arrays);
  for (const Source& array : arrays) {
    not_lazy({name, array});
    note_written({name, array});
  }
}

void Checks::outputs(std::string_view name, Arrays arrays, std::string_view other_name, Arrays like) const {
  outputs(name, arrays);
  if (arrays.size() != like.size()) {
    throw ArgumentError(fmt::format("{}: `{}` has {} arrays, and `{}` has {}. Zip one for each.", call_, name,
                                    arrays.size(), other_name, like.size()));
  }
  for (std::size_t k = 0; k < arrays.size(); ++k) input({name, arrays[k]}, {other_name, like[k]});
}

void Checks::buffers(std::string_view name, Arrays arrays, std::string_view other_name, Arrays like) const {
  outputs(name, arrays, other_name, like);
  for (const Source& array : arrays) not_counted({name, array});
}

void Checks::bindings(std::span<const Binding> bindings, bool may_update) const {
  for (const Binding& binding : bindings) {
    switch (binding.kind) {
      case Binding::Kind::value: value(binding.name, binding.source.element, binding.bytes); break;
      case Binding::Kind::table:
        not_lazy({binding.name, binding.source});
        not_counted({binding.name, binding.source});
        [[fallthrough]];
      case Binding::Kind::each: input({binding.name, binding.source}, Elements::any); break;
      case Binding::Kind::code: break;
      case Binding::Kind::update:
        if (!may_update) {
          throw ArgumentError(
              fmt::format("{}: only for_each can update '{}'. Bind it with each.", call_, binding.name));
        }
        output({binding.name, binding.source}, Elements::expressible);
        break;
      default:
        throw ArgumentError(fmt::format("{}: '{}' is not bound. Bind it with let or each.", call_, binding.name));
    }
  }
}

void Checks::segments(const Segments& segments) const {
  if (segments.kind == Segments::Kind::keys) return input({"by_key", segments.source}, Elements::comparable);
  if (segments.kind == Segments::Kind::offsets) return input({"by_offsets", segments.source}, Elements::index);
  if (segments.length == 0) refuse_segment_length(0);
}

void Checks::options(const Options& options, unsigned taken) const {
  const auto check_taken = [&](unsigned option, bool is_given, const char* what) {
    if (is_given && (taken & option) == 0)
      throw ArgumentError(fmt::format("{}: it does not take {}. Leave that out.", call_, what));
  };
  check_taken(takes::operation, options.operation.has_value(), "an operation");
  check_taken(takes::expression, options.expression.has_value(), "an optional expression");
  check_taken(takes::declaration, options.declaration.has_value(), "the declaration of a type");
  check_taken(takes::bindings, !options.bindings.empty(), "let, each or code");
  check_taken(takes::start, options.start.has_value(), "a start value");
  check_taken(takes::steps, options.steps.has_value(), "a number of steps");
  check_taken(takes::rows, options.rows.has_value(), "Rows");
  check_taken(takes::segments, options.segments != nullptr, "segments");
  check_taken(takes::sort_order, options.sort_order.has_value(), "a sort order");
  check_taken(takes::reproducible, options.reproducible, "`reproducible`");
  check_taken(takes::unordered, options.unordered, "`unordered`");
  if (options.operation && options.expression)
    throw ArgumentError(fmt::format("{}: it was given two operations, one as an expression. Pass one of them.", call_));
  if (options.start) value("start", options.start->element, options.start->bytes);
  if (options.steps) value("steps", options.steps->element, options.steps->bytes);
  if (options.segments) segments(*options.segments);
  bindings(options.bindings, (taken & takes::updates) != 0);
}

}  // namespace wavecl::detail
