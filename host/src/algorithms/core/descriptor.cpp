#include "algorithms/core/descriptor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tune/tunings.hpp"

namespace wavecl::detail {

Knob group_knob(std::vector<std::int64_t> tried) { return {"GROUP", 256, 32, 1024, std::move(tried)}; }
Knob items_knob(std::int64_t usual, std::vector<std::int64_t> tried) {
  return {"ITEMS", usual, 1, 128, std::move(tried)};
}
Knob pack_knob(std::vector<std::int64_t> tried) { return {"PACK", 0, 0, 32, std::move(tried)}; }
Knob pause_knob() { return {"PAUSE", 0, 0, 10000}; }
Knob chunk_knob(std::int64_t usual) { return {"CHUNK", usual, 256, 1 << 20, {4096, 16384, 65536, 262144}}; }

std::string Descriptor::objection_to(const Configuration& parameters) const {
  for (const auto& [parameter, value] : parameters) {
    const auto knob = std::ranges::find(knobs, parameter, &Knob::name);
    if (knob == knobs.end()) return fmt::format("'{}' has no parameter {}.", name, parameter);
    if (value < knob->least || value > knob->most)
      return fmt::format("{} of '{}' goes from {} to {}.", parameter, name, knob->least, knob->most);
  }
  return {};
}

Length length_of(const Profile& profile, std::size_t elements) {
  if (profile.kind == DeviceKind::cpu) return Length::any;
  return elements <= profile.compute_units << 12   ? Length::tiny
         : elements <= profile.compute_units << 13 ? Length::brief
         : elements <= profile.compute_units << 18 ? Length::medium
                                                   : Length::great;
}

std::string Descriptor::name_for(Length length) const {
  constexpr std::array<std::string_view, 5> endings{"", "/tiny", "/short", "/medium", "/long"};
  return fmt::format("{}{}", name, endings.at(static_cast<std::size_t>(length)));
}

Configuration Descriptor::parameters(Tunings& tunings, const Profile& profile, Length length, std::size_t bytes) const {
  const std::array names{fmt::format("{}/{}", name_for(length), bytes), name_for(length),
                         fmt::format("{}/{}", name, bytes), std::string(name)};
  Configuration all;
  for (const Configuration& found : tunings.find_algorithm(profile, names)) {
    if (objection_to(found).empty()) all.insert(found.begin(), found.end());
  }
  for (const Knob& knob : knobs) all.emplace(knob.name, knob.usual);
  return all;
}

}  // namespace wavecl::detail
