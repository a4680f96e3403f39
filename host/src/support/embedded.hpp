#pragma once

// The files that a program has put into itself with wavecl_embed. Any thread may use them.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace wavecl::detail {

/// The source with this path. Throws `Error` if two targets have embedded different ones there.
std::optional<std::string> embedded_source(const std::filesystem::path& path);

struct EmbeddedTunings {
  std::string path;
  std::string bytes;
};
std::vector<EmbeddedTunings> embedded_tunings();

}  // namespace wavecl::detail
