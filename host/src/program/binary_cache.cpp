#include "program/binary_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include <wavecl/error.hpp>

#include "support/files.hpp"
#include "support/math.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

constexpr std::string_view entry_format = "wavecl binary 1\n";
constexpr std::size_t checksum_length = 32;
constexpr std::size_t max_entry_bytes = std::size_t{512} << 20;

std::string checksum(std::string_view key, std::string_view payload) { return digest(digest(payload).append(key)); }

std::size_t limit_from_environment() {
  constexpr std::size_t default_mib = 1024;
  const std::string text = cache_limit_setting.get();
  const auto mib = parse_number<std::size_t>(text);
  if (!mib && !text.empty())
    warn(fmt::format("WAVECL_CACHE_LIMIT='{}' is not a number of MiB; using {}.", text, default_mib));
  return saturating_product(mib.value_or(default_mib), 1 << 20);
}

}  // namespace

std::string encode_entry(std::string_view key, const CacheEntry& entry) {
  const std::string payload = fmt::format("{}\n{}{}", entry.description.size(), entry.description, entry.binary);
  return fmt::format("{}{}{}", entry_format, checksum(key, payload), payload);
}

std::optional<CacheEntry> decode_entry(std::string_view key, std::string_view bytes) {
  if (!bytes.starts_with(entry_format) || bytes.size() < entry_format.size() + checksum_length) return std::nullopt;
  std::string_view payload = bytes.substr(entry_format.size() + checksum_length);
  if (bytes.substr(entry_format.size(), checksum_length) != checksum(key, payload)) return std::nullopt;
  const std::size_t line_end = payload.find('\n');
  const auto length = parse_number<std::size_t>(payload.substr(0, line_end));
  if (!length || line_end == std::string_view::npos) return std::nullopt;
  payload.remove_prefix(line_end + 1);
  if (*length > payload.size()) return std::nullopt;
  return CacheEntry{std::string(payload.substr(0, *length)), std::string(payload.substr(*length))};
}

BinaryCache::BinaryCache(const std::filesystem::path& root)
    : folder_(root.empty() ? root : root / "binaries"), limit_(limit_from_environment()) {}

void BinaryCache::give_up(std::string_view cause) const {
  if (!warned_.exchange(true)) warn(fmt::format("Compiled kernels are not cached. {}", cause));
}

bool BinaryCache::usable() const {
  if (folder_.empty() || limit_ == 0) return false;
  try {
    make_private_folder(folder_);
    return true;
  } catch (const Error& error) {
    give_up(error.what());
    return false;
  }
}

bool BinaryCache::writable() const {
  if (!usable()) return false;
  if (faccessat(AT_FDCWD, folder_.c_str(), W_OK, AT_EACCESS) == 0) return true;
  give_up(fmt::format("Cannot write to '{}': {}. Check its permissions, or set WAVECL_CACHE_DIR.", folder_.string(),
                      std::generic_category().message(errno)));
  return false;
}

std::optional<CacheEntry> BinaryCache::read(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return std::nullopt;
  try {
    return decode_entry(file.stem().string(), read_file(file, max_entry_bytes));
  } catch (const Error&) {
    return std::nullopt;  // Evicted by another process, or unreadable.
  }
}

std::optional<CacheEntry> BinaryCache::load(const std::string& key) const {
  const std::filesystem::path file = folder_ / (key + ".bin");
  auto entry = usable() ? read(file) : std::nullopt;
  std::error_code ignored;
  if (entry) std::filesystem::last_write_time(file, std::filesystem::file_time_type::clock::now(), ignored);
  return entry;
}

void BinaryCache::store(const std::string& key, const CacheEntry& entry) const {
  if (!usable()) return;
  try {
    replace_file(folder_ / (key + ".bin"), encode_entry(key, entry));
  } catch (const Error& error) {
    give_up(error.what());
  }
  const std::vector<File> present = files();

  std::size_t total = 0;
  for (const File& file : present) total += file.bytes;
  for (auto file = present.begin(); total > limit_; total -= file++->bytes) {
    std::error_code ignored;
    std::filesystem::remove(file->path, ignored);
  }
}

std::vector<BinaryCache::File> BinaryCache::files() const {
  std::vector<File> result;
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder_, error), end; !error && it != end; it.increment(error)) {
    if (it->path().extension() != ".bin" && it->path().extension() != ".tmp") continue;
    // Keys are digests. A file of another name is the user's, and must never be evicted.
    if (it->path().filename().native().find_first_not_of("0123456789abcdef") != 32) continue;
    std::error_code gone;
    const std::size_t bytes = it->file_size(gone);
    if (!gone) result.push_back({it->path(), bytes, it->last_write_time(gone)});
  }
  std::ranges::sort(result, {}, &File::used);
  return result;
}

}  // namespace wavecl::detail
