#include "device/avoidance.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <wavecl/error.hpp>

#include "support/text.hpp"

namespace wavecl::detail {

bool is_avoided(std::string_view path, std::string_view avoid) {
  constexpr std::array paths{"waves", "look-back",     "groups", "variants",    "overlap", "pinned",
                             "svm",   "program-cache", "reuse",  "quick-start", "all"};
  std::vector<std::string> terms;
  for (const std::string_view text : split(avoid, ',')) {
    const std::string& term = terms.emplace_back(lower(trim(text)));
    if (term.empty() || std::ranges::count(paths, term) != 0) continue;
    throw DeviceError(fmt::format("WAVECL_AVOID: '{}' is not understood. Use some of {}, with commas between them.",
                                  trim(text), fmt::join(paths, ", ")));
  }
  return std::ranges::count(terms, path) + std::ranges::count(terms, "all") != 0;
}

void avoid_paths(DeviceModel& model, std::string_view avoid) {
  const auto avoids = [&](std::string_view path) { return is_avoided(path, avoid); };
  if (avoids("quick-start")) model.quirks.connections_are_dear = false;
  if (avoids("waves")) model.profile.wave_backend = WaveBackend::local_memory;
  if (avoids("look-back")) model.profile.forward_progress = false;
  if (avoids("svm")) model.profile.svm = false;
  if (avoids("overlap")) model.quirks.launches_are_slow = false;
  model.quirks.avoids = {avoids("groups"), avoids("variants"),      avoids("overlap"),
                         avoids("pinned"), avoids("program-cache"), avoids("reuse")};
}

}  // namespace wavecl::detail
