#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace wavecl::detail {

/// An environment variable. docs/settings.md describes each.
struct Setting {
  const char* name;

  /// Empty if unset.
  std::string get() const;
  /// The value as a colon-separated list.
  std::vector<std::filesystem::path> paths() const;
};

inline constexpr Setting device_setting{"WAVECL_DEVICE"};
inline constexpr Setting emulate_setting{"WAVECL_EMULATE"};
inline constexpr Setting avoid_setting{"WAVECL_AVOID"};
inline constexpr Setting short_loops_setting{"WAVECL_SHORT_LOOPS"};
inline constexpr Setting cache_dir_setting{"WAVECL_CACHE_DIR"};
inline constexpr Setting cache_limit_setting{"WAVECL_CACHE_LIMIT"};
inline constexpr Setting trace_setting{"WAVECL_TRACE"};
inline constexpr Setting dump_setting{"WAVECL_DUMP"};
inline constexpr Setting tune_setting{"WAVECL_TUNE"};
inline constexpr Setting adapt_setting{"WAVECL_ADAPT"};
inline constexpr Setting tunings_setting{"WAVECL_TUNINGS"};
inline constexpr Setting mpi_patience_setting{"WAVECL_MPI_PATIENCE"};
inline constexpr Setting kernel_path_setting{"WAVECL_KERNEL_PATH"};

/// WAVECL_CACHE_DIR, or the user's XDG cache folder; empty if there is neither.
std::filesystem::path default_cache_dir();

}  // namespace wavecl::detail
