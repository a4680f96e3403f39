#include "layer/objects.hpp"

#include <algorithm>

#include "layer/stand_in.hpp"

namespace wavecl::layer {
namespace {

using tooling::query, tooling::query_list, tooling::query_text;

std::atomic<bool> has_hidden_arguments{false};
std::atomic<std::uint64_t> buffer_serial{0};

/// `see` gets each object that the call makes, and the call's arguments.
template <auto Call, class See>
void after_creation(See) {
  hook<Call>([](auto next, auto... args) {
    const auto object = next(args...);
    if (object) attempt([&] { See{}(object, args...); });
    return object;
  });
}

void follow_contexts() {
  const auto see = [](cl_context context, auto...) {
    known<SeenContext>().add(context, std::make_shared<SeenContext>());
  };
  after_creation<WAVECL_CALL(clCreateContext)>(see);
  after_creation<WAVECL_CALL(clCreateContextFromType)>(see);
  Registry<SeenContext>::follow<WAVECL_CALL(clRetainContext), WAVECL_CALL(clReleaseContext)>();
}

void follow_queues() {
  const auto see = [](cl_command_queue queue, cl_context context, cl_device_id device, auto...) {
    static std::atomic<std::size_t> count{0};
    const auto seen = std::make_shared<SeenQueue>();
    seen->device = device;
    seen->context = context;
    seen->properties = query<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
    seen->number = count++;
    known<SeenQueue>().add(queue, seen);
    watch_main_thread();
  };
  after_creation<WAVECL_CALL(clCreateCommandQueue)>(see);
  after_creation<WAVECL_CALL(clCreateCommandQueueWithProperties)>(see);
  Registry<SeenQueue>::follow<WAVECL_CALL(clRetainCommandQueue), WAVECL_CALL(clReleaseCommandQueue)>();
}

void see_buffer(cl_mem buffer, cl_mem_flags flags, std::size_t bytes, void* host) {
  const bool is_lent = (flags & CL_MEM_USE_HOST_PTR) != 0;
  known<SeenBuffer>().add(
      buffer, std::make_shared<SeenBuffer>(SeenBuffer{++buffer_serial, is_lent ? nullptr : std::make_shared<char>(),
                                                      is_lent ? reinterpret_cast<std::uintptr_t>(host) : 0, bytes}));
}

void follow_buffers() {
  after_creation<WAVECL_CALL(clCreateBuffer)>([](cl_mem buffer, cl_context, cl_mem_flags flags, std::size_t bytes,
                                                 void* host, cl_int*) { see_buffer(buffer, flags, bytes, host); });
  after_creation<WAVECL_CALL(clCreateBufferWithProperties)>([](cl_mem buffer, cl_context, const cl_mem_properties* more,
                                                               cl_mem_flags flags, std::size_t bytes, void* host,
                                                               cl_int*) {
    // Properties may import memory, which could be anyone's.
    if (!more || *more == 0) see_buffer(buffer, flags, bytes, host);
  });
  after_creation<WAVECL_CALL(clCreateSubBuffer)>([](cl_mem buffer, cl_mem parent, cl_mem_flags,
                                                    cl_buffer_create_type type, const void* info, cl_int*) {
    const auto whole = known<SeenBuffer>().find(parent);
    if (!whole || type != CL_BUFFER_CREATE_TYPE_REGION) return;
    const auto& [origin, bytes] = *static_cast<const cl_buffer_region*>(info);
    known<SeenBuffer>().add(
        buffer, std::make_shared<SeenBuffer>(SeenBuffer{++buffer_serial, whole->owner, whole->begin + origin, bytes}));
  });
  Registry<SeenBuffer>::follow<WAVECL_CALL(clRetainMemObject), WAVECL_CALL(clReleaseMemObject)>();
}

void set_build(SeenProgram& program, std::shared_ptr<SeenBuild> build) {
  const std::lock_guard lock(program.mutex);
  program.build.swap(build);
}

void follow_programs() {
  after_creation<WAVECL_CALL(clCreateProgramWithSource)>([](cl_program program, cl_context context, cl_uint count,
                                                            const char** texts, const std::size_t* lengths, cl_int*) {
    const auto seen = std::make_shared<SeenProgram>();
    seen->context = known<SeenContext>().find(context);
    if (!seen->context) seen->context = std::make_shared<SeenContext>();
    for (cl_uint i = 0; i < count; ++i)
      seen->text.append(texts[i], lengths && lengths[i] != 0 ? lengths[i] : std::strlen(texts[i]));
    // Many programs count the terminating zero in.
    seen->text.erase(seen->text.find_last_not_of('\0') + 1);
    known<SeenProgram>().add(program, seen);
  });
  Registry<SeenProgram>::follow<WAVECL_CALL(clRetainProgram), WAVECL_CALL(clReleaseProgram)>();
}

void follow_builds() {
  hook<WAVECL_CALL(clBuildProgram)>(
      [](auto next, cl_program program, cl_uint count, const cl_device_id* devices, const char* options, auto... rest) {
        const auto seen = known<SeenProgram>().find(program);
        if (!seen) return next(program, count, devices, options, rest...);
        const std::shared_ptr<SeenBuild> earlier = build_of(program);
        std::shared_ptr<SeenBuild> build;
        attempt([&] {
          const auto made = std::make_shared<SeenBuild>();
          made->context = seen->context;
          made->handle = query<cl_context>(clGetProgramInfo, program, CL_PROGRAM_CONTEXT);
          made->devices = devices ? std::vector(devices, devices + count)
                                  : query_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
          made->sources = gather_sources(seen->text, options ? options : "");
          build = made;
        });
        // Before the driver's call, whose callback may already make kernels.
        set_build(*seen, build);
        const cl_int status = next(program, count, devices, options, rest...);
        if (status != CL_SUCCESS) set_build(*seen, status == CL_INVALID_OPERATION ? earlier : nullptr);
        return status;
      });
}

void see_kernel(cl_kernel kernel, cl_program program) {
  const auto seen = std::make_shared<SeenKernel>();
  seen->name = query_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  seen->build = build_of(program);
  seen->stand_in = stand_in_for(program);
  seen->arguments.resize(query<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  known<SeenKernel>().add(kernel, seen);
}

void follow_kernels() {
  after_creation<WAVECL_CALL(clCreateKernel)>(
      [](cl_kernel kernel, cl_program program, auto...) { see_kernel(kernel, program); });
  hook<WAVECL_CALL(clCreateKernelsInProgram)>(
      [](auto next, cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
        cl_uint made = 0;
        if (!count && kernels) count = &made;
        const cl_int status = next(program, room, kernels, count);
        for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < *count; ++i)
          attempt([&] { see_kernel(kernels[i], program); });
        return status;
      });
  after_creation<WAVECL_CALL(clCloneKernel)>([](cl_kernel clone, cl_kernel kernel, cl_int*) {
    const auto source = known<SeenKernel>().find(kernel);
    if (!source) return;
    const auto seen = std::make_shared<SeenKernel>();
    seen->name = source->name;
    seen->build = source->build;
    seen->stand_in = source->stand_in;
    seen->arguments = source->arguments;
    seen->uses_svm = source->uses_svm;
    known<SeenKernel>().add(clone, seen);
  });
  Registry<SeenKernel>::follow<WAVECL_CALL(clRetainKernel), WAVECL_CALL(clReleaseKernel)>();
}

void see_argument(SeenKernel::Argument& argument, std::size_t size, const void* value) {
  argument.is_null = !value;
  argument.size = size;
  argument.bytes.assign(static_cast<const char*>(value ? value : ""), value ? size : 0);
  const void* handle = nullptr;
  if (value && size == sizeof handle) std::memcpy(&handle, value, size);
  argument.buffer = handle ? known<SeenBuffer>().find(handle) : nullptr;
  argument.is_set = true;
}

void follow_arguments() {
  hook<WAVECL_CALL(clSetKernelArg)>(
      [](auto next, cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
        const cl_int status = next(kernel, index, size, value);
        const auto seen = known<SeenKernel>().find(kernel);
        if (!seen || index >= seen->arguments.size()) return status;
        // Drivers differ on what a failed call leaves.
        seen->arguments[index].is_set = false;
        if (status == CL_SUCCESS) attempt([&] { see_argument(seen->arguments[index], size, value); });
        return status;
      });
  const auto see_svm = [](auto next, cl_kernel kernel, auto... rest) {
    if (const auto seen = known<SeenKernel>().find(kernel)) seen->uses_svm = true;
    return next(kernel, rest...);
  };
  hook<WAVECL_CALL(clSetKernelArgSVMPointer)>(see_svm);
  hook<WAVECL_CALL(clSetKernelExecInfo)>(see_svm);
  const auto see_lookup = [](auto next, auto... args) {
    const char* name = std::get<const char*>(std::tuple(args...));
    void* function = next(args...);
    if (function && name && std::string_view(name).starts_with("clSetKernel")) has_hidden_arguments = true;
    return function;
  };
  hook<WAVECL_CALL(clGetExtensionFunctionAddress)>(see_lookup);
  hook<WAVECL_CALL(clGetExtensionFunctionAddressForPlatform)>(see_lookup);
}

}  // namespace

void hook_objects() {
  follow_contexts();
  follow_queues();
  follow_programs();
  follow_kernels();
  if (mode_setting.get() == "profile") return;
  follow_builds();
  follow_buffers();
  follow_arguments();
}

std::shared_ptr<SeenBuild> build_of(cl_program program) {
  const auto seen = known<SeenProgram>().find(program);
  if (!seen) return nullptr;
  const std::lock_guard lock(seen->mutex);
  return seen->build;
}

bool arguments_are_hidden() { return has_hidden_arguments.load(std::memory_order_relaxed); }

const tooling::FoundDevice& seen_device(cl_device_id id) {
  struct Devices {
    std::mutex mutex;
    std::map<cl_device_id, tooling::FoundDevice> found;
  };
  Devices& devices = lasting<Devices>();
  std::unique_lock lock(devices.mutex);
  if (const auto entry = devices.found.find(id); entry != devices.found.end()) return entry->second;
  lock.unlock();
  tooling::FoundDevice device = tooling::describe_device(id, "", tooling::emulate_setting.get());
  lock.lock();
  return devices.found.try_emplace(id, std::move(device)).first->second;
}

std::optional<Range> range_of(cl_uint dimensions, const std::size_t* origin, const std::size_t* size,
                              const std::size_t* group) try {
  if (dimensions < 1 || dimensions > 3 || !size) return std::nullopt;
  const auto at = [&](const std::size_t* list, cl_uint d, std::size_t rest) { return d < dimensions ? list[d] : rest; };
  for (cl_uint d = 0; d < dimensions; ++d) {
    if (size[d] == 0 || (group && group[d] == 0)) return std::nullopt;
  }
  Range range = dimensions == 1   ? Range{size[0]}
                : dimensions == 2 ? Range{size[0], size[1]}
                                  : Range{size[0], size[1], size[2]};
  if (origin) range = range.offset(origin[0], at(origin, 1, 0), at(origin, 2, 0));
  return group ? range.local(group[0], at(group, 1, 1), at(group, 2, 1)) : range;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Range> task_range() {
  constexpr std::size_t one = 1;
  return range_of(1, nullptr, &one, &one);
}

}  // namespace wavecl::layer
