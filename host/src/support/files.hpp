#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace wavecl::detail {

/// The bytes of a file. Throws `Error` if it cannot be read or is longer than `limit`.
std::string read_file(const std::filesystem::path& file, std::size_t limit);

/// Replaces a file by atomic rename, so that readers see the old or the new one. Throws `Error`.
void replace_file(const std::filesystem::path& file, std::string_view bytes);

/// Creates a folder that only this user can enter. Throws `Error` if that fails, or if it exists and others could
/// put files in it.
void make_private_folder(const std::filesystem::path& folder);

/// A file of kernels/, from WAVECL_KERNEL_PATH or else from the copy in the library.
std::optional<std::string> builtin_file(std::string_view name);

/// The copy in the library alone. The build generates this function.
std::optional<std::string_view> compiled_in_file(std::string_view name);

inline constexpr std::size_t max_source_bytes = std::size_t{64} << 20;

}  // namespace wavecl::detail
