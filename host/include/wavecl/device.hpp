#pragma once

/// @file
/// The devices, and how to choose among them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <wavecl/api.hpp>
#include <wavecl/opencl.hpp>

namespace wavecl {

/// Sizes in up to three dimensions, dimension 0 fastest.
using Size3 = std::array<std::size_t, 3>;

/// The kinds of device that OpenCL tells apart.
enum class DeviceKind { cpu, gpu, accelerator };

/// How <wavecl/wave.cl> exchanges values within a wave.
enum class WaveBackend { local_memory, sub_groups, amdgcn, ptx };

/// What WaveCL knows of a device. Under emulation, the kind, vendor, architecture and limits are the emulated card's.
struct Profile {
  std::string name;                   ///< The device's own.
  std::string platform;               ///< The name of its platform.
  std::string driver;                 ///< The driver's version.
  std::string vendor;                 ///< "nvidia", "amd", "intel", "pocl", "oclgrind" or "other".
  std::string architecture;           ///< Such as "sm_90" or "gfx90a"; "cpu" on a CPU; empty if unknown.
  std::string emulated;               ///< The emulation in force, or empty.
  DeviceKind kind = DeviceKind::cpu;  ///< It decides which strategy the algorithms take.
  WaveBackend wave_backend = WaveBackend::local_memory;  ///< How its waves exchange values.
  std::size_t wave_width = 1;                            ///< The lanes of a warp, a wavefront or a vector.
  std::size_t compute_units = 1;                         ///< A GPU's multiprocessors, or a CPU's cores.
  std::size_t max_group_size = 1;                        ///< The work-items of a group.
  Size3 max_group_shape{1, 1, 1};                        ///< The same in each dimension.
  std::size_t max_global_size = SIZE_MAX;                ///< Work-items in one dimension, offset included.
  Size3 max_groups{UINT32_MAX, UINT32_MAX, UINT32_MAX};  ///< Groups in each dimension.
  std::size_t local_bytes = 0;                           ///< What one group may use.
  std::size_t constant_bytes = 0;                        ///< What one `constant` argument may have.
  std::size_t global_bytes = 0;                          ///< All its memory.
  std::size_t max_buffer_bytes = 0;                      ///< What one buffer may have.
  std::size_t view_alignment = 1;   ///< A view becomes a `cl::Buffer` only at a multiple of this many bytes.
  bool doubles = false;             ///< Kernels may use `double`.
  bool images = false;              ///< Kernels may use images.
  bool svm = false;                 ///< `DevicePtr` memory is shared virtual memory, and takes any offset.
  bool shares_host_memory = false;  ///< Buffers need no transfers.
  bool forward_progress = false;    ///< A running group may wait for one that started earlier.
  std::size_t local_alignment = 1;  ///< Each `local` argument counts from a multiple of this many bytes.
};

/// One OpenCL device.
struct Device {
  std::string index;          ///< "platform:device", usable as a selector.
  Profile profile;            ///< What is known of it.
  cl_device_id id = nullptr;  ///< OpenCL's handle.

  /// The same device, for CLHPP.
  cl::Device native() const;
};

/// Every usable device of every platform, as WAVECL_EMULATE presents it. Empty if there is none.
WAVECL_API std::vector<Device> devices();

/// The devices that a selector names, as `Context` would choose them. Throws `DeviceError` if a term has no match.
/// A selector is a comma-separated list of "gpu", "cpu", a vendor, "platform:device", part of a name, or "all".
/// Empty means WAVECL_DEVICE, or else the best device.
WAVECL_API std::vector<Device> select_devices(std::string_view selector = {});

/// The kind's name, such as "gpu".
WAVECL_API std::string_view to_string(DeviceKind kind);
/// The back end's name, such as "ptx".
WAVECL_API std::string_view to_string(WaveBackend backend);

}  // namespace wavecl
