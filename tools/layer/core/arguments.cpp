// The arguments that kernels hold, and the memory that those name.

#include "layer/core/objects.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {
namespace {

std::atomic<bool> has_hidden_arguments{false};
std::atomic<std::uint64_t> memory_serial{0};

class SeenMemory {
 public:
  SeenMemory(const Memory& place, bool is_allocated) : memory(place), allocated_(is_allocated ? place.bytes : 0) {
    *allocated_bytes() += allocated_;
  }
  SeenMemory(const SeenMemory&) = delete;
  SeenMemory& operator=(const SeenMemory&) = delete;
  ~SeenMemory() { *allocated_bytes() -= allocated_; }

  const Memory memory;

 private:
  const std::size_t allocated_;
};

void see_memory(cl_mem handle, cl_mem_flags flags, std::size_t bytes, void* host, bool is_image) {
  const bool is_lent = (flags & CL_MEM_USE_HOST_PTR) != 0;
  const std::uint64_t serial = ++memory_serial;
  const Memory memory{serial, is_lent ? 0 : serial, is_lent ? reinterpret_cast<std::uintptr_t>(host) : 0, bytes,
                      is_image};
  known<SeenMemory>().add(handle, std::make_shared<SeenMemory>(memory, true));
}

/// Memory that lies in other memory. Without a size, it may be anywhere in that.
void see_part(cl_mem handle, cl_mem parent, std::optional<cl_buffer_region> region, bool is_image) {
  const SeenMemory* whole = known<SeenMemory>().find(parent);
  if (!whole) return;
  const auto [origin, bytes] = region.value_or(cl_buffer_region{0, whole->memory.bytes});
  const Memory memory{++memory_serial, whole->memory.owner, whole->memory.begin + origin, bytes, is_image};
  known<SeenMemory>().add(handle, std::make_shared<SeenMemory>(memory, false));
}

void see_image(cl_mem image, cl_mem_flags flags, void* host, cl_mem parent = nullptr) {
  if (parent) return see_part(image, parent, std::nullopt, true);
  see_memory(image, flags, tooling::query<std::size_t>(clGetMemObjectInfo, image, CL_MEM_SIZE), host, true);
}

/// Properties may import memory, which could be anyone's.
bool are_none(const cl_mem_properties* properties) { return !properties || *properties == 0; }

void follow_memory() {
  after_creation<WAVECL_CALL(clCreateBuffer)>([](cl_mem buffer, cl_context, cl_mem_flags flags, std::size_t bytes,
                                                 void* host,
                                                 cl_int*) { see_memory(buffer, flags, bytes, host, false); });
  after_creation<WAVECL_CALL(clCreateBufferWithProperties)>([](cl_mem buffer, cl_context, const cl_mem_properties* more,
                                                               cl_mem_flags flags, std::size_t bytes, void* host,
                                                               cl_int*) {
    if (are_none(more)) see_memory(buffer, flags, bytes, host, false);
  });
  after_creation<WAVECL_CALL(clCreateSubBuffer)>(
      [](cl_mem buffer, cl_mem parent, cl_mem_flags, cl_buffer_create_type type, const void* info, cl_int*) {
        if (type == CL_BUFFER_CREATE_TYPE_REGION)
          see_part(buffer, parent, *static_cast<const cl_buffer_region*>(info), false);
      });
  after_creation<WAVECL_CALL(clCreateImage)>([](cl_mem image, cl_context, cl_mem_flags flags, auto,
                                                const cl_image_desc* shape, void* host,
                                                cl_int*) { see_image(image, flags, host, shape->buffer); });
  after_creation<WAVECL_CALL(clCreateImageWithProperties)>([](cl_mem image, cl_context, const cl_mem_properties* more,
                                                              cl_mem_flags flags, auto, const cl_image_desc* shape,
                                                              void* host, cl_int*) {
    if (are_none(more)) see_image(image, flags, host, shape->buffer);
  });
  const auto see_old_image = [](cl_mem image, cl_context, cl_mem_flags flags, auto... rest) {
    see_image(image, flags, std::get<void*>(std::tuple(rest...)));
  };
  after_creation<WAVECL_CALL(clCreateImage2D)>(see_old_image);
  after_creation<WAVECL_CALL(clCreateImage3D)>(see_old_image);
  Registry<SeenMemory>::follow<WAVECL_CALL(clRetainMemObject), WAVECL_CALL(clReleaseMemObject)>();
}

void see_argument(RawArgument& argument, std::size_t size, const void* value) {
  argument.is_null = !value;
  argument.size = size;
  if (argument.bytes.size() != (value ? size : 0)) argument.bytes.resize(value ? size : 0);
  // Copies of these two sizes become single instructions.
  char* bytes = argument.bytes.data();
  if (value)
    size == 8   ? std::memcpy(bytes, value, 8)
    : size == 4 ? std::memcpy(bytes, value, 4)
                : std::memcpy(bytes, value, size);
  argument.is_set = true;
}

}  // namespace

void hook_arguments() {
  follow_memory();
  hook<WAVECL_CALL(clSetKernelArg)>(
      [](auto next, cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
        const cl_int status = next(kernel, index, size, value);
        SeenKernel* seen = known<SeenKernel>().find(kernel);
        if (!seen || index >= seen->arguments.size()) return status;
        // Drivers differ on what a failed call leaves.
        seen->arguments[index].is_set = false;
        if (status == CL_SUCCESS) attempt([&] { see_argument(seen->arguments[index], size, value); });
        return status;
      });
  const auto see_svm = [](auto next, cl_kernel kernel, auto... rest) {
    if (SeenKernel* seen = known<SeenKernel>().find(kernel)) seen->uses_svm = true;
    return next(kernel, rest...);
  };
  hook<WAVECL_CALL(clSetKernelArgSVMPointer)>(see_svm);
  hook<WAVECL_CALL(clSetKernelExecInfo)>(see_svm);
  hook<WAVECL_CALL(clGetExtensionFunctionAddressForPlatform)>([](auto next, cl_platform_id platform, const char* name) {
    void* function = next(platform, name);
    if (name) note_lookup(name, function);
    return function;
  });
}

void note_lookup(std::string_view name, const void* function) {
  if (function && name.starts_with("clSetKernel")) has_hidden_arguments = true;
  // Those that acquire and release take only the objects of other interfaces.
  const bool enqueues =
      name.starts_with("clEnqueue") && !name.starts_with("clEnqueueAcquire") && !name.starts_with("clEnqueueRelease");
  if (function && on_hidden_commands && (enqueues || name.starts_with("clCommand"))) on_hidden_commands();
}

std::span<const RawArgument> SeenKernel::resolved_arguments() {
  if (uses_svm) throw Error("it uses shared virtual memory");
  if (has_hidden_arguments.load(std::memory_order_relaxed))
    throw Error("the program sets arguments through an extension");
  for (RawArgument& argument : arguments) {
    const bool may_be_handle = argument.is_set && argument.bytes.size() == sizeof(cl_mem);
    const SeenMemory* seen =
        may_be_handle ? known<SeenMemory>().find(std::bit_cast<const void*>(argument.word())) : nullptr;
    argument.memory = seen ? seen->memory : Memory{};
  }
  return arguments;
}

const std::shared_ptr<std::atomic<std::size_t>>& allocated_bytes() {
  static const auto* const count = new auto(std::make_shared<std::atomic<std::size_t>>(0));
  return *count;
}

}  // namespace wavecl::layer
