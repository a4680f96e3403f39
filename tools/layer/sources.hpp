#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace wavecl::layer {

/// A program's text with every file that any driver might include for it, under any macros.
struct Sources {
  std::string text;
  std::string options;
  /// The working folder, then those of `-I`. These and the files have absolute paths.
  std::vector<std::filesystem::path> folders{};
  std::map<std::filesystem::path, std::string> files{};
  /// Why WaveCL might read other files than the driver did; or nothing.
  std::string doubt{};
  std::string digest{};  ///< Of all that a build depends on.

  /// Whether the files are still the same.
  bool is_current() const;
};

Sources gather_sources(std::string text, std::string options);

/// What the `#include` lines of a file name, in dead branches too. One that names a macro gives an empty name.
std::set<std::string> included_names(std::string_view bytes);

}  // namespace wavecl::layer
