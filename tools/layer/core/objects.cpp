#include "layer/core/objects.hpp"

#include <map>

#include "layer/core/ledger.hpp"
#include "tooling/text.hpp"

namespace wavecl::layer {
namespace {

using tooling::query;

void follow_queues() {
  const auto see = [](cl_command_queue queue, cl_context context, cl_device_id device, auto...) {
    static std::atomic<std::size_t> count{0};
    const auto seen = std::make_shared<SeenQueue>();
    seen->device = device;
    seen->context = seen_context(context);
    seen->properties = query<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
    seen->number = count++;
    known<SeenQueue>().add(queue, seen);
  };
  after_creation<WAVECL_CALL(clCreateCommandQueue)>(see);
  after_creation<WAVECL_CALL(clCreateCommandQueueWithProperties)>(see);
  Registry<SeenQueue>::follow<WAVECL_CALL(clRetainCommandQueue), WAVECL_CALL(clReleaseCommandQueue)>();
}

void see_kernel(cl_kernel kernel, cl_program program) {
  const auto seen = std::make_shared<SeenKernel>();
  seen->name = tooling::query_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  seen->program = known<SeenProgram>().share(program);
  seen->build = build_of(program);
  if (!seen->build) {
    seen->build = std::make_shared<SeenBuild>();
    seen->build->context = seen_context(query<cl_context>(clGetKernelInfo, kernel, CL_KERNEL_CONTEXT));
  }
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
    const SeenKernel* source = known<SeenKernel>().find(kernel);
    if (!source) return;
    const auto seen = std::make_shared<SeenKernel>();
    seen->name = source->name;
    seen->program = source->program;
    seen->build = source->build;
    seen->arguments = source->arguments;
    seen->uses_svm = source->uses_svm;
    known<SeenKernel>().add(clone, seen);
  });
  Registry<SeenKernel>::follow<WAVECL_CALL(clRetainKernel), WAVECL_CALL(clReleaseKernel)>();
}

}  // namespace

void hook_objects() {
  follow_queues();
  follow_kernels();
  hook<WAVECL_CALL(clGetExtensionFunctionAddressForPlatform)>([](auto next, cl_platform_id platform, const char* name) {
    void* function = next(platform, name);
    if (function && name && std::string_view(name) == "clCommandNDRangeKernelKHR")
      note("The program has asked for command buffers. Launches through those are not followed, and run as written.");
    return function;
  });
}

std::shared_ptr<SeenContext> seen_context(cl_context handle) {
  struct Contexts {
    std::mutex mutex;
    std::map<cl_context, std::weak_ptr<SeenContext>> of;
  };
  Contexts& contexts = lasting<Contexts>();
  const std::lock_guard lock(contexts.mutex);
  if (auto seen = contexts.of[handle].lock()) return seen;
  std::erase_if(contexts.of, [](const auto& entry) { return entry.second.expired(); });
  auto made = std::make_shared<SeenContext>();
  made->handle = handle;
  contexts.of[handle] = made;
  return made;
}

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

}  // namespace wavecl::layer
