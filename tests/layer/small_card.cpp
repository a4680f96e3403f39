// Stands for NVIDIA's driver, in front of the one that WAVECL_TEST_DRIVER names. It says how many connections it would
// open. It has 30 MiB, and finds that they are gone as a buffer is created, or with WAVECL_TEST_LAZY as it is filled.
// The last write still counts as a reference to its buffer, as it does for a moment on PoCL.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <wavecl/opencl.hpp>
// After the line that chooses the version.
#include <CL/cl_icd.h>

#include <atomic>
#include <cstdio>

namespace {

constexpr std::size_t card_bytes = 30 << 20;
const bool is_lazy = std::getenv("WAVECL_TEST_LAZY") != nullptr;
cl_icd_dispatch real{};
std::atomic<std::size_t> allocated{0};
std::atomic<cl_mem> last_written{nullptr};

void* real_function(const char* name) {
  // The layer would otherwise enter behind this driver.
  static auto* const look_up = reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
  static void* const library = dlopen(std::getenv("WAVECL_TEST_DRIVER"), RTLD_NOW);
  return reinterpret_cast<void* (*)(const char*)>(look_up(library, "clGetExtensionFunctionAddress"))(name);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* host, cl_int* status) {
  if (!is_lazy && allocated + bytes > card_bytes) {
    if (status) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  allocated += bytes;
  return real.clCreateBuffer(context, flags, bytes, host, status);
}

cl_int release(cl_mem memory) {
  cl_uint references = 0;
  std::size_t bytes = 0;
  real.clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof references, &references, nullptr);
  real.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
  if (references == 1) allocated -= bytes;
  return real.clReleaseMemObject(memory);
}

cl_int describe(cl_mem memory, cl_mem_info what, std::size_t room, void* value, std::size_t* size) {
  const cl_int status = real.clGetMemObjectInfo(memory, what, room, value, size);
  if (what == CL_MEM_REFERENCE_COUNT && value && memory == last_written) ++*static_cast<cl_uint*>(value);
  return status;
}

cl_int list_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  const char* connections = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  [[maybe_unused]] static const int said = std::fprintf(stderr, "connections: %s\n", connections ? connections : "8");
  const cl_int status =
      reinterpret_cast<decltype(&list_platforms)>(real_function("clIcdGetPlatformIDsKHR"))(room, platforms, count);
  if (status != CL_SUCCESS || !platforms || real.clCreateBuffer) return status;
  cl_icd_dispatch* table = *reinterpret_cast<cl_icd_dispatch**>(platforms[0]);
  real = *table;
  const std::size_t before = reinterpret_cast<std::uintptr_t>(table) % static_cast<std::size_t>(getpagesize());
  mprotect(reinterpret_cast<char*>(table) - before, before + sizeof *table, PROT_READ | PROT_WRITE);
  table->clCreateBuffer = create_buffer;
  table->clReleaseMemObject = release;
  table->clGetMemObjectInfo = describe;
  table->clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem buffer, auto... rest) {
    last_written = buffer;
    return real.clEnqueueWriteBuffer(queue, buffer, rest...);
  };
  table->clEnqueueFillBuffer = [](auto... args) {
    return allocated > card_bytes ? CL_MEM_OBJECT_ALLOCATION_FAILURE : real.clEnqueueFillBuffer(args...);
  };
  return status;
}

}  // namespace

void* clGetExtensionFunctionAddress(const char* name) {
  return std::string_view(name) == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(list_platforms)
                                                            : real_function(name);
}
