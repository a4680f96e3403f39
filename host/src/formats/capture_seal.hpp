#pragma once

// A capture's seal tells whether its folder is still as WaveCL wrote it, and so holds nothing of the user's.

#include <filesystem>

namespace wavecl::detail {

/// Called once every other file of the capture has been written. Throws `std::exception`.
void seal_capture(const std::filesystem::path& folder);

/// False if anything in the folder has been added, removed or changed since then, or if that cannot be told.
bool is_untouched_capture(const std::filesystem::path& folder);

}  // namespace wavecl::detail
