#include "compiler/preprocess/source.hpp"

#include <algorithm>

#include <wavecl/error.hpp>

#include "support/embedded.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

std::shared_ptr<const IncludedFile> read_included(const std::string& path) {
  try {
    if (path.starts_with('<') && path.ends_with('>')) {
      auto bytes = builtin_file(path.substr(1, path.size() - 2));
      return bytes ? std::make_shared<const IncludedFile>(IncludedFile{std::move(*bytes), path}) : nullptr;
    }
    if (std::optional<std::string> bytes = embedded_source(path)) {
      return std::make_shared<const IncludedFile>(
          IncludedFile{std::move(*bytes), std::filesystem::path(path).lexically_normal()});
    }
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return nullptr;
    return std::make_shared<const IncludedFile>(
        IncludedFile{read_file(path, max_source_bytes), std::filesystem::canonical(path, ignored)});
  } catch (const Error& error) {
    throw BuildError(error.what());
  }
}

std::string digest_of(const IncludedFile* file) { return file ? digest(file->bytes) : ""; }

bool inputs_hold(const Inputs& inputs, const FileReader& reader) {
  return std::ranges::all_of(inputs,
                             [&](const auto& input) { return digest_of(reader(input.first).get()) == input.second; });
}

FileReader Snapshot::reader() {
  return [this](const std::string& path) {
    const std::lock_guard lock(mutex_);
    const auto known = files_.find(path);
    return known != files_.end() ? known->second : files_.emplace(path, read_included(path)).first->second;
  };
}

bool Snapshot::is_current() {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(files_, [](const auto& entry) {
    const auto now = read_included(entry.first);
    return now && entry.second ? now->bytes == entry.second->bytes : now == entry.second;
  });
}

}  // namespace wavecl::detail
