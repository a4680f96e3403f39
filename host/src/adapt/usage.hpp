#pragma once

#include <filesystem>
#include <string>

namespace wavecl::detail {

/// The seconds that earlier processes have spent on one thing, such as a kernel's launches of every size.
struct Use {
  double total = 0;
  double latest = 0;  ///< Of the last of them.
};

/// Adds up time over processes, in the cache folder. It throws nothing: a record that is lost only puts a build off.
class Usage {
 public:
  /// Less than this is not worth a file.
  static constexpr double least_seconds = 1e-3;

  /// With an empty folder, nothing is kept.
  explicit Usage(const std::filesystem::path& cache_dir) : folder_(cache_dir.empty() ? "" : cache_dir / "usage") {}

  /// A key is a digest.
  Use load(const std::string& key) const;
  /// Adds what one process has spent.
  void add(const std::string& key, double seconds) const;
  /// Drops the records that have not grown for so long.
  void forget(std::filesystem::file_time_type::duration age) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace wavecl::detail
