#include "support/files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include <wavecl/error.hpp>

#include "support/settings.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

[[noreturn]] void throw_file_error(std::string_view verb, const std::filesystem::path& file, int code) {
  throw Error(fmt::format("Cannot {} '{}': {}. Check the path and its permissions.", verb, file.string(),
                          std::generic_category().message(code)));
}

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

std::string read_file(const std::filesystem::path& file, std::size_t limit) {
  const std::unique_ptr<std::FILE, FileCloser> stream(std::fopen(file.c_str(), "rbe"));
  if (!stream) throw_file_error("read", file, errno);
  std::error_code unknown;
  const std::size_t size = std::filesystem::file_size(file, unknown);
  std::string bytes;
  if (!unknown && size <= limit) bytes.reserve(size);
  std::array<char, 1 << 16> block;
  while (const std::size_t got = std::fread(block.data(), 1, block.size(), stream.get())) {
    if (bytes.size() + got > limit || (!unknown && size > limit)) {
      throw Error(fmt::format("'{}' is longer than the limit of {} bytes. Check that it is the right file.",
                              file.string(), grouped(limit)));
    }
    bytes.append(block.data(), got);
  }
  if (std::ferror(stream.get())) throw_file_error("read", file, errno);
  return bytes;
}

void replace_file(const std::filesystem::path& file, std::string_view bytes) {
  // A device, a pipe or a link must be written through, not replaced.
  std::error_code ignored;
  const auto status = std::filesystem::symlink_status(file, ignored);
  const bool in_place = std::filesystem::exists(status) && !std::filesystem::is_regular_file(status);
  const std::string target =
      in_place ? file.string() : fmt::format("{}.{}-{:x}.tmp", file.string(), getpid(), std::random_device{}());
  std::FILE* stream = std::fopen(target.c_str(), "wbe");
  if (!stream) throw_file_error("write", file, errno);
  const bool written = bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size();
  if (std::fclose(stream) == 0 && written && (in_place || std::rename(target.c_str(), file.c_str()) == 0)) return;
  const int code = errno;
  if (!in_place) std::remove(target.c_str());
  throw_file_error("write", file, code);
}

void make_private_folder(const std::filesystem::path& folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0) {
    std::error_code ignored;
    const std::filesystem::path parent = folder.parent_path();
    if (!parent.empty() && parent != folder && !std::filesystem::exists(parent, ignored)) make_private_folder(parent);
    if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || stat(folder.c_str(), &status) != 0) {
      throw_file_error("create", folder, errno);
    }
  }
  if (!S_ISDIR(status.st_mode)) throw_file_error("use", folder, ENOTDIR);
  if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Error(fmt::format("Other users can write to '{}'. Make it your own, with mode 700.", folder.string()));
  }
}

std::optional<std::string> builtin_file(std::string_view name) {
  for (const std::filesystem::path& folder : kernel_path_setting.paths()) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(folder / name, ignored)) return read_file(folder / name, max_source_bytes);
  }
  if (const auto text = compiled_in_file(name)) return std::string(*text);
  return std::nullopt;
}

}  // namespace wavecl::detail
