#include "formats/capture.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

using ArgumentKind = Capture::Argument::Kind;

constexpr int capture_version = 1;
constexpr std::array argument_kinds{"value", "buffer", "null", "local"};

std::vector<std::size_t> first_sizes(const Size3& size, const Range& range) {
  return {size.begin(), size.begin() + static_cast<std::ptrdiff_t>(range.dimensions())};
}

std::size_t size_in(const nlohmann::json& value) {
  if (!value.is_number_unsigned()) throw Error(fmt::format("{} is no size", value.dump()));
  return value;
}

Range range_in(const nlohmann::json& index) {
  const std::size_t dimensions = index.at("global").size();
  const auto sizes = [&](const char* field, std::size_t rest) {
    const nlohmann::json& list = index.at(field);
    if (!list.is_array() || list.empty() || list.size() > 3 || list.size() != dimensions)
      throw Error(fmt::format("'{}' needs a number for each of 1 to 3 dimensions", field));
    Size3 size{rest, rest, rest};
    std::ranges::transform(list, size.begin(), size_in);
    return size;
  };
  const auto [x, y, z] = sizes("global", 1);
  const Size3 origin = sizes("offset", 0);
  Range range = (dimensions == 1   ? Range{x}
                 : dimensions == 2 ? Range{x, y}
                                   : Range{x, y, z})
                    .offset(origin[0], origin[1], origin[2]);
  if (index.at("local").is_null()) return range;
  const Size3 group = sizes("local", 1);
  return range.local(group[0], group[1], group[2]);
}

/// A capture may come from anyone, and reads nothing but its own files.
std::filesystem::path own_path(const nlohmann::json& name) {
  const std::filesystem::path path = std::filesystem::path(name.get<std::string>()).lexically_normal();
  if (path.empty() || path.is_absolute() || *path.begin() == "..")
    throw Error(fmt::format("{} is outside its folder", name.dump()));
  return path;
}

Array array_in(const std::filesystem::path& folder, const nlohmann::json& name, std::size_t bytes) {
  const std::filesystem::path file = own_path(name);
  try {
    Array array = parse_npy(read_file(folder / file, saturating_sum(bytes, 1 << 21)));
    if (array.data.size() != bytes)
      throw Error(fmt::format("it has {} bytes of data, and should have {}", array.data.size(), bytes));
    return array;
  } catch (const Error& error) {
    throw Error(fmt::format("'{}': {}", file.string(), error.what()));
  }
}

Capture::Argument argument_in(const nlohmann::json& entry, const std::vector<Capture::Memory>& memories) {
  const auto* const kind = std::ranges::find(argument_kinds, entry.at("kind").get<std::string>());
  if (kind == argument_kinds.end()) throw Error(fmt::format("{} is no kind of argument", entry["kind"].dump()));
  Capture::Argument argument{entry.at("name"), static_cast<ArgumentKind>(kind - argument_kinds.begin())};
  if (argument.kind == ArgumentKind::null) return argument;
  argument.bytes = size_in(entry.at("bytes"));
  if (argument.kind == ArgumentKind::local) return argument;
  argument.memory = size_in(entry.at("memory"));
  argument.offset = size_in(entry.at("offset"));
  if (argument.memory >= memories.size() ||
      saturating_sum(argument.offset, argument.bytes) > memories[argument.memory].before.data.size())
    throw Error(fmt::format("the argument '{}' lies outside its memory", argument.name));
  return argument;
}

