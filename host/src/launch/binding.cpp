#include "launch/binding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "launch/planner.hpp"
#include "memory/storage.hpp"
#include "support/driver.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "Narrow values are passed as the first bytes of a word.");

bool is_image(cl_mem memory) {
  return memory && query<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER;
}

std::string describe_value(const Internals::Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_arithmetic_v<T>) {
          return fmt::format("the {} {}", std::is_integral_v<T> ? "integer" : "double", held);
        } else if constexpr (std::is_same_v<T, Argument::Bytes>) {
          return "a " + held.type.name();
        } else if constexpr (std::is_same_v<T, AnyBuffer>) {
          return fmt::format("a buffer of {}", held.type().name());
        } else if constexpr (std::is_same_v<T, Local>) {
          return "local memory of " + held.type.name();
        } else if constexpr (std::is_same_v<T, NativeMemory>) {
          return !held.handle ? "an empty OpenCL object" : is_image(held.handle) ? "an image" : "a cl::Buffer";
        } else {
          return held.handle ? "a sampler" : "an empty sampler";
        }
      },
      value);
}

std::string remedy_for(const Parameter& parameter) {
  const std::string type = parameter.type.name();
  const std::string sized =
      parameter.type.width > 1 ? fmt::format("{} ({} bytes each)", type, parameter.type.size) : type;
  switch (parameter.kind) {
    case ParameterKind::value:
      return parameter.type.is_number() ? fmt::format("Pass a number that {} can hold.", type)
                                        : fmt::format("Pass a {}{}.", parameter.type.width > 1 ? "cl_" : "", type);
    case ParameterKind::local: return fmt::format("Pass wavecl::local or local_per_item of {}.", sized);
    case ParameterKind::image: return "Pass a cl::Image of that kind.";
    case ParameterKind::sampler: return "Pass a cl::Sampler.";
    default: return fmt::format("Pass a buffer of {}, or use as<T>() if the bytes are meant that way.", sized);
  }
}

[[noreturn]] void refuse_argument(const Signature& kernel, std::size_t index, const Internals::Value& value) {
  throw ArgumentError(fmt::format("{}: {} was passed. {}", subject(kernel, index), describe_value(value),
                                  remedy_for(kernel.parameters[index])));
}

