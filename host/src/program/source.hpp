#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <wavecl/program.hpp>

namespace wavecl::detail {

/// A program as the caller gave it.
struct SourceSpec {
  std::string name;              ///< For messages.
  std::filesystem::path folder;  ///< Where its quoted includes are looked for first.
  std::string bytes;
  BuildOptions options;
};

/// A program as one text, which needs no file and no `-D` or `-I`. So the cache key covers all that the compiler
/// sees, and no driver's handling of paths or encodings matters.
struct FlatSource {
  /// Without comments, with line marks (see line_map.hpp), and with each conditional branch number N setting
  /// `branch_macro(N)` to 1 when it is taken.
  std::string text;
  std::size_t branches = 0;
  std::string compiler_options;
  std::map<std::string, std::string> files;  ///< The decoded text of each file, by the name in its line marks.
};

inline constexpr std::size_t max_include_depth = 200;

std::string branch_macro(std::size_t branch);

/// The bytes of a file, or nothing if there is no such file.
using FileReader = std::function<std::optional<std::string>(const std::filesystem::path&)>;
std::optional<std::string> read_if_present(const std::filesystem::path& file);

/// Resolves includes without evaluating conditions: one that is missing becomes an `#error`, which counts only if
/// the compiler reaches it. Throws `BuildError` for malformed options and past the limits on size.
FlatSource flatten(const SourceSpec& spec, const FileReader& reader = read_if_present);

/// Moves `-D` and `-I` from the text of the options to their lists. Of two definitions of a name, the later is kept,
/// and those in the list count as later.
BuildOptions normalise_options(const BuildOptions& options);

/// The defines whose values are plain integers.
std::map<std::string, std::int64_t> integer_defines(const BuildOptions& options);

}  // namespace wavecl::detail
