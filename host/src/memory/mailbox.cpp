#include "memory/mailbox.hpp"

#include <cstring>

#include "support/process.hpp"

namespace wavecl::detail {
namespace {

/// Of the extension cl_nv_create_buffer.
using CreateBuffer = cl_mem(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
constexpr cl_bitfield located_on_host = 1;

Block map_host_buffer(const OpenDevice& device, CreateBuffer* create) {
  constexpr std::string_view action = "allocate pinned memory";
  const auto queue = QueueHandle::create(action, clCreateCommandQueue, device.context.get(), device.id, 0);
  const auto memory = MemoryHandle::create(action, create, device.context.get(), CL_MEM_READ_WRITE, located_on_host,
                                           mailbox_bytes, nullptr);
  cl_int status = CL_SUCCESS;
  void* mapped = clEnqueueMapBuffer(queue.get(), memory.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, mailbox_bytes, 0,
                                    nullptr, nullptr, &status);
  check(status, action);
  Block block;
  block.host = {static_cast<std::byte*>(mapped), [queue, memory](std::byte* pointer) {
                  if (forked) return;
                  clEnqueueUnmapMemObject(queue.get(), memory.get(), pointer, 0, nullptr, nullptr);
                  clFinish(queue.get());
                }};
  // OpenCL does not promise that a mapping shows what the device writes, so that is tried.
  const cl_uint pattern = 0x9E3779B9;
  std::memset(mapped, 0, mailbox_bytes);
  check(clEnqueueFillBuffer(queue.get(), memory.get(), &pattern, sizeof pattern, 0, mailbox_bytes, 0, nullptr, nullptr),
        action);
  check(clFinish(queue.get()), action);
  if (std::memcmp(mapped, &pattern, sizeof pattern) != 0) return {};
  block.memory = DeviceMemory(memory);
  block.capacity = mailbox_bytes;
  block.is_mailbox = true;
  return block;
}

}  // namespace

Block allocate_mailbox(const OpenDevice& device) {
  auto* const platform = query<cl_platform_id>(clGetDeviceInfo, device.id, CL_DEVICE_PLATFORM);
  void* const create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV");
  try {
    return create ? map_host_buffer(device, reinterpret_cast<CreateBuffer*>(create)) : Block{};
  } catch (const DriverError&) {
    return {};
  }
}

}  // namespace wavecl::detail
