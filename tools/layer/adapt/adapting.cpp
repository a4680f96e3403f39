// `wavecl adapt`: which launches go to a `FollowedKernel`, and when their times are read.

#include "layer/adapt/followed_kernel.hpp"
#include "layer/adapt/rows.hpp"
#include "layer/core/commands.hpp"
#include "layer/core/dependencies.hpp"

namespace wavecl::layer {
namespace {

struct BuildState {
  static constexpr Feature feature = Feature::adapt;

  std::mutex mutex;
  std::map<std::pair<cl_device_id, std::string>, std::shared_ptr<FollowedKernel>> kernels;
};

/// What was found at a kernel object's last launch.
struct KernelState {
  static constexpr Feature feature = Feature::adapt;

  std::atomic<FollowedKernel*> followed{nullptr};  ///< The kernel's build keeps it.
  std::mutex mutex;                                ///< For the next two.
  const char* passed_for = nullptr;
  Row* passed_row = nullptr;
};

FollowedKernel& followed_kernel(const SeenKernel& kernel, cl_device_id device) {
  auto& build = kernel.build->state<BuildState>();
  std::unique_lock lock(build.mutex);
  if (const auto found = build.kernels.find({device, kernel.name}); found != build.kernels.end()) return *found->second;
  // No lock is held while the driver is called, so two threads may each make one. The first stays.
  lock.unlock();
  const auto made = std::make_shared<FollowedKernel>(*kernel.build, kernel.name, device);
  auto& context = kernel.build->context->state<ContextState>();
  const std::scoped_lock both(build.mutex, context.mutex);
  if (context.kernels.size() == context.kernels.capacity())
    std::erase_if(context.kernels, [](const auto& each) { return each.expired(); });
  context.kernels.push_back(made);
  return *build.kernels.try_emplace({device, kernel.name}, made).first->second;
}

const char* reason_to_pass(const SeenKernel& kernel, const SeenQueue& queue) {
  if (kernel.build->context != queue.context) return "its queue is of another context";
  if (queue.context->state<ContextState>().is_left_alone) return "the program asks for reference counts";
  if (!queue.keeps_order()) return "its queue runs out of order";
  if (has_open_user_event()) return "a user event was open";
  if (is_in_callback()) return "a callback launched it";
  return nullptr;
}

/// Nothing if the launch is to pass through.
std::optional<FollowedKernel::Taken> follow_launch(const Launch& launch, SeenQueue& queue, SeenKernel& kernel) {
  auto& state = kernel.state<KernelState>();
  if (!launch.geometry || (launch.wait_count == 0) != (launch.waits == nullptr)) return std::nullopt;
  const char* why = reason_to_pass(kernel, queue);
  if (!why) {
    FollowedKernel* followed = state.followed.load(std::memory_order_acquire);
    if (!followed || followed->device() != queue.device)
      state.followed = followed = &followed_kernel(kernel, queue.device);
    if (const std::unique_lock own(followed->mutex, std::try_to_lock); own)
      return followed->wants(launch.geometry) ? followed->take(launch, kernel, queue) : std::nullopt;
    why = "another thread was launching it";
  }
  const std::lock_guard lock(state.mutex);
  if (state.passed_for != why)
    state.passed_row =
        &adapted_row({kernel.name, seen_device(queue.device).profile.name, "", std::string("passed through: ") + why});
  state.passed_for = why;
  std::atomic_ref(state.passed_row->calls).fetch_add(1, std::memory_order_relaxed);
  return std::nullopt;
}

void hook_launches() {
  hook<WAVECL_CALL(clEnqueueNDRangeKernel)>([](auto next, cl_command_queue handle, cl_kernel kernel, cl_uint dimensions,
                                               const std::size_t* origin, const std::size_t* size,
                                               const std::size_t* group, cl_uint wait_count, const cl_event* waits,
                                               cl_event* event) {
    SeenQueue* queue = known<SeenQueue>().find(handle);
    SeenKernel* seen = known<SeenKernel>().find(kernel);
    std::optional<FollowedKernel::Taken> taken;
    if (queue && seen) {
      attempt([&] {
        taken = follow_launch({handle, kernel, Geometry::of(dimensions, origin, size, group), wait_count, waits, event},
                              *queue, *seen);
      });
    }
    if (taken && taken->milestone) await_milestone(taken->milestone, queue->state<QueueState>());
    if (taken) return taken->status;
    const Turn turn(queue, false);
    return next(handle, kernel, dimensions, origin, size, group, wait_count, waits, event);
  });
}

/// What has been timed is read when the program has waited for the device anyway, so nothing is left to do at its end.
void hook_waits() {
  const auto then_settle = [](auto next, auto... args) {
    const auto result = next(args...);
    if (!is_in_callback()) attempt(settle_kernels);
    return result;
  };
  const auto each = [&]<auto... Calls>(CallTag<Calls>...) { (hook<Calls>(then_settle), ...); };
#define WAVECL_TAG(name) CallTag<WAVECL_CALL(name)>()
  each(WAVECL_TAG(clFinish), WAVECL_TAG(clWaitForEvents), WAVECL_TAG(clEnqueueReadBuffer),
       WAVECL_TAG(clEnqueueReadBufferRect), WAVECL_TAG(clEnqueueReadImage), WAVECL_TAG(clEnqueueMapBuffer),
       WAVECL_TAG(clEnqueueMapImage), WAVECL_TAG(clEnqueueSVMMap), WAVECL_TAG(clReleaseContext));
#undef WAVECL_TAG
  // A release flushes, which a driver may do only at the last.
  hook<WAVECL_CALL(clReleaseCommandQueue)>([](auto next, cl_command_queue handle) {
    if (known<SeenQueue>().has_one_reference(handle)) clFlush(handle);
    return next(handle);
  });
}

/// WaveCL's programs, queues and events would show in the driver's counts of references.
void leave_alone(cl_context handle) {
  const auto context = seen_context(handle);
  auto& state = context->state<ContextState>();
  if (state.is_left_alone.exchange(true)) return;
  std::unique_lock lock(state.mutex);
  const auto kernels = std::exchange(state.kernels, {});
  lock.unlock();
  for (const auto& each : kernels) {
    const auto kernel = each.lock();
    if (!kernel) continue;
    if (const std::unique_lock own(kernel->mutex, std::try_to_lock); own)
      kernel->abandon("the program asks for reference counts");
  }
  settle_kernels();
  leave_memory_alone(*context);
  for (const auto& queue : known<SeenQueue>().all()) {
    auto& own = queue->state<QueueState>();
    const Turn turn(queue->context == context ? queue.get() : nullptr, true);
    if (!turn) continue;
    own.detour = {};
    own.milestone = {};
  }
}

void hook_counts() {
  hook<WAVECL_CALL(clGetContextInfo)>([](auto next, cl_context context, cl_context_info what, auto... rest) {
    if (what == CL_CONTEXT_REFERENCE_COUNT) attempt([&] { leave_alone(context); });
    return next(context, what, rest...);
  });
  hook<WAVECL_CALL(clGetCommandQueueInfo)>(
      [](auto next, cl_command_queue handle, cl_command_queue_info what, auto... rest) {
        if (const SeenQueue* queue = what == CL_QUEUE_REFERENCE_COUNT ? known<SeenQueue>().find(handle) : nullptr)
          attempt([&] { leave_alone(queue->context->handle); });
        return next(handle, what, rest...);
      });
}

}  // namespace

void hook_adapting() {
  hook_launches();
  hook_waits();
  hook_counts();
}

}  // namespace wavecl::layer
