#include "command/replay.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tooling/arguments.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

using CapturedKind = Capture::Argument::Kind;

bool suits(const Capture::Argument& argument, const Parameter& parameter) {
  if (argument.kind == CapturedKind::local) return parameter.kind == ParameterKind::local;
  if (argument.kind == CapturedKind::value)
    return parameter.kind == ParameterKind::value && argument.bytes == parameter.type.size;
  return tooling::is_memory(parameter.kind);
}

}  // namespace

Options with_capture(Options options) {
  if (options.from.empty()) return options;
  const std::filesystem::path folder = options.from;
  const Capture& capture = *(options.capture = std::make_shared<const Capture>(tooling::read_capture(folder)));
  // The first two words are taken for a file and a kernel, which are optional here.
  for (std::string* word : {&options.kernel, &options.file}) {
    if (tooling::contains(*word, "=")) options.arguments.insert(options.arguments.begin(), std::exchange(*word, {}));
  }
  if (options.file.empty()) options.file = folder / tooling::capture_source;
  if (options.kernel.empty()) options.kernel = capture.kernel;
  for (const Define& define : capture.build.defines)
    options.defines.insert(options.defines.begin(), define.name + "=" + define.value);
  for (const std::filesystem::path& each : capture.build.include_dirs) options.include_dirs.push_back(folder / each);
  if (options.compiler_options.empty()) options.compiler_options = capture.build.options;
  return options;
}

Replay::Replay(const Capture& capture, const Context& context, const Kernel& kernel)
    : capture_(capture), context_(context), kernel_(kernel) {
  const Signature& signature = kernel.signature();
  if (signature.parameters.size() != capture.arguments.size()) {
    throw Error(fmt::format("{}: it takes {} arguments, and the capture has {}. Capture the launch again.",
                            tooling::subject(signature), signature.parameters.size(), capture.arguments.size()));
  }
  for (std::size_t i = 0; i < capture.arguments.size(); ++i) {
    const Capture::Argument& argument = capture.arguments[i];
    const Parameter& parameter = signature.parameters[i];
    if (!suits(argument, parameter)) {
      throw Error(
          fmt::format("{}: the capture has an argument of another kind or size there. Capture the launch again.",
                      tooling::subject(signature, i)));
    }
    if (argument.kind > CapturedKind::buffer) continue;
    const Capture::Memory& memory = capture.memories[argument.memory];
    if (const Scalar held = memory.before.type.scalar; held != Scalar::u8 && held != parameter.type.scalar) {
      throw Error(fmt::format("{}: '{}' holds {}. Save it with the type that it had, or capture the launch again.",
                              tooling::subject(signature, i), memory.name, tooling::numpy_name(memory.before.type)));
    }
    if (argument.kind == CapturedKind::value || memories_.contains(argument.memory)) continue;
    (memories_[argument.memory] = context.buffer(memory.before.data)).set_name(argument.name);
  }
}

Range Replay::range(bool for_tuning) const {
  const Range& range = capture_.range;
  const Signature& signature = kernel_.signature();
  const std::size_t group = tooling::volume(range.group());
  if (signature.kernel_class != KernelClass::free) return group != 0 ? range : range.local(auto_size);
  if (group != 0 && group <= signature.max_group_size && !for_tuning) return range;
  const auto [x, y, z] = range.size();
  const Size3& origin = range.origin();
  return (range.dimensions() == 1   ? Range{x}
          : range.dimensions() == 2 ? Range{x, y}
                                    : Range{x, y, z})
      .offset(origin[0], origin[1], origin[2]);
}

AnyBuffer Replay::buffer(std::size_t parameter) const {
  const Capture::Argument& argument = capture_.arguments[parameter];
  if (argument.kind != CapturedKind::buffer) return {};
  const Type& type = kernel_.signature().parameters[parameter].type;
  return memories_.at(argument.memory)
      .as<char>()
      .view(argument.offset, argument.bytes - argument.bytes % type.size)
      .as(type);
}

Argument Replay::argument(std::size_t parameter) const {
  const Capture::Argument& argument = capture_.arguments[parameter];
  const Type& type = kernel_.signature().parameters[parameter].type;
  if (argument.kind == CapturedKind::local) return Local{type, tooling::divide_up(argument.bytes, type.size)};
  if (argument.kind != CapturedKind::value) return buffer(parameter);
  return Argument::Bytes{type, capture_.memories[argument.memory].before.data.substr(argument.offset, argument.bytes)};
}

nlohmann::json Replay::compare(double tolerance) const {
  nlohmann::json results = nlohmann::json::array();
  for (std::size_t i = 0; i < capture_.arguments.size(); ++i) {
    const Capture::Argument& argument = capture_.arguments[i];
    const Parameter& parameter = kernel_.signature().parameters[i];
    if (argument.kind != CapturedKind::buffer || parameter.access == Access::read) continue;
    const Capture::Memory& memory = capture_.memories[argument.memory];
    const std::vector<std::byte> got = buffer(i).as<std::byte>().read();
    const auto wanted = std::as_bytes(std::span((memory.after ? *memory.after : memory.before).data))
                            .subspan(argument.offset, got.size());
    const bool is_identical = std::ranges::equal(got, wanted);
    const auto at =
        is_identical
            ? std::nullopt
            : tooling::Expected(wanted, tooling::reals_of(context_, kernel_, i), tolerance).first_difference(got);
    results.push_back({{"name", argument.name},
                       {"identical", is_identical},
                       {"first_difference", at ? nlohmann::json(*at / parameter.type.size) : nullptr}});
  }
  return results;
}

}  // namespace wavecl::cli
