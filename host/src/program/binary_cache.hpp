#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavecl::detail {

struct CacheEntry {
  std::string description;  ///< JSON: the source's name, the device, the log and the signatures.
  std::string binary;
};

/// The bytes of an entry: a format line, a checksum of the key and the rest, the description's length, the
/// description and the binary.
std::string encode_entry(std::string_view key, const CacheEntry& entry);
/// Nothing if the bytes are damaged, of another format version, or for another key.
std::optional<CacheEntry> decode_entry(std::string_view key, std::string_view bytes);

/// Compiled programs on disk. It takes no lock and throws nothing: trouble costs a rebuild and one warning.
class BinaryCache {
 public:
  /// With an empty `root`, nothing is kept.
  explicit BinaryCache(const std::filesystem::path& root);

  /// Whether `store` has a chance.
  bool writable() const;
  std::optional<CacheEntry> load(const std::string& key) const;
  /// An entry, without marking it as used.
  static std::optional<CacheEntry> read(const std::filesystem::path& file);
  /// Then evicts the least recently used entries above the size limit.
  void store(const std::string& key, const CacheEntry& entry) const;

  struct File {
    std::filesystem::path path;
    std::size_t bytes;
    std::filesystem::file_time_type used;
  };
  /// Entries and abandoned temporary files, least recently used first.
  std::vector<File> files() const;

 private:
  bool usable() const;
  void give_up(std::string_view cause) const;

  std::filesystem::path folder_;
  std::size_t limit_;
  mutable std::atomic<bool> warned_{false};
};

}  // namespace wavecl::detail
