#include "device/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include <wavecl/error.hpp>

#include "device/avoidance.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace wavecl {
namespace detail {
namespace {

bool has_extension(const DeviceFacts& facts, std::string_view name) {
  return contains(" " + facts.extensions + " ", fmt::format(" {} ", name));
}

std::string vendor_of(const DeviceFacts& facts) {
  const std::string& platform = facts.reported.platform;
  if (contains(platform, "Oclgrind")) return "oclgrind";
  if (contains(platform, "Portable Computing Language")) return "pocl";
  switch (facts.vendor_id) {
    case 0x10DE: return "nvidia";
    case 0x1002: return "amd";
    case 0x8086: return "intel";
    default: return "other";
  }
}

/// The variables from which a driver takes options for every build.
std::vector<Setting> option_settings_of(const Profile& profile) {
  if (profile.vendor == "pocl") return {{"POCL_EXTRA_BUILD_FLAGS"}};
  if (profile.vendor == "oclgrind") return {{"OCLGRIND_BUILD_OPTIONS"}};
  if (profile.platform == "Clover")
    return {{"CLOVER_EXTRA_BUILD_OPTIONS"}, {"CLOVER_EXTRA_COMPILE_OPTIONS"}, {"CLOVER_EXTRA_LINK_OPTIONS"}};
  if (profile.vendor == "amd") {
    return {{"AMD_OCL_BUILD_OPTIONS"},
            {"AMD_OCL_BUILD_OPTIONS_APPEND"},
            {"AMD_OCL_LINK_OPTIONS"},
            {"AMD_OCL_LINK_OPTIONS_APPEND"}};
  }
  if (profile.vendor != "intel") return {};
  return {{"InjectApiBuildOptions"},
          {"InjectInternalBuildOptions"},
          {"IGC_ExtraOCLOptions"},
          {"IGC_ExtraOCLInternalOptions"}};
}

/// The quirk table. `own_driver` tells a vendor's driver from another one, such as Mesa, for the same card.
Quirks quirks_of(const Profile& profile, bool own_driver) {
  const std::string& vendor = profile.vendor;
  const int major_version = parse_number<int>(split(profile.driver, '.')[0]).value_or(0);
  // PoCL's other devices hand a kernel on to another compiler, such as NVIDIA's.
  const bool is_pocl_cpu = vendor == "pocl" && profile.kind == DeviceKind::cpu;
  Quirks quirks;
  quirks.option_settings = option_settings_of(profile);
  if (vendor == "nvidia" && own_driver) {
    quirks.waits_spin = true;            // clWaitForEvents and clFinish keep a core busy.
    quirks.kernel_limit_is_low = true;   // CL_KERNEL_WORK_GROUP_SIZE is 256 whatever the kernel can run.
    quirks.logs_registers = true;        // With -cl-nv-verbose, and only when its own cache misses.
    quirks.needs_a_parameter = true;     // With -cl-kernel-arg-info, a kernel that has none gives broken PTX.
    quirks.failures_spread = true;       // A fault fails every later command, so few need an event to be seen by.
    quirks.launches_are_slow = true;     // Each call takes 5 us of the host, so an `IssueThread` pays.
    quirks.writes_host_memory = true;    // With cl_nv_create_buffer, and a buffer may stay mapped meanwhile.
    quirks.views_nest = true;            // Overlapping sub-buffers must go newest first, so none can go early.
    quirks.releases_wait = true;         // The last release of any buffer waits until the whole device is idle.
    quirks.connections_are_dear = true;  // Opening and closing its 8 to the device is half of an empty program's time.
    quirks.local_reserve = 1;            // A launch that asks for exactly the reported local memory fails.
  }
  // All the objects of one kernel share the note of whether an argument is SVM or a buffer.
  quirks.shares_arguments = vendor == "amd" && own_driver;
  // Mesa's CPU device silently leaves every loop once a work-item has made 65,535 turns of loops in all.
  quirks.ends_loops = profile.name.starts_with("llvmpipe") && short_loops_setting.get() != "1";
  // Processes that build the same source at once remove each other's files from PoCL's own cache. A binary that is
  // taken meanwhile lacks them, and PoCL aborts whenever it is loaded.
  quirks.builds_collide = vendor == "pocl";
  // Asking for a program's binary makes it generate code for every kernel, which is most of the cost of a large one.
  quirks.binaries_compile_all = vendor == "pocl";
  // Its headers put `_cl_` before every name that a built-in function has, a kernel's or a parameter's too.
  quirks.renames_builtins = vendor == "pocl";
  // PoCL before 6 counts the users of a kernel's code apart for each width of grid, but gives them back to the newest.
  // So it aborts after a launch that starts beside a narrower one, or beside one that has no offset. Taking the
  // binary of a kernel that requires a group counts as such a launch.
  quirks.shapes_collide = vendor == "pocl" && major_version < 6;
  // Where those cannot generate a kernel's code they abort, and they notice no fault. So a launch's event tells only
  // its end.
  quirks.reruns_never_fail = is_pocl_cpu && major_version < 6;
  // Later versions put barriers of their own into loops that they find to be uniform. Under a condition, PoCL 7.1 then
  // runs some code twice, or for ever. It also mistakes jammed code that has barriers of its own.
  quirks.adds_barriers = is_pocl_cpu && major_version > 3;
  // Its compiler uses none of its threads, so it still works in a child of fork().
  quirks.compiles_in_forks = is_pocl_cpu;
  // Its `dot` is (x + y) + (z + w) of the products, in a library that is built to fuse nothing.
  quirks.adds_dots_in_pairs = is_pocl_cpu;
  // What follows is assumed of every driver that is not known to be free of it.
  // NVIDIA's compiler fuses a product with a sum of another expression, and its division is not correctly rounded.
  quirks.fuses_statements = quirks.approximates_division = !is_pocl_cpu;
  // A CPU's compiler may take a function such as `exp` from another library once it has vectorised a loop.
  // PoCL 7 does if it was built with libmvec or SLEEF, which it does not tell.
  quirks.vectors_round_apart = !own_driver && !(is_pocl_cpu && major_version < 7);
  // PoCL generates code at the first launch in each shape of group, and all launches wait for that.
  quirks.compiles_for_group = !own_driver;
  // A simulator finds an overrun, or a read of what nothing wrote, only in fresh buffers of the exact size.
  quirks.simulator = vendor == "oclgrind";
  return quirks;
}

void apply_card_limits(Profile& profile) {
  // Both vendors compute global ids in 32 bits; NVIDIA accepts a larger range and then skips work-items.
  profile.max_global_size = UINT32_MAX;
  if (profile.vendor == "nvidia") profile.max_groups[0] = INT32_MAX;
  if (profile.vendor == "amd") profile.local_alignment = 128;
}

bool offers_sub_groups(const DeviceFacts& facts, std::size_t width) {
  return has_extension(facts, "cl_khr_subgroup_shuffle") && has_extension(facts, "cl_khr_subgroup_ballot") &&
         std::ranges::count(facts.sub_group_sizes, width) != 0;
}

[[noreturn]] void refuse_emulation(std::string_view term) {
  throw DeviceError(fmt::format(
      "WAVECL_EMULATE: '{}' is not understood. Use nvidia, amd-cdna or amd-rdna, optionally followed by ,wave=N "
      "(a power of two up to 64) ,group=N ,kernel-group=N ,local=BYTES ,memory=BYTES ,progress=0 ,svm=0 "
      ",sub-groups=0 ,relay=1 or ,amdgcn=1.",
      term));
}

void emulate_card(DeviceModel& model, std::string_view card) {
  Profile& profile = model.profile;
  if (card != "nvidia" && card != "amd-cdna" && card != "amd-rdna") refuse_emulation(card);
  const bool nvidia = card == "nvidia";
  profile.kind = DeviceKind::gpu;
  profile.vendor = nvidia ? "nvidia" : "amd";
  profile.architecture = nvidia ? "sm_90" : card == "amd-cdna" ? "gfx90a" : "gfx1030";
  profile.wave_width = card == "amd-cdna" ? 64 : 32;
  profile.max_group_size = std::min<std::size_t>(profile.max_group_size, 1024);
  profile.max_group_shape = {1024, 1024, nvidia ? 64U : 1024U};
  profile.local_bytes = std::min<std::size_t>(profile.local_bytes, (nvidia ? 48 : 64) << 10);
  if (nvidia) profile.constant_bytes = std::min<std::size_t>(profile.constant_bytes, 64 << 10);
  profile.view_alignment = std::max<std::size_t>(profile.view_alignment, nvidia ? 512 : 256);
  profile.shares_host_memory = false;
  profile.forward_progress = true;
  apply_card_limits(profile);
  const Quirks card_quirks = quirks_of(profile, true);
  model.quirks.failures_spread = card_quirks.failures_spread;
  model.quirks.reruns_never_fail = card_quirks.reruns_never_fail;
  model.quirks.releases_wait = card_quirks.releases_wait;
  model.quirks.connections_are_dear = card_quirks.connections_are_dear;
  model.quirks.local_reserve = card_quirks.local_reserve;
  model.quirks.fuses_statements = card_quirks.fuses_statements;
  model.quirks.approximates_division = card_quirks.approximates_division;
  model.quirks.shares_arguments = card_quirks.shares_arguments;
  // AMD's compiler assumes this unless the kernel requires a size.
  if (!nvidia) model.quirks.undeclared_group_limit = 256;
}

void emulate_device(DeviceModel& model, const DeviceFacts& facts, std::string_view emulate) {
  Profile& profile = model.profile;
  const std::vector<std::string_view> terms = split(emulate, ',');
  emulate_card(model, lower(trim(terms[0])));
  bool sub_groups = true;
  bool amdgcn = false;
  for (std::size_t i = 1; i < terms.size(); ++i) {
    const auto parts = split(trim(terms[i]), '=');
    const auto value = parts.size() == 2 ? parse_number<std::size_t>(parts[1]) : std::nullopt;
    if (!value) refuse_emulation(terms[i]);
    const std::string_view key = parts[0];
    if (key == "wave" && std::has_single_bit(*value) && *value <= 64) {
      profile.wave_width = *value;
    } else if (key == "group" && *value > 0) {
      profile.max_group_size = std::min(profile.max_group_size, *value);
    } else if (key == "kernel-group" && *value > 0) {
      model.quirks.kernel_group_limit = *value;
    } else if (key == "local" && *value > 0) {
      profile.local_bytes = std::min(facts.reported.local_bytes, *value);
    } else if (key == "memory") {
      profile.global_bytes = std::min(profile.global_bytes, *value);
      profile.max_buffer_bytes = std::min(profile.max_buffer_bytes, *value);
    } else if (key == "progress" && *value == 0) {
      profile.forward_progress = false;
    } else if (key == "svm" && *value == 0) {
      profile.svm = false;
    } else if (key == "relay" && *value == 1) {
      model.quirks.launches_are_slow = model.quirks.failures_spread = true;
    } else if (key == "sub-groups" && *value == 0) {
      sub_groups = false;
    } else if (key == "amdgcn" && *value == 1) {
      amdgcn = true;
    } else {
      refuse_emulation(terms[i]);
    }
  }
  if (sub_groups && offers_sub_groups(facts, profile.wave_width)) profile.wave_backend = WaveBackend::sub_groups;
  if (amdgcn && profile.wave_backend == WaveBackend::sub_groups) profile.wave_backend = WaveBackend::amdgcn;
  profile.emulated = emulate;
}

void model_gpu(Profile& profile, const DeviceFacts& facts) {
  profile.wave_width = facts.vendor_wave_width != 0 ? facts.vendor_wave_width : 32;
  if (profile.vendor == "nvidia" && facts.nvidia_capability != 0) {
    profile.architecture = fmt::format("sm_{}", facts.nvidia_capability);
    profile.wave_backend = WaveBackend::ptx;
    profile.forward_progress = true;
    apply_card_limits(profile);
  } else if (profile.vendor == "amd" && facts.vendor_wave_width != 0 && profile.name.starts_with("gfx")) {
    profile.architecture = split(profile.name, ':')[0];
    profile.wave_backend = WaveBackend::amdgcn;
    // The promise is known for gfx9 and later: gfx900 to gfx94x, and every four-digit target.
    profile.forward_progress = profile.architecture.starts_with("gfx9") || profile.architecture.size() >= 7;
    profile.max_group_size = std::max(profile.max_group_size, facts.amd_max_group_size);
    apply_card_limits(profile);
  } else if (offers_sub_groups(facts, profile.wave_width)) {
    profile.wave_backend = WaveBackend::sub_groups;
  }
}

}  // namespace

DeviceModel model_device(const DeviceFacts& facts, std::string_view emulate, std::string_view avoid) {
  DeviceModel model{facts.reported, {}};
  Profile& profile = model.profile;
  profile.vendor = vendor_of(facts);
  // Oclgrind claims to be every kind at once, so CPU is asked first.
  profile.kind = (facts.type & CL_DEVICE_TYPE_CPU)   ? DeviceKind::cpu
                 : (facts.type & CL_DEVICE_TYPE_GPU) ? DeviceKind::gpu
                                                     : DeviceKind::accelerator;
  model.quirks = quirks_of(profile, facts.vendor_wave_width != 0 && profile.vendor != "pocl");
  // What the compiler works out by itself keeps denormals, where such a device would have flushed them.
  model.quirks.flushes_denormals = !facts.keeps_denormals;
  model.quirks.rounds_division_on_request = facts.can_round_division;
  if (profile.kind == DeviceKind::cpu) {
    profile.architecture = "cpu";
    profile.wave_width = std::bit_floor(std::clamp<std::size_t>(facts.float_vector_width, 1, 64));
    // Other CPU drivers may keep a copy of the host memory that a buffer is made over.
    profile.shares_host_memory = profile.vendor == "pocl";
    // Each group runs to its end on a thread of the operating system.
    profile.forward_progress = profile.vendor == "pocl";
    if (!trim(emulate).empty()) emulate_device(model, facts, emulate);
  } else {
    model_gpu(profile, facts);
  }
  // Look-back keeps a flag and its value in one atomic word.
  profile.forward_progress = profile.forward_progress && has_extension(facts, "cl_khr_int64_base_atomics");
  profile.local_bytes -= std::min(profile.local_bytes, model.quirks.local_reserve);
  for (std::size_t& size : profile.max_group_shape) size = std::min(size, profile.max_group_size);
  avoid_paths(model, avoid);
  if (profile.wave_backend != WaveBackend::local_memory && offers_sub_groups(facts, profile.wave_width))
    model.quirks.sub_group_language = facts.opencl_3 ? "CL3.0" : "CL2.0";
  return model;
}

std::string options_from_environment(const Quirks& quirks) {
  std::string options;
  for (const Setting& setting : quirks.option_settings) {
    if (const std::string value = setting.get(); !trim(value).empty()) options += " " + value;
  }
  return options;
}

std::string_view family_of_architecture(std::string_view architecture) {
  if (architecture.starts_with("gfx1") && architecture.size() == 7) return "rdna";
  const auto is_prefix = [&](std::string_view start) { return architecture.starts_with(start); };
  return std::ranges::any_of(std::array{"gfx908", "gfx90a", "gfx94", "gfx95"}, is_prefix) ? "cdna" : "";
}

void refuse_loop(std::string_view who, const Profile& profile) {
  throw DeviceError(
      fmt::format("{}: it may loop, and the driver of {} silently ends a work-item's loops after 65,535 turns in all. "
                  "Use PoCL instead (apt-get install pocl-opencl-icd), or set {}=1 if no work-item makes that many.",
                  who, profile.name, short_loops_setting.name));
}

}  // namespace detail

std::string_view to_string(DeviceKind kind) {
  return std::array{"cpu", "gpu", "accelerator"}.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(WaveBackend backend) {
  return std::array{"local_memory", "sub_groups", "amdgcn", "ptx"}.at(static_cast<std::size_t>(backend));
}

}  // namespace wavecl
