#include "compiler/preprocess/includes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <wavecl/error.hpp>

#include "support/files.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

[[noreturn]] void refuse_source_size(const std::string& name) {
  throw BuildError(
      fmt::format("{}: the source with its includes passes the limit of {} bytes. Give headers include "
                  "guards, or split the program.",
                  name, grouped(max_source_bytes)));
}

}  // namespace

SourceFile& Includes::add(const std::string& name, const std::filesystem::path& folder, std::string_view bytes) {
  if (bytes.size() > max_source_bytes) refuse_source_size(name);
  const std::string& text = texts_.decoded[name] = decode_text(bytes);
  // A line costs far more than a byte to handle, so lines are charged too.
  const std::size_t cost = text.size() + 16 * static_cast<std::size_t>(std::ranges::count(text, '\n'));
  if (cost > max_source_bytes) refuse_source_size(name);
  if (contains(text, std::string_view("\0", 1)))
    throw BuildError(fmt::format("{} is not text: it holds a zero byte. Pass OpenCL C source.", name));
  texts_.names.push_back(name);
  return files_.emplace_back(SourceFile{
      static_cast<std::uint32_t>(texts_.names.size() - 1), folder, &texts_.joined.emplace_back(text), cost, {}});
}

std::string Includes::locate(std::string target, const SourceFile* includer) {
  std::ranges::replace(target, '\\', '/');
  const auto present = [&](const std::string& path) {
    const auto [entry, fresh] = by_path_.try_emplace(path);
    if (fresh) texts_.inputs[path] = digest_of((entry->second = reader_(path)).get());
    return entry->second != nullptr;
  };
  if (std::string path = includer ? includer->folder / target : ""; includer && present(path)) return path;
  for (const std::filesystem::path& folder : folders_) {
    if (std::string path = folder / target; present(path)) return path;
  }
  std::string own = "<" + target + ">";
  return present(own) ? own : "";
}

bool Includes::exists(std::string target, const SourceFile* includer) {
  return !locate(std::move(target), includer).empty();
}

SourceFile* Includes::find(std::string target, const SourceFile* includer) {
  const std::string path = locate(std::move(target), includer);
  if (path.empty()) return nullptr;
  const IncludedFile& found = *by_path_.at(path);
  SourceFile*& file = by_identity_[found.identity];
  if (file) return file;
  const std::filesystem::path place = path;
  return file = path == found.identity && path.starts_with('<')
                    ? &add(path, {}, found.bytes)
                    : &add(place.lexically_normal(), place.parent_path(), found.bytes);
}

void Includes::charge(const SourceFile& file) {
  charged_ += file.cost;
  if (charged_ > max_source_bytes) refuse_source_size(texts_.names[file.number]);
}

}  // namespace wavecl::detail
