#include "device/discovery.hpp"

#include <CL/cl_ext.h>
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "device/wave_probe.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace wavecl {
namespace detail {
namespace {

constexpr cl_device_info amd_wavefront_width = 0x4043;
constexpr cl_device_info amd_max_group_size = 0x4031;
constexpr cl_device_info intel_sub_group_sizes = 0x4108;

template <class T>
T device_info(cl_device_id id, cl_device_info what) {
  return query<T>(clGetDeviceInfo, id, what);
}

/// For queries that older versions of a driver lack.
template <class T>
T optional_info(cl_device_id id, cl_device_info what) {
  T value{};
  return clGetDeviceInfo(id, what, sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

DeviceFacts ask_device(cl_device_id id) {
  const auto text = [id](cl_device_info what) { return std::string(trim(query_text(clGetDeviceInfo, id, what))); };
  auto* const platform = device_info<cl_platform_id>(id, CL_DEVICE_PLATFORM);
  DeviceFacts facts;
  Profile& profile = facts.reported;
  profile.name = text(CL_DEVICE_NAME);
  profile.platform = query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  profile.driver = text(CL_DRIVER_VERSION);
  profile.compute_units = std::max(device_info<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS), 1U);
  profile.max_group_size = device_info<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const auto shape = query_list<std::size_t>(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  std::copy_n(shape.begin(), std::min<std::size_t>(shape.size(), 3), profile.max_group_shape.begin());
  profile.local_bytes = device_info<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE);
  profile.constant_bytes = device_info<cl_ulong>(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  profile.global_bytes = device_info<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE);
  profile.max_buffer_bytes = device_info<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  profile.view_alignment = std::max(device_info<cl_uint>(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U);
  profile.images = device_info<cl_bool>(id, CL_DEVICE_IMAGE_SUPPORT) != 0;
  facts.extensions = text(CL_DEVICE_EXTENSIONS);
  profile.doubles = contains(facts.extensions, "cl_khr_fp64");
  const auto floats = device_info<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  facts.keeps_denormals = (floats & CL_FP_DENORM) != 0;
  facts.can_round_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  facts.type = device_info<cl_device_type>(id, CL_DEVICE_TYPE);
  facts.vendor_id = device_info<cl_uint>(id, CL_DEVICE_VENDOR_ID);
  facts.float_vector_width = device_info<cl_uint>(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);

  const std::string version = text(CL_DEVICE_VERSION);
  if (!version.starts_with("OpenCL 1.")) {
    profile.svm = optional_info<cl_device_svm_capabilities>(id, CL_DEVICE_SVM_CAPABILITIES) != 0;
  }
  facts.opencl_3 = version.starts_with("OpenCL 3.");
  if (contains(facts.extensions, "cl_nv_device_attribute_query")) {
    facts.nvidia_capability = 10 * device_info<cl_uint>(id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                              device_info<cl_uint>(id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    facts.vendor_wave_width = device_info<cl_uint>(id, CL_DEVICE_WARP_SIZE_NV);
  }
  if (contains(facts.extensions, "cl_amd_device_attribute_query")) {
    facts.vendor_wave_width = optional_info<cl_uint>(id, amd_wavefront_width);
    if (facts.vendor_wave_width == 32 && compiles_wave64(id)) facts.vendor_wave_width = 64;
    facts.amd_max_group_size = optional_info<std::size_t>(id, amd_max_group_size);
  }
  if (contains(facts.extensions, "cl_intel_required_subgroup_size")) {
    facts.sub_group_sizes = query_list<std::size_t>(clGetDeviceInfo, id, intel_sub_group_sizes);
  }
  return facts;
}

std::vector<cl_device_id> list_devices(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND) return {};
  check(status, "list a platform's devices");
  std::vector<cl_device_id> ids(count);
  if (count != 0) check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "list devices");
  return ids;
}

std::string effective_selector(std::string_view selector) {
  return selector.empty() ? device_setting.get() : std::string(selector);
}

}  // namespace

FoundDevice describe_device(cl_device_id id, std::string index, std::string_view emulate) {
  const DeviceFacts facts = ask_device(id);
  DeviceModel model = model_device(facts, emulate, avoid_setting.get());
  const std::string version = query_text(clGetDeviceInfo, id, CL_DEVICE_VERSION);
  const bool is_old = version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1");
  return {{std::move(index), std::move(model.profile), id},
          std::move(model.quirks),
          facts.extensions,
          is_old ? version : ""};
}

std::vector<FoundDevice> discover_devices(std::string_view emulate) {
  watch_for_fork();
  // Loaders and drivers initialise on their first call, and not all of them do so safely from two threads.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  cl_uint count = 0;
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status != CL_PLATFORM_NOT_FOUND_KHR) check(status, "list the OpenCL platforms");
  std::vector<cl_platform_id> platforms(status == CL_SUCCESS ? count : 0);
  if (!platforms.empty()) check(clGetPlatformIDs(count, platforms.data(), nullptr), "list the OpenCL platforms");

  std::vector<FoundDevice> found;
  for (std::size_t p = 0; p < platforms.size(); ++p) {
    try {
      const std::vector<cl_device_id> ids = list_devices(platforms[p]);
      for (std::size_t d = 0; d < ids.size(); ++d) {
        if (!device_info<cl_bool>(ids[d], CL_DEVICE_AVAILABLE)) continue;
        found.push_back(describe_device(ids[d], fmt::format("{}:{}", p, d), emulate));
      }
    } catch (const DriverError& error) {
      warn(fmt::format("OpenCL platform {} is skipped. {}", p, error.what()));
    }
  }
  return found;
}

DeviceList open_devices(std::string_view selector, std::string_view emulate) {
  const std::vector<FoundDevice> found = discover_devices(emulate);
  std::vector<OpenDevice> opened;
  for (std::size_t position : match_selector(found, effective_selector(selector))) {
    const FoundDevice& device = found[position];
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM,
        reinterpret_cast<cl_context_properties>(device_info<cl_platform_id>(device.id, CL_DEVICE_PLATFORM)), 0};
    opened.push_back({device, ContextHandle::create("open " + device.profile.name, clCreateContext, properties.data(),
                                                    1, &device.id, nullptr, nullptr)});
  }
  return std::make_shared<const std::vector<OpenDevice>>(std::move(opened));
}

DeviceList open_devices(cl_context existing, std::string_view emulate) {
  if (!existing) throw ArgumentError("The cl::Context to adopt is empty. Create it first.");
  const std::vector<FoundDevice> found = discover_devices(emulate);
  std::vector<OpenDevice> opened;
  for (cl_device_id id : query_list<cl_device_id>(clGetContextInfo, existing, CL_CONTEXT_DEVICES)) {
    const auto known = std::ranges::find(found, id, &FoundDevice::id);
    opened.push_back(
        {known != found.end() ? *known : describe_device(id, "", emulate), ContextHandle::share(existing)});
  }
  return std::make_shared<const std::vector<OpenDevice>>(std::move(opened));
}

}  // namespace detail

std::vector<Device> devices() {
  auto found = detail::discover_devices(detail::emulate_setting.get());
  std::erase_if(found, [](const detail::FoundDevice& device) { return !device.old_version.empty(); });
  return {found.begin(), found.end()};
}

std::vector<Device> select_devices(std::string_view selector) {
  const auto found = detail::discover_devices(detail::emulate_setting.get());
  std::vector<Device> selected;
  for (std::size_t i : detail::match_selector(found, detail::effective_selector(selector)))
    selected.push_back(found[i]);
  return selected;
}

}  // namespace wavecl
