#include "formats/capture_seal.hpp"

#include <fmt/core.h>

#include <set>

#include "support/files.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

constexpr std::string_view seal_name = ".seal";

std::set<std::filesystem::directory_entry> sealed_entries(const std::filesystem::path& folder) {
  std::set<std::filesystem::directory_entry> entries(std::filesystem::recursive_directory_iterator(folder), {});
  entries.erase(std::filesystem::directory_entry(folder / seal_name));
  return entries;
}

/// Of the names, kinds and sizes. It is compared first, so that no file of the user's is ever read.
std::string listing_digest(const std::filesystem::path& folder) {
  std::string listing;
  for (const auto& entry : sealed_entries(folder)) {
    const auto kind = entry.symlink_status().type();
    listing += fmt::format("{} {} {}\n", digest(entry.path().lexically_relative(folder).native()),
                           static_cast<int>(kind), kind == std::filesystem::file_type::regular ? entry.file_size() : 0);
  }
  return digest(listing) + "\n";
}

std::string contents_digest(const std::filesystem::path& folder) {
  std::string digests;
  for (const auto& entry : sealed_entries(folder)) {
    if (entry.is_regular_file()) digests += digest(read_file(entry, entry.file_size()));
  }
  return digest(digests) + "\n";
}

}  // namespace

void seal_capture(const std::filesystem::path& folder) {
  replace_file(folder / seal_name, listing_digest(folder) + contents_digest(folder));
}

bool is_untouched_capture(const std::filesystem::path& folder) {
  try {
    if (std::filesystem::is_symlink(folder)) return false;
    const std::string seal = read_file(folder / seal_name, 256);
    const std::string listing = listing_digest(folder);
    return seal.starts_with(listing) && seal == listing + contents_digest(folder);
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace wavecl::detail
