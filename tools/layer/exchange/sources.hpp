#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <string>

namespace wavecl::layer {

/// A program's text with every file that any driver might include for it, under any macros.
struct Sources {
  using Files = std::map<std::filesystem::path, std::string>;

  std::string text;
  std::string options;
  /// The working folder, then those of `-I`. These and the files have absolute paths.
  std::vector<std::filesystem::path> folders{};
  Files files{};
  /// Why WaveCL might read other files than the driver did; or nothing.
  std::string doubt{};
  std::string digest{};  ///< Of all that a build depends on.

  /// Whether the files are still the same, from the working folder.
  bool is_current() const;
};
void to_json(nlohmann::json& json, const Sources& sources);
void from_json(const nlohmann::json& json, Sources& sources);

/// `headers` are those of `clCompileProgram`, by their names.
Sources gather_sources(std::string text, std::string options, const Sources::Files& headers = {});

/// One source that does what these do once they are linked, as far as their names do not clash.
Sources link_sources(std::span<const Sources> units, const std::string& options);

/// What the `#include` lines of a file name, in dead branches too. One that names a macro gives an empty name.
std::set<std::string> included_names(std::string_view bytes);

}  // namespace wavecl::layer
