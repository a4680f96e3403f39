#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <wavecl/error.hpp>
#include <wavecl/occupancy.hpp>

#include "support/math.hpp"

namespace wavecl {
namespace {

/// One compute unit. Each has four partitions (SIMDs), with a register file apiece.
struct Architecture {
  std::string_view name;
  std::size_t wave_width;
  std::size_t max_waves;
  std::size_t max_groups;
  std::size_t registers_per_lane;  ///< In one partition.
  std::size_t register_unit;
  std::size_t max_registers;
  std::size_t local_kib;
  std::size_t local_unit;
  std::size_t local_reserved;  ///< Bytes that the driver adds to each group.
  std::size_t group_local_kib;
  bool lone_waves_count;  ///< On AMD the group limit is one of barriers, which a one-wave group does not need.
};

constexpr std::size_t partitions = 4;
constexpr std::size_t largest_group = 1024;

// NVIDIA's figures follow cuda_occupancy.h, and AMD's follow LLVM's AMDGPU back end. The tests compare with both.
constexpr std::array<Architecture, 13> architectures{{
    {"sm_70", 32, 64, 32, 512, 8, 255, 96, 256, 0, 48, true},
    {"sm_75", 32, 32, 16, 512, 8, 255, 64, 256, 0, 48, true},
    {"sm_80", 32, 64, 32, 512, 8, 255, 164, 128, 1024, 48, true},
    {"sm_86", 32, 48, 16, 512, 8, 255, 100, 128, 1024, 48, true},
    {"sm_89", 32, 48, 24, 512, 8, 255, 100, 128, 1024, 48, true},
    {"sm_90", 32, 64, 32, 512, 8, 255, 228, 128, 1024, 48, true},
    {"gfx906", 64, 40, 16, 256, 4, 256, 64, 512, 0, 64, false},
    {"gfx90a", 64, 32, 16, 512, 8, 512, 64, 512, 0, 64, false},
    {"gfx942", 64, 32, 16, 512, 8, 512, 64, 512, 0, 64, false},
    {"gfx950", 64, 32, 16, 512, 8, 512, 160, 1280, 0, 160, false},
    {"gfx1030", 32, 64, 32, 1024, 16, 256, 128, 512, 0, 64, false},
    {"gfx1100", 32, 64, 32, 1536, 24, 256, 128, 512, 0, 64, false},
    {"gfx1201", 32, 64, 32, 1536, 24, 256, 128, 512, 0, 64, false},
}};

const Architecture* find_architecture(std::string_view name) {
  const auto* found = std::ranges::find(architectures, name, &Architecture::name);
  return found == architectures.end() ? nullptr : found;
}

/// Starts from the wave shape of one group, with no limit applied.
Occupancy unlimited(std::size_t wave_width, const GroupResources& resources) {
  if (resources.group_size == 0) throw ArgumentError("Occupancy of a group of 0 work-items was asked. Pass 1 or more.");
  Occupancy result;
  result.wave_width = wave_width;
  result.groups = SIZE_MAX;
  result.active_lanes = static_cast<double>(resources.group_size) /
                        static_cast<double>(detail::round_up(resources.group_size, wave_width));
  return result;
}

void limit(Occupancy& result, std::size_t groups, std::string_view cause) {
  if (groups >= result.groups) return;
  result.groups = groups;
  result.limited_by = cause;
}

}  // namespace

std::vector<std::string> occupancy_targets() {
  std::vector<std::string> names;
  names.reserve(architectures.size());
  for (const Architecture& architecture : architectures) names.emplace_back(architecture.name);
  return names;
}

Occupancy occupancy(std::string_view target, const GroupResources& resources) {
  const Architecture* unit = find_architecture(target.substr(0, target.find(':')));
  if (!unit) {
    throw ArgumentError(fmt::format("The occupancy model has no target '{}'. Use one of {}.", target,
                                    fmt::join(occupancy_targets(), ", ")));
  }
  Occupancy result = unlimited(unit->wave_width, resources);
  const std::size_t waves = detail::divide_up(resources.group_size, unit->wave_width);
  if (resources.group_size > largest_group) limit(result, 0, "group_size");
  limit(result, unit->max_waves / waves, "waves");
  if (waves > 1 || unit->lone_waves_count) limit(result, unit->max_groups, "groups");
  if (const std::size_t registers = resources.registers.value_or(0); registers != 0) {
    const std::size_t per_partition = unit->registers_per_lane / detail::round_up(registers, unit->register_unit);
    limit(result, registers > unit->max_registers ? 0 : per_partition * partitions / waves, "registers");
  }
  if (resources.local_bytes > unit->group_local_kib << 10) {
    limit(result, 0, "local_memory");
  } else if (const std::size_t bytes = resources.local_bytes + unit->local_reserved; bytes != 0) {
    limit(result, (unit->local_kib << 10) / detail::round_up(bytes, unit->local_unit), "local_memory");
  }
  result.waves = result.groups * waves;
  result.max_waves = unit->max_waves;
  result.occupancy = static_cast<double>(result.waves) / static_cast<double>(result.max_waves);
  return result;
}

Occupancy occupancy(const Profile& profile, const GroupResources& resources) {
  // The model of RDNA is for its waves of 32.
  const Architecture* unit = find_architecture(profile.architecture);
  if (unit && profile.wave_width <= unit->wave_width) return occupancy(profile.architecture, resources);
  Occupancy result = unlimited(profile.wave_width, resources);
  result.modelled = false;
  // All that a device promises is room for one group of its largest size, with all of its local memory.
  limit(result, profile.max_group_size / resources.group_size, "group_size");
  if (resources.local_bytes != 0) limit(result, profile.local_bytes / resources.local_bytes, "local_memory");
  result.waves = result.groups * detail::divide_up(resources.group_size, profile.wave_width);
  return result;
}

}  // namespace wavecl
