#include "layer/exchange/sources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "tooling/sources.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

/// Where the headers that a program has passed as text seem to lie.
const std::filesystem::path& headers_folder() {
  static const auto* const folder = new std::filesystem::path("/embedded-headers");
  return *folder;
}

std::optional<std::string> read_from(const std::filesystem::path& folder, const std::string& name,
                                     const Sources::Files& headers) {
  const std::filesystem::path path = folder / name;
  if (const auto given = headers.find(path.lexically_normal().lexically_relative(headers_folder()));
      given != headers.end())
    return given->second;
  const auto file = tooling::read_included(path);
  return file ? std::optional(file->bytes) : std::nullopt;
}

}  // namespace

std::set<std::string> included_names(std::string_view bytes) {
  const tooling::JoinedText joined(tooling::decode_text(bytes));
  std::set<std::string> names;
  if (!tooling::contains(joined.text, "include")) return names;
  const std::vector<tooling::Token> tokens = tooling::lex(joined.text);
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    const bool asks = tokens[i] == "__has_include" && i + 2 < tokens.size();
    const bool is_line = tokens[i - 1] == "#" && tokens[i].text().starts_with("include");
    if (!asks && !is_line) continue;
    const char* start = tokens[i + (asks ? 2 : 1)].start;
    const bool is_literal = (*start == '"' || *start == '<') && tokens[i] != "include_next";
    const std::string_view rest = is_literal ? start + 1 : "";
    names.emplace(rest.substr(0, rest.find_first_of(*start == '<' ? ">\n" : "\"\n")));
  }
  return names;
}

Sources gather_sources(std::string text, std::string options, const Sources::Files& headers) {
  Sources sources{std::move(text), std::move(options), {std::filesystem::current_path()}};
  const BuildOptions parsed = tooling::normalise_options({.options = sources.options});
  if (!headers.empty()) sources.folders.push_back(headers_folder());
  for (const std::filesystem::path& folder : parsed.include_dirs)
    sources.folders.push_back(sources.folders[0] / folder);
  if (tooling::contains(parsed.options, "-include") || tooling::contains(parsed.options, "-isystem"))
    sources.doubt = "an option brings in files";

  std::deque<std::pair<std::filesystem::path, std::string_view>> unread{{sources.folders[0], sources.text}};
  std::string all = fmt::format("{} {}", tooling::digest(sources.text), sources.options);
  for (; !unread.empty(); unread.pop_front()) {
    const auto [own_folder, bytes] = unread.front();
    if (tooling::contains(bytes, "__DATE__") || tooling::contains(bytes, "__TIME__"))
      sources.doubt = "it reads the clock";
    if (tooling::contains(bytes, "<wavecl") || tooling::contains(bytes, "WAVECL_")) sources.doubt = "it is WaveCL's";
    for (const std::string& name : included_names(bytes)) {
      if (name.empty()) sources.doubt = "a macro names a file to include";
      std::set<std::string> versions;
      std::vector<std::filesystem::path> folders = sources.folders;
      folders.push_back(own_folder);
      for (const std::filesystem::path& folder : folders) {
        const auto file = name.empty() ? std::nullopt : read_from(folder, name, headers);
        if (!file) continue;
        const std::filesystem::path path = (folder / name).lexically_normal();
        all += fmt::format("\n{} {}", path.string(), *versions.insert(tooling::digest(*file)).first);
        const auto [entry, is_new] = sources.files.try_emplace(path, *file);
        if (is_new) unread.emplace_back(path.parent_path(), entry->second);
      }
      if (versions.size() > 1) sources.doubt = fmt::format("several files could be the include '{}'", name);
    }
  }
  sources.digest = tooling::digest(all);
  return sources;
}

Sources link_sources(std::span<const Sources> units, const std::string& options) {
  const bool share_options =
      std::ranges::all_of(units, [&](const Sources& unit) { return unit.options == units[0].options; });
  const auto own_options = [](const Sources& unit) { return tooling::normalise_options({.options = unit.options}); };
  std::string all_options = share_options ? units[0].options : own_options(units[0]).options;
  std::string text;
  std::string doubt;
  Sources::Files headers;
  for (const Sources& unit : units) {
    const BuildOptions own = own_options(unit);
    if (!unit.doubt.empty()) doubt = unit.doubt;
    if (own.options != own_options(units[0]).options) doubt = "its parts were compiled with different options";
    std::string defines;
    for (const Define& define : share_options ? std::vector<Define>{} : own.defines)
      defines += fmt::format("#define {} {}\n", define.name, define.value);
    for (const auto& folder : share_options ? decltype(own.include_dirs){} : own.include_dirs)
      all_options += fmt::format(" -I \"{}\"", folder.string());
    for (const auto& [path, bytes] : unit.files) {
      if (const auto name = path.lexically_relative(headers_folder()); *name.begin() != "..")
        headers.try_emplace(name, bytes);
    }
    text += units.size() == 1 ? unit.text
                              : fmt::format("#pragma wavecl begin_scope\n{}{}\n#pragma wavecl end_scope\n", defines,
                                            tooling::decode_text(unit.text));
  }
  for (const std::string_view option : tooling::split(options, ' ')) {
    if (!option.empty() && option != "-create-library" && option != "-enable-link-options")
      all_options += fmt::format(" {}", option);
  }
  Sources linked = gather_sources(std::move(text), std::move(all_options), headers);
  for (const Sources& unit : units) {
    if (!std::ranges::includes(linked.files, unit.files)) doubt = "its parts have included different files of one name";
  }
  if (!doubt.empty()) linked.doubt = doubt;
  return linked;
}

void to_json(nlohmann::json& json, const Sources& sources) {
  json = {{"text", sources.text},   {"options", sources.options}, {"folders", sources.folders},
          {"doubt", sources.doubt}, {"digest", sources.digest},   {"files", nlohmann::json::object()}};
  for (const auto& [path, bytes] : sources.files) json["files"][path.string()] = bytes;
}

void from_json(const nlohmann::json& json, Sources& sources) {
  sources = {json.at("text"), json.at("options"), json.at("folders"), {}, json.at("doubt"), json.at("digest")};
  for (const auto& file : json.at("files").items()) sources.files[file.key()] = file.value();
}

bool Sources::is_current() const { return gather_sources(text, options).digest == digest; }

}  // namespace wavecl::layer
