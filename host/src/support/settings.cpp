#include "support/settings.hpp"

#include <cstdlib>

#include "support/text.hpp"

namespace wavecl::detail {

std::string Setting::get() const {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::vector<std::filesystem::path> Setting::paths() const {
  const std::string value = get();
  std::vector<std::filesystem::path> result;
  for (std::string_view part : split(value, ':')) {
    if (!part.empty()) result.emplace_back(part);
  }
  return result;
}

std::filesystem::path default_cache_dir() {
  if (std::string dir = cache_dir_setting.get(); !dir.empty()) return dir;
  if (const std::filesystem::path xdg = Setting{"XDG_CACHE_HOME"}.get(); xdg.is_absolute()) return xdg / "wavecl";
  if (const std::filesystem::path home = Setting{"HOME"}.get(); !home.empty()) return home / ".cache" / "wavecl";
  return {};
}

}  // namespace wavecl::detail
