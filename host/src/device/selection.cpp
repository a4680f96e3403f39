#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "device/discovery.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

constexpr std::string_view install_hint =
    "For a GPU, install its vendor's OpenCL driver (NVIDIA: nvidia-opencl-icd; AMD: ROCm's rocm-opencl-runtime). "
    "To run on the CPU, install PoCL: apt-get install pocl-opencl-icd.";

/// Real GPUs first, discrete ones before the rest, and a simulator last. Two drivers may offer one card, and count its
/// compute units differently, so what WaveCL can do through each comes before that count.
auto preference(const FoundDevice& device) {
  const Profile& profile = device.profile;
  const bool hardware = profile.kind != DeviceKind::cpu && profile.emulated.empty();
  return std::tuple(hardware && profile.kind == DeviceKind::gpu, hardware,
                    hardware && (profile.vendor == "nvidia" || profile.vendor == "amd"),
                    !contains(profile.platform, "Oclgrind"), !device.quirks.ends_loops,
                    hardware && profile.forward_progress, hardware && profile.wave_backend != WaveBackend::local_memory,
                    profile.compute_units);
}

bool matches(const Device& device, const std::string& term) {
  const Profile& profile = device.profile;
  if (term.empty() || term == "all") return true;
  if (term == "cpu") return profile.kind == DeviceKind::cpu || !profile.emulated.empty();
  if (term == "gpu" || term == "accelerator") return to_string(profile.kind) == term;
  // A CPU's name holds its maker's too, and "amd" must not find an AMD processor.
  if (term == "nvidia" || term == "amd") return profile.vendor == term;
  if (term == "pocl") return contains(profile.platform, "Portable Computing Language");
  if (is_digit(term[0]) && contains(term, ":")) return device.index == term;
  return profile.vendor == term || profile.architecture == term || contains(lower(profile.name), term) ||
         contains(lower(profile.platform), term);
}

}  // namespace

std::vector<std::size_t> match_selector(std::span<const FoundDevice> found, std::string_view selector) {
  if (found.empty()) throw DeviceError(fmt::format("No OpenCL platform with a device was found. {}", install_hint));
  std::vector<std::size_t> ranked(found.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::erase_if(ranked, [&](std::size_t i) { return !found[i].old_version.empty(); });
  std::ranges::stable_sort(ranked, std::greater{}, [&](std::size_t i) { return preference(found[i]); });

  std::vector<std::size_t> chosen;
  for (std::string_view text : split(selector, ',')) {
    const std::string term = lower(trim(text));
    const std::size_t before = chosen.size();
    for (std::size_t i : ranked) {
      const bool wanted = term == "all" || chosen.size() == before;
      if (wanted && matches(found[i], term) && std::ranges::count(chosen, i) == 0) chosen.push_back(i);
    }
    if (chosen.size() > before) continue;
    std::string listing;
    for (const FoundDevice& device : found) {
      listing += fmt::format(
          "  {}  {} ({}, {}){}\n", device.index, device.profile.name, to_string(device.profile.kind),
          device.profile.platform,
          device.old_version.empty() ? "" : ", which has only " + device.old_version + "; WaveCL needs 1.2");
    }
    throw DeviceError(fmt::format("No {}OpenCL device matches '{}'. These exist:\n{}{}", before ? "further " : "",
                                  trim(text), listing, install_hint));
  }
  return chosen;
}

}  // namespace wavecl::detail
