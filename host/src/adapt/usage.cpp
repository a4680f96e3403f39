#include "adapt/usage.hpp"

#include <fmt/core.h>

#include <fstream>

#include <wavecl/error.hpp>

#include "support/files.hpp"

namespace wavecl::detail {

Use Usage::load(const std::string& key) const {
  Use use;
  if (folder_.empty()) return use;
  std::ifstream file(folder_ / (key + ".use"));
  file.imbue(std::locale::classic());
  return file >> use.total >> use.latest && use.latest >= 0 && use.total >= use.latest ? use : Use{};
}

void Usage::add(const std::string& key, double seconds) const {
  if (folder_.empty() || seconds < least_seconds) return;
  const double earlier = load(key).total;
  try {
    make_private_folder(folder_);
    replace_file(folder_ / (key + ".use"), fmt::format("{} {}\n", earlier + seconds, seconds));
  } catch (const Error&) {
    return;
  }
  // One new record in 256 pays for a look at the others.
  if (earlier == 0 && key.starts_with("00")) forget(std::chrono::days(30));
}

void Usage::forget(std::filesystem::file_time_type::duration age) const {
  namespace fs = std::filesystem;
  std::error_code error;
  for (fs::directory_iterator it(folder_, error), end; !error && it != end; it.increment(error)) {
    std::error_code gone;
    if (it->path().extension() == ".use" && it->last_write_time(gone) <= fs::file_time_type::clock::now() - age)
      fs::remove(it->path(), gone);
  }
}

}  // namespace wavecl::detail
