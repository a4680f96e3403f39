#include "layer/exchange/raw_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "tooling/arguments.hpp"

namespace wavecl::layer {
namespace {

using tooling::Bound;

Bound bound_value(const Parameter& parameter, const RawArgument& argument) {
  if (argument.size > sizeof(std::uint64_t))
    return {Bound::Form::bytes, argument.size, std::bit_cast<std::uint64_t>(argument.bytes.data())};
  std::uint64_t word = argument.word();
  if (const std::size_t spare = 64 - 8 * argument.size;
      parameter.type.is_number() && parameter.type.is_signed_integer())
    word = static_cast<std::uint64_t>(static_cast<std::int64_t>(word << spare) >> spare);
  return {Bound::Form::word, argument.size, word};
}

/// An image may have been made over a buffer, and a variant's copies and its `restrict` would not know.
bool shares_memory(const RawArgument& image, std::span<const RawArgument> arguments) {
  const Memory& own = image.memory;
  return std::ranges::any_of(arguments, [&](const RawArgument& each) {
    const Memory& other = each.memory;
    return other.serial != 0 && &each != &image && other.owner == own.owner && other.begin < own.begin + own.bytes &&
           own.begin < other.begin + other.bytes;
  });
}

}  // namespace

Range Geometry::range() const {
  Range whole = dimensions == 1   ? Range{size[0]}
                : dimensions == 2 ? Range{size[0], size[1]}
                                  : Range{size[0], size[1], size[2]};
  if (origin != Size3{}) whole = whole.offset(origin[0], origin[1], origin[2]);
  return group[0] != 0 ? whole.local(group[0], group[1], group[2]) : whole;
}

std::uint64_t RawArgument::word() const {
  std::uint64_t first = 0;
  std::memcpy(&first, bytes.data(), std::min(bytes.size(), sizeof first));
  return first;
}

BoundArguments::BoundArguments(const tooling::KernelInfo& info, std::span<const RawArgument> arguments) {
  if (info.parameters.size() != arguments.size()) throw Error("the driver counts its parameters otherwise");
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = info.parameters[i];
    const RawArgument& argument = arguments[i];
    const Memory& memory = argument.memory;
    const auto refuse = [&](std::string_view why) {
      throw Error(fmt::format("its argument '{}' {}", parameter.name, why));
    };
    if (!argument.is_set) refuse("is not set");
    const bool is_image = parameter.kind == ParameterKind::image;
    if (parameter.kind == ParameterKind::local) {
      values.push_back({Bound::Form::local, argument.size});
    } else if (is_image || tooling::is_memory(parameter.kind)) {
      if (memory.serial == 0 ? is_image || argument.word() != 0 : memory.is_image != is_image)
        refuse("is memory that was released, or is shared with another interface");
      if (is_image && shares_memory(argument, arguments))
        refuse("is an image that shares its memory with another argument");
      values.push_back(tooling::bound_word(argument.word(), memory.serial));
      if (memory.serial != 0 && !is_image)
        regions.push_back({i, std::bit_cast<const void*>(memory.owner), memory.begin, memory.begin + memory.bytes});
    } else if (parameter.kind == ParameterKind::sampler) {
      // Bytes are set again at every launch, as a handle must be that may have been reused.
      values.push_back({Bound::Form::bytes, argument.size, std::bit_cast<std::uint64_t>(argument.bytes.data())});
    } else if (parameter.kind != ParameterKind::value || parameter.type.scalar == Scalar::untyped) {
      refuse("is a pipe or another object of the driver's");
    } else if (argument.is_null || argument.size != parameter.type.size) {
      refuse("was given with another size than its type has");
    } else {
      values.push_back(bound_value(parameter, argument));
    }
  }
}

}  // namespace wavecl::layer
