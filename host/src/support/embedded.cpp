#include "support/embedded.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include <wavecl/embedded.hpp>
#include <wavecl/error.hpp>

namespace wavecl::detail {
namespace {

struct EmbeddedFiles {
  /// The bytes, by path and then by target.
  using Files = std::map<std::string, std::map<std::string, std::string>>;

  std::mutex mutex;
  Files sources;
  Files tunings;
};

EmbeddedFiles& embedded_files() {
  // Never destroyed, since the destructors of other statics may still load kernels.
  static auto* const files = new EmbeddedFiles;
  return *files;
}

}  // namespace

void add_embedded(std::string_view owner, std::string_view path, std::string_view bytes, bool is_tunings) {
  EmbeddedFiles& files = embedded_files();
  const std::lock_guard lock(files.mutex);
  (is_tunings ? files.tunings : files.sources)[std::string(path)][std::string(owner)] = bytes;
}

std::optional<std::string> embedded_source(const std::filesystem::path& path) {
  EmbeddedFiles& files = embedded_files();
  const std::lock_guard lock(files.mutex);
  const auto found = files.sources.empty() ? files.sources.end() : files.sources.find(path.lexically_normal());
  if (found == files.sources.end()) return std::nullopt;
  const auto& [first_owner, first_bytes] = *found->second.begin();
  for (const auto& [owner, bytes] : found->second) {
    if (bytes == first_bytes) continue;
    throw Error(
        fmt::format("The targets {} and {} have embedded different files as '{}'. Put one into a folder of its own.",
                    first_owner, owner, found->first));
  }
  return first_bytes;
}

std::vector<EmbeddedTunings> embedded_tunings() {
  EmbeddedFiles& files = embedded_files();
  const std::lock_guard lock(files.mutex);
  std::vector<EmbeddedTunings> all;
  for (const auto& [path, by_owner] : files.tunings) {
    for (const auto& [owner, bytes] : by_owner) all.push_back({path, bytes});
  }
  return all;
}

}  // namespace wavecl::detail