Capture capture_in(const nlohmann::json& index, const std::filesystem::path& folder) {
  Capture capture{
      index.at("kernel"), index.at("device"), index.at("driver"), {.options = index.at("options")}, range_in(index)};
  for (const auto& define : index.at("defines").items())
    capture.build.defines.emplace_back(define.key(), define.value().get<std::string>());
  for (const nlohmann::json& name : index.at("include_dirs")) capture.build.include_dirs.push_back(own_path(name));
  if (!std::filesystem::exists(folder / capture_source)) throw Error(fmt::format("'{}' is missing", capture_source));
  for (const nlohmann::json& entry : index.at("memory")) {
    const std::size_t bytes = size_in(entry.at("bytes"));
    Capture::Memory& memory =
        capture.memories.emplace_back(Capture::Memory{entry.at("before"), array_in(folder, entry["before"], bytes)});
    if (!entry.at("after").is_null()) memory.after = array_in(folder, entry["after"], bytes);
  }
  for (const nlohmann::json& entry : index.at("arguments"))
    capture.arguments.push_back(argument_in(entry, capture.memories));
  return capture;
}

}  // namespace

void write_capture(const Capture& capture, const std::filesystem::path& folder) {
  using Json = nlohmann::ordered_json;
  const Range& range = capture.range;
  Json index{{"format", "wavecl-capture"},
             {"version", capture_version},
             {"kernel", capture.kernel},
             {"device", capture.device},
             {"driver", capture.driver},
             {"options", capture.build.options},
             {"defines", Json::object()},
             {"include_dirs", Json::array()},
             {"global", first_sizes(range.size(), range)},
             {"local", range.group()[0] != 0 ? Json(first_sizes(range.group(), range)) : Json()},
             {"offset", first_sizes(range.origin(), range)},
             {"memory", Json::array()},
             {"arguments", Json::array()}};
  for (const Define& define : capture.build.defines) index["defines"][define.name] = define.value;
  for (const std::filesystem::path& each : capture.build.include_dirs) index["include_dirs"].push_back(each.string());
  for (const Capture::Memory& memory : capture.memories) {
    const auto save = [&](const Array& array, const char* ending) {
      replace_file(folder / (memory.name + ending), format_npy(array));
      return Json(memory.name + ending);
    };
    index["memory"].push_back({{"bytes", memory.before.data.size()},
                               {"before", save(memory.before, ".npy")},
                               {"after", memory.after ? save(*memory.after, ".after.npy") : Json()}});
  }
  for (const Capture::Argument& argument : capture.arguments) {
    Json entry{{"name", argument.name}, {"kind", argument_kinds.at(static_cast<std::size_t>(argument.kind))}};
    if (argument.kind != ArgumentKind::null) entry["bytes"] = argument.bytes;
    if (argument.kind <= ArgumentKind::buffer) entry.update({{"memory", argument.memory}, {"offset", argument.offset}});
    index["arguments"].push_back(entry);
  }
  replace_file(folder / capture_index, index.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

Capture read_capture(const std::filesystem::path& folder) {
  if (std::error_code error; !std::filesystem::exists(folder / capture_index, error)) {
    throw ArgumentError(
        fmt::format("'{}' is no capture: it has no {}. Name one of the folders that `wavecl capture --out DIR` "
                    "has made in DIR.",
                    folder.string(), capture_index));
  }
  std::string cause;
  bool is_newer = false;
  try {
    const auto index = nlohmann::json::parse(decode_text(read_file(folder / capture_index, max_source_bytes)));
    if (index.at("format") != "wavecl-capture") throw Error("its format is not wavecl-capture");
    is_newer = size_in(index.at("version")) > capture_version;
    if (!is_newer) return capture_in(index, folder);
  } catch (const Error& error) {
    cause = error.what();
  } catch (const nlohmann::json::exception& error) {
    const std::string_view text = error.what();
    cause = fmt::format("{}: {}", capture_index, text.substr(text.find(' ') + 1));
  }
  if (is_newer)
    throw Error(fmt::format("The capture '{}' was made by a later release. Upgrade WaveCL.", folder.string()));
  if (cause.ends_with('.')) cause.pop_back();
  throw Error(
      fmt::format("The capture '{}' is damaged: {}. Restore it, or capture the launch again.", folder.string(), cause));
}

}  // namespace wavecl::detail
