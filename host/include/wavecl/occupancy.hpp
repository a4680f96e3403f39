#pragma once

/// @file
/// The model of how many waves a kernel keeps resident on a GPU.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <wavecl/device.hpp>

namespace wavecl {

/// What one group of a kernel needs.
struct GroupResources {
  std::size_t group_size = 256;            ///< Its work-items.
  std::optional<std::size_t> registers{};  ///< Per work-item (VGPRs on AMD). If unknown, they limit nothing.
  std::size_t local_bytes = 0;             ///< Its local memory.
};

/// How much of a compute unit (an SM, a CU, or a WGP on RDNA) a kernel keeps resident.
struct Occupancy {
  bool modelled = true;        ///< False for an unknown architecture: only `groups` and `waves` are estimated.
  double occupancy = 0;        ///< `waves` over `max_waves`.
  std::size_t waves = 0;       ///< Zero if one group does not fit.
  std::size_t groups = 0;      ///< The groups that are resident at once.
  std::size_t max_waves = 0;   ///< The most waves that a unit can hold.
  std::size_t wave_width = 0;  ///< The lanes of a wave.
  double active_lanes = 1;     ///< Below 1 when the group is not a whole number of waves.
  std::string limited_by;      ///< "waves", "groups", "registers", "local_memory" or "group_size".
};

/// The architectures that the model knows.
WAVECL_API std::vector<std::string> occupancy_targets();

/// Needs no device. Throws `ArgumentError` for an unknown target or an empty group.
WAVECL_API Occupancy occupancy(std::string_view target, const GroupResources& resources);

/// As above for a device. An unknown architecture is estimated from the limits that the device reports.
WAVECL_API Occupancy occupancy(const Profile& profile, const GroupResources& resources);

}  // namespace wavecl
