#include "layer/sources.hpp"

#include <fmt/core.h>

#include <deque>

#include "tooling.hpp"

namespace wavecl::layer {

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

Sources gather_sources(std::string text, std::string options) {
  Sources sources{std::move(text), std::move(options), {std::filesystem::current_path()}};
  const BuildOptions parsed = tooling::normalise_options({.options = sources.options});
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
        const auto file = name.empty() ? nullptr : tooling::read_included(folder / name);
        if (!file) continue;
        const std::filesystem::path path = (folder / name).lexically_normal();
        all += fmt::format("\n{} {}", path.string(), *versions.insert(tooling::digest(file->bytes)).first);
        const auto [entry, is_new] = sources.files.try_emplace(path, file->bytes);
        if (is_new) unread.emplace_back(path.parent_path(), entry->second);
      }
      if (versions.size() > 1) sources.doubt = fmt::format("several files could be the include '{}'", name);
    }
  }
  sources.digest = tooling::digest(all);
  return sources;
}

bool Sources::is_current() const { return gather_sources(text, options).digest == digest; }

}  // namespace wavecl::layer
