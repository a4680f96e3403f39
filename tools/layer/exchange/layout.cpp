#include "layer/exchange/layout.hpp"

#include <algorithm>

#include "tooling/formats.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

namespace fs = std::filesystem;

fs::path common_folder(const fs::path& a, const fs::path& b) {
  fs::path common;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end() && *x == *y; ++x, ++y) common /= *x;
  return common;
}

}  // namespace

BuildOptions options_on(const tooling::OpenDevice& device, const Sources& sources) {
  tooling::SourceSpec spec{.name = "<program>", .folder = {}, .bytes = {}, .options = {.options = sources.options}};
  tooling::correct_defines(spec, device);
  return tooling::normalise_options(spec.options);
}

BuildOptions lay_out(const Sources& sources, BuildOptions options, const fs::path& folder) {
  const Sources::Files& files = sources.files;
  fs::path root = sources.folders[0];
  for (const fs::path& each : sources.folders) root = common_folder(root, each.lexically_normal());
  for (const auto& [path, bytes] : files) root = common_folder(root, path.parent_path());
  const auto place = [&](const fs::path& path) {
    return ("files" / path.lexically_normal().lexically_relative(root)).lexically_normal();
  };

  const auto copy = [&](const fs::path& to, std::string text) {
    // Another machine would not have a file that is named by its whole path.
    for (const std::string& name : included_names(text)) {
      if (!name.starts_with('/') || !files.contains(fs::path(name).lexically_normal())) continue;
      const std::string near = '"' + place(name).lexically_relative(to.parent_path()).string() + '"';
      for (const std::string& far : {'"' + name + '"', '<' + name + '>'}) {
        for (std::size_t at = 0; (at = text.find(far, at)) != std::string::npos; at += near.size())
          text.replace(at, far.size(), near);
      }
    }
    fs::create_directories(folder / to.parent_path());
    tooling::replace_file(folder / to, text);
  };
  copy(tooling::capture_source, sources.text);
  for (const auto& [path, bytes] : files) copy(place(path), bytes);

  options.include_dirs.clear();
  for (std::size_t i = 0; i < sources.folders.size() && !files.empty(); ++i)
    fs::create_directories(folder / options.include_dirs.emplace_back(place(sources.folders[i])));
  return options;
}

}  // namespace wavecl::layer