bool image_matches(cl_mem memory, std::string_view declared) {
  if (!is_image(memory)) return false;
  constexpr std::array<std::pair<std::string_view, cl_mem_object_type>, 6> kinds{
      {{"image1d_t", CL_MEM_OBJECT_IMAGE1D},
       {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
       {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
       {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
       {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
       {"image3d_t", CL_MEM_OBJECT_IMAGE3D}}};
  for (const auto& [name, type] : kinds) {
    if (declared.ends_with(name)) return query<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE) == type;
  }
  return true;
}

bool bind_value(const Type& declared, const Argument& argument, Bound& bound) {
  const Internals::Value& value = Internals::value(argument);
  // If the type is not known, a number goes as it is, as it would to clSetKernelArg.
  const Type type = declared.scalar == Scalar::untyped ? vector_type(Internals::scalar(argument)) : declared;
  if (const auto* bytes = std::get_if<Argument::Bytes>(&value)) {
    if (bytes->data.size() != bytes->type.size || !element_matches(bytes->type, type)) return false;
    if (type.scalar != Scalar::untyped && bytes->type.size != type.size) return false;
    if (type.is_integer() && type.is_number()) {
      // As a word, the same as the number would give, so that launches can be compared.
      const bool is_negative = type.is_signed_integer() && static_cast<signed char>(bytes->data.back()) < 0;
      bound = {Bound::Form::word, type.size, is_negative ? UINT64_MAX : 0};
      std::memcpy(&bound.word, bytes->data.data(), type.size);
      return true;
    }
    bound = {Bound::Form::bytes, bytes->data.size(), std::bit_cast<std::uint64_t>(bytes->data.data())};
    return true;
  }
  bound.form = Bound::Form::word;
  bound.size = type.size;
  return convert_number(value, type, bound.word);
}

/// Programs bring a struct of their own for the numbers that C++ lacks, and so often name those through a typedef.
bool is_own_wrapper(const Type& given, const Parameter& parameter) {
  if (given.scalar != Scalar::record || given.size != parameter.type.size) return false;
  const std::string_view element = split(split(parameter.declared, '*')[0], ' ').back();
  return parameter.type.scalar == Scalar::f16 || element == "bool" || element.starts_with("atomic_");
}

bool bind_argument(const Parameter& parameter, const Argument& argument, Bound& bound, std::vector<Local>& locals) {
  const Internals::Value& value = Internals::value(argument);
  const auto* native = std::get_if<NativeMemory>(&value);
  switch (kind_of(parameter, argument)) {
    case ParameterKind::value: return bind_value(parameter.type, argument, bound);
    case ParameterKind::image: return native && image_matches(native->handle, parameter.declared);
    case ParameterKind::sampler: {
      const auto* sampler = std::get_if<NativeSampler>(&value);
      return sampler && sampler->handle;
    }
    case ParameterKind::local: {
      const auto* local = std::get_if<Local>(&value);
      return local && element_matches(locals.emplace_back(*local).type, parameter.type);
    }
    default: {
      const auto* buffer = std::get_if<AnyBuffer>(&value);
      if (!buffer) return native && !is_image(native->handle);
      return element_matches(buffer->type(), parameter.type) || is_own_wrapper(buffer->type(), parameter);
    }
  }
}

[[noreturn]] void refuse_count(const Signature& kernel, std::size_t given, bool locals_only) {
  std::vector<std::string> expected;
  for (const Parameter& parameter : kernel.parameters) {
    if (!locals_only || parameter.kind == ParameterKind::local)
      expected.push_back(parameter.declared + " " + parameter.name);
  }
  throw ArgumentError(fmt::format("{}: it takes {} {}arguments, and {} were passed. Pass ({}).", subject(kernel),
                                  expected.size(), locals_only ? "local " : "", given, fmt::join(expected, ", ")));
}

/// A value as IEEE half precision, rounded to the nearest.
bool to_half(double value, std::uint64_t& word) {
  const int exponent = value == 0 || !std::isfinite(value) ? -14 : std::max(std::ilogb(value), -14);
  const double bits = std::isnan(value) ? 0x7E00
                      : std::isinf(value)
                          ? 0x7C00
                          : std::nearbyint(std::ldexp(std::abs(value), 10 - exponent)) + (exponent + 14) * 1024.0;
  word = (std::signbit(value) ? 0x8000 : 0) | static_cast<std::uint64_t>(bits);
  return bits < 0x7C00 || !std::isfinite(value);
}

template <class T>
bool convert(T value, const Type& type, std::uint64_t& word) {
  if (type.scalar == Scalar::f16) return to_half(static_cast<double>(value), word);
  if (type.scalar == Scalar::f64) {
    word = std::bit_cast<std::uint64_t>(static_cast<double>(value));
    return true;
  }
  if (type.scalar == Scalar::f32) {
    const auto narrow = static_cast<float>(value);
    word = std::bit_cast<std::uint32_t>(narrow);
    return !std::isinf(narrow) || std::isinf(static_cast<double>(value));
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (value != std::trunc(value) || value < -0x1p63 || value >= 0x1p64) return false;
    return value < 0 ? convert(static_cast<std::int64_t>(value), type, word)
                     : convert(static_cast<std::uint64_t>(value), type, word);
  } else {
    const std::uint64_t most = greatest_of(type);
    const std::int64_t least = type.is_signed_integer() ? -static_cast<std::int64_t>(most) - 1 : 0;
    word = static_cast<std::uint64_t>(value);
    return std::cmp_greater_equal(value, least) && std::cmp_less_equal(value, most);
  }
}

}  // namespace

bool convert_number(const Internals::Value& number, const Type& type, std::uint64_t& word) {
  if (!type.is_number()) return false;
  if (const auto* value = std::get_if<std::int64_t>(&number)) return convert(*value, type, word);
  if (const auto* value = std::get_if<std::uint64_t>(&number)) return convert(*value, type, word);
  if (const auto* value = std::get_if<double>(&number)) return convert(*value, type, word);
  return false;
}

bool element_matches(const Type& given, const Type& declared) {
  if (given == declared || given.scalar == Scalar::untyped || declared.scalar == Scalar::untyped) return true;
  if (given.scalar == Scalar::record || declared.scalar == Scalar::record) {
    // Only sizes can be compared, and only between things that have parts.
    return !given.is_number() && !declared.is_number() &&
           (given.size == declared.size || (declared.extent > 1 && given.size * declared.extent == declared.size));
  }
  // The host has no half type, and cl_half is a 16-bit integer.
  if (given.scalar != declared.scalar && !(given.scalar == Scalar::u16 && declared.scalar == Scalar::f16)) return false;
  return given.size == declared.size || (given.extent == 1 && given.size * declared.extent == declared.size);
}

ParameterKind kind_of(const Argument& argument) {
  const Internals::Value& value = Internals::value(argument);
  if (const auto* native = std::get_if<NativeMemory>(&value))
    return is_image(native->handle) ? ParameterKind::image : ParameterKind::global;
  if (std::holds_alternative<AnyBuffer>(value)) return ParameterKind::global;
  if (std::holds_alternative<NativeSampler>(value)) return ParameterKind::sampler;
  return std::holds_alternative<Local>(value) ? ParameterKind::local : ParameterKind::value;
}

bool bind_arguments(const Signature& kernel, std::span<const Argument> arguments, BoundList& bound,
                    std::vector<Local>& locals) {
  if (arguments.size() != kernel.parameters.size()) refuse_count(kernel, arguments.size(), false);
  bool has_views = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Internals::Value& value = Internals::value(arguments[i]);
    if (!bind_argument(kernel.parameters[i], arguments[i], bound.push_back({}), locals))
      refuse_argument(kernel, i, value);
    const auto* buffer = std::get_if<AnyBuffer>(&value);
    has_views = has_views || (buffer ? Internals::offset(*buffer) != 0 ||
                                           (!buffer->empty() && Internals::storage(*buffer)->lent_host)
                                     : std::holds_alternative<NativeMemory>(value));
  }
  return has_views;
}

Bound bind_number(const Signature& kernel, std::size_t index, const Argument& number) {
  Bound bound;
  if (!bind_value(kernel.parameters[index].type, number, bound))
    refuse_argument(kernel, index, Internals::value(number));
  return bound;
}

void check_alignment(std::uintptr_t address, const Type& type) {
  const std::size_t alignment = type.size / type.extent;
  if ((address & (alignment - 1)) == 0) return;
  throw ArgumentError(
      fmt::format("the memory is not aligned to {} bytes, as {} needs. Align it, or copy it with ctx.buffer().",
                  alignment, type.name()));
}

std::vector<Local> locals_among(std::span<const Argument> arguments) {
  std::vector<Local> locals;
  for (const Argument& argument : arguments) {
    if (const auto* local = std::get_if<Local>(&Internals::value(argument))) locals.push_back(*local);
  }
  return locals;
}

void check_locals(const Signature& kernel, std::span<const Local> locals) {
  if (std::ranges::count(kernel.parameters, ParameterKind::unknown, &Parameter::kind) != 0) return;
  std::size_t next = 0;
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (kernel.parameters[i].kind != ParameterKind::local) continue;
    if (next == locals.size()) refuse_count(kernel, locals.size(), true);
    if (!element_matches(locals[next].type, kernel.parameters[i].type)) refuse_argument(kernel, i, locals[next]);
    ++next;
  }
  if (next != locals.size()) refuse_count(kernel, locals.size(), true);
}

}  // namespace wavecl::detail
