#include "device/avoidance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <wavecl/error.hpp>

#include "support/text.hpp"

namespace wavecl::detail {

void avoid_paths(DeviceModel& model, std::string_view avoid) {
  constexpr std::array paths{"waves",  "look-back", "groups",        "variants", "overlap",
                             "pinned", "svm",       "program-cache", "all"};
  std::vector<std::string> terms;
  for (const std::string_view text : split(avoid, ',')) {
    const std::string& term = terms.emplace_back(lower(trim(text)));
    if (term.empty() || std::ranges::count(paths, term) != 0) continue;
    throw DeviceError(fmt::format("WAVECL_AVOID: '{}' is not understood. Use some of {}, with commas between them.",
                                  trim(text), fmt::join(paths, ", ")));
  }
  const auto avoids = [&](std::string_view path) {
    return std::ranges::count(terms, path) + std::ranges::count(terms, "all") != 0;
  };
  if (avoids("waves")) model.profile.wave_backend = WaveBackend::local_memory;
  if (avoids("look-back")) model.profile.forward_progress = false;
  if (avoids("svm")) model.profile.svm = false;
  if (avoids("overlap")) model.quirks.launches_are_slow = false;
  model.quirks.avoids = {avoids("groups"), avoids("variants"), avoids("overlap"), avoids("pinned"),
                         avoids("program-cache")};
}

}  // namespace wavecl::detail
