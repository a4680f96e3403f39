#pragma once

#include <string>
#include <string_view>

#include <wavecl/device.hpp>

#include "support/settings.hpp"

namespace wavecl::detail {

/// A driver's raw answers about one device. Vendor queries that it does not offer are zero.
struct DeviceFacts {
  Profile reported;  ///< The fields that a standard query answers directly.
  std::string extensions;
  bool opencl_3 = false;
  bool keeps_denormals = true;      ///< In single precision.
  bool can_round_division = false;  ///< Of floats, and their square roots, if a build asks for it.
  cl_device_type type = CL_DEVICE_TYPE_CPU;
  cl_uint vendor_id = 0;
  std::size_t float_vector_width = 1;
  std::size_t nvidia_capability = 0;  ///< 90 for 9.0.
  std::size_t vendor_wave_width = 0;
  std::size_t amd_max_group_size = 0;
  std::vector<std::size_t> sub_group_sizes;
};

/// Where a driver departs from what the rest of WaveCL assumes. `quirks_of` gives each reason.
struct Quirks {
  bool waits_spin = false;
  bool kernel_limit_is_low = false;
  bool logs_registers = false;
  bool failures_spread = false;
  bool reruns_never_fail = false;
  bool launches_are_slow = false;
  bool writes_host_memory = false;
  bool views_nest = false;
  bool releases_wait = false;
  bool connections_are_dear = false;
  bool needs_a_parameter = false;
  bool builds_collide = false;
  bool binaries_compile_all = false;
  bool renames_builtins = false;
  bool shapes_collide = false;
  bool adds_barriers = false;
  bool shares_arguments = false;
  bool ends_loops = false;
  bool simulator = false;
  bool fuses_statements = true;
  bool approximates_division = true;
  bool rounds_division_on_request = false;
  bool vectors_round_apart = true;
  bool compiles_for_group = true;
  bool flushes_denormals = false;
  bool compiles_in_forks = false;
  bool adds_dots_in_pairs = false;
  std::vector<Setting> option_settings;
  std::size_t local_reserve = 0;
  std::string sub_group_language;  ///< The `-cl-std` under which sub-group functions exist.
  // Only emulation sets these. A real driver reports its limit for each kernel.
  std::size_t undeclared_group_limit = SIZE_MAX;  ///< For kernels without `reqd_work_group_size`.
  std::size_t kernel_group_limit = SIZE_MAX;      ///< For every kernel.
  /// The paths that WAVECL_AVOID names, and that the profile has no field for.
  struct Avoids {
    bool groups = false;
    bool variants = false;
    bool overlap = false;
    bool pinned = false;
    bool program_cache = false;
    bool reuse = false;
  } avoids{};
};

struct DeviceModel {
  Profile profile;
  Quirks quirks;
};

/// Interprets the facts. `emulate` is as WAVECL_EMULATE, and applies to CPU devices alone; `avoid` is as WAVECL_AVOID.
/// Throws `DeviceError` if either is malformed.
DeviceModel model_device(const DeviceFacts& facts, std::string_view emulate, std::string_view avoid);

/// What the driver adds to the options of a build that begins now, with a space in front; or nothing.
std::string options_from_environment(const Quirks& quirks);

/// "cdna" or "rdna" for an architecture of that family, and otherwise nothing.
std::string_view family_of_architecture(std::string_view architecture);

/// Throws `DeviceError` for `who`, which has a loop, on a device whose quirk is that it `ends_loops`.
[[noreturn]] void refuse_loop(std::string_view who, const Profile& profile);

}  // namespace wavecl::detail
