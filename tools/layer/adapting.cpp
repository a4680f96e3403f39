// `wavecl adapt`: which launches go to an `AdaptedKernel`, and how they share a queue with the program's other
// commands.

#include <fmt/core.h>

#include <future>
#include <thread>

#include "layer/adapted_kernel.hpp"
#include "layer/commands.hpp"
#include "layer/dependencies.hpp"
#include "layer/disguise.hpp"
#include "layer/ledger.hpp"
#include "layer/stand_in.hpp"

namespace wavecl::layer {
namespace {

using namespace std::chrono_literals;

/// An adapted launch may take several commands, between which no other thread's may come. It never waits for its turn.
class Turn {
 public:
  Turn(SeenQueue* queue, bool alone) : alone_(alone) {
    if (int none = 0; queue && alone && queue->users.compare_exchange_strong(none, -1)) queue_ = queue;
    if (!queue || alone) return;
    std::optional<std::chrono::steady_clock::time_point> start;
    for (int users = queue->users; users < 0 || !queue->users.compare_exchange_weak(users, users + 1);
         users = queue->users) {
      if (!start) start = std::chrono::steady_clock::now();
      // The launch may be waiting for a lock of the driver's that this thread holds.
      if (std::chrono::steady_clock::now() - *start > 10s) return;
      std::this_thread::yield();
    }
    queue_ = queue;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (queue_) alone_ ? void(queue_->users = 0) : void(--queue_->users);
  }
  explicit operator bool() const { return queue_ != nullptr; }

 private:
  SeenQueue* queue_ = nullptr;
  bool alone_;
};

struct Request {
  cl_command_queue queue;
  cl_kernel kernel;
  std::optional<Range> range;
  cl_uint wait_count;
  const cl_event* waits;
  cl_event* event;
};

void count_passing(SeenKernel& kernel, const SeenQueue& queue, const char* why) {
  if (kernel.passed_for != why) {
    kernel.row =
        &adapted_row(kernel.name, seen_device(queue.device).profile.name, "", fmt::format("passed through: {}", why));
    kernel.passed_for = why;
  }
  std::atomic_ref(kernel.row->calls).fetch_add(1, std::memory_order_relaxed);
}

const char* reason_to_pass(const SeenKernel& kernel, const SeenQueue& queue) {
  if (!kernel.build) return "its program was not built from source in one step";
  if (!kernel.build->sources.doubt.empty()) return "WaveCL cannot be sure of reading the source as the driver did";
  if (kernel.build->context->is_left_alone) return "the program asks for reference counts";
  if (kernel.build->handle != queue.context) return "its queue is of another context";
  if ((queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) return "its queue runs out of order";
  if (!is_unhindered()) return "a user event or a callback was pending";
  return nullptr;
}

/// Null until the program has been studied. The kernel keeps its study alive.
std::shared_ptr<AdaptedKernel> adapted_kernel(SeenKernel& kernel, cl_kernel handle, cl_device_id device) {
  if (auto adapted = kernel.device == device ? kernel.adapted.lock() : nullptr) return adapted;
  const std::shared_ptr<Study> study = study_of(kernel.build, device);
  if (study->note_launch(kernel.name)) {
    watch_main_thread();
    study->in_background(kernel.stand_in ? [] {} : binary_storer(study, handle));
  }
  if (!study->is_complete()) return nullptr;
  const std::lock_guard lock(study->mutex);
  std::unique_ptr<AdaptedKernel>& made = study->adapted[kernel.name];
  if (!made) made = std::make_unique<AdaptedKernel>(*study, kernel.name);
  std::shared_ptr<AdaptedKernel> adapted(study, made.get());
  kernel.device = device;
  kernel.adapted = adapted;
  return adapted;
}

/// A search learns only from launches that have ended. So while one is open, the host stays no more than a few dozen
/// launches ahead of the device. Returns what to wait for.
tooling::EventHandle pace(SeenQueue& queue, cl_command_queue handle, float load) {
  constexpr std::size_t least_ahead = 32;
  if (load == 0 || !queue.may_wait) return {};
  queue.load_since += load;
  if (++queue.launches_since < least_ahead || queue.load_since < 1) return {};
  queue.launches_since = 0;
  queue.load_since = 0;
  tooling::EventHandle next;
  if (clEnqueueMarkerWithWaitList(handle, 0, nullptr, next.out()) != CL_SUCCESS || clFlush(handle) != CL_SUCCESS)
    return {};
  return std::exchange(queue.milestone, std::move(next));
}

void await(const tooling::EventHandle& milestone, SeenQueue& queue) {
  const auto start = std::chrono::steady_clock::now();
  while (queue.may_wait && tooling::event_status(milestone.get()) > CL_COMPLETE) {
    // The queue may be waiting for something that the program has yet to do.
    if (std::chrono::steady_clock::now() - start > 5s) queue.may_wait = false;
    std::this_thread::sleep_for(100us);
  }
}

/// Nothing if the launch is to pass through.
std::optional<cl_int> launch_adapted(const Request& request, SeenQueue& queue, SeenKernel& kernel,
                                     tooling::EventHandle& milestone) {
  const std::unique_lock own_kernel(kernel.mutex, std::try_to_lock);
  if (!own_kernel || !request.range || (request.wait_count == 0) != (request.waits == nullptr)) return std::nullopt;
  const char* why = reason_to_pass(kernel, queue);
  const auto adapted = why ? nullptr : adapted_kernel(kernel, request.kernel, queue.device);
  if (!adapted) return count_passing(kernel, queue, why ? why : "WaveCL had not yet read its source"), std::nullopt;
  const std::unique_lock own_shapes(adapted->mutex, std::try_to_lock);
  if (!own_shapes) return count_passing(kernel, queue, "another thread was launching it"), std::nullopt;
  AdaptedKernel::Shape* shape = adapted->shape_for(*request.range, kernel);
  if (!shape) count_passing(kernel, queue, "it has run on more than 64 ranges");
  if (!shape || !shape->selector) return std::nullopt;
  const BoundArguments arguments(adapted->info(), kernel);
  adapted->prepare(*shape, request.kernel, arguments.passed());

  const Turn turn(&queue, true);
  if (!turn) return std::nullopt;
  std::vector<tooling::EventHandle> earlier;
  try {
    shape->selector->enqueue({request.queue, request.wait_count, request.waits, request.event,
                              request.event ? &earlier : nullptr, 0, &queue.detour},
                             arguments.passed());
  } catch (const DriverError&) {
    return std::nullopt;
  } catch (const std::exception& error) {
    // Some of it may have run, so it cannot be run again.
    note(error.what());
    return CL_OUT_OF_RESOURCES;
  }
  attempt([&] {
    if (!earlier.empty()) disguise(*request.event, std::move(earlier));
    milestone = pace(queue, request.queue, shape->selector->pace().load);
  });
  return CL_SUCCESS;
}

void hook_commands() {
  hook<WAVECL_CALL(clEnqueueNDRangeKernel)>([](auto next, cl_command_queue handle, cl_kernel kernel, cl_uint dimensions,
                                               const std::size_t* origin, const std::size_t* size,
                                               const std::size_t* group, cl_uint wait_count, const cl_event* waits,
                                               cl_event* event) {
    const auto queue = known<SeenQueue>().find(handle);
    const auto seen = known<SeenKernel>().find(kernel);
    std::optional<cl_int> status;
    tooling::EventHandle milestone;
    if (queue && seen) {
      attempt([&] {
        const Request request{handle, kernel, range_of(dimensions, origin, size, group), wait_count, waits, event};
        status = launch_adapted(request, *queue, *seen, milestone);
      });
    }
    if (milestone) await(milestone, *queue);
    if (status) return *status;
    const Turn turn(queue.get(), false);
    return next(handle, kernel, dimensions, origin, size, group, wait_count, waits, event);
  });
  each_other_command([]<class Tag>(Tag) {
    hook<Tag::call>([](auto next, cl_command_queue handle, auto... rest) {
      const auto queue = known<SeenQueue>().find(handle);
      const Turn turn(queue.get(), false);
      return next(handle, rest...);
    });
  });
  // A release flushes, which a driver may do only at the last.
  hook<WAVECL_CALL(clReleaseCommandQueue)>([](auto next, cl_command_queue handle) {
    if (known<SeenQueue>().find(handle)) clFlush(handle);
    return next(handle);
  });
}

/// WaveCL's programs, queues and events would show in the driver's counts of references.
void leave_alone(cl_context handle) {
  const auto context = known<SeenContext>().find(handle);
  if (!context || context->is_left_alone.exchange(true)) return;
  for (const auto& study : all_studies()) {
    const auto build = study->site->device().context.get() == handle ? study->build.lock() : nullptr;
    if (!build) continue;
    const std::lock_guard lock(build->mutex);
    build->studies.clear();
  }
  for (const auto& queue : known<SeenQueue>().all()) {
    const Turn turn(queue->context == handle ? queue.get() : nullptr, true);
    if (!turn) continue;
    queue->detour = {};
    queue->milestone = {};
  }
  std::unique_lock lock(context->mutex);
  const auto sites = std::exchange(context->sites, {});
  lock.unlock();
  const auto idle = std::make_shared<std::promise<void>>();
  if (!sites.empty() && tooling::run_in_background([idle] { idle->set_value(); })) idle->get_future().wait_for(60s);
}

void hook_counts() {
  hook<WAVECL_CALL(clGetContextInfo)>([](auto next, cl_context context, cl_context_info what, auto... rest) {
    if (what == CL_CONTEXT_REFERENCE_COUNT) attempt([&] { leave_alone(context); });
    return next(context, what, rest...);
  });
  hook<WAVECL_CALL(clGetCommandQueueInfo)>(
      [](auto next, cl_command_queue handle, cl_command_queue_info what, auto... rest) {
        if (const auto queue = what == CL_QUEUE_REFERENCE_COUNT ? known<SeenQueue>().find(handle) : nullptr)
          attempt([&] { leave_alone(queue->context); });
        return next(handle, what, rest...);
      });
}

void finish_adapting() {
  // What the background has been asked for is what makes the next run quick, so it gets a little time.
  const auto idle = std::make_shared<std::promise<void>>();
  if (tooling::run_in_background([idle] { idle->set_value(); })) idle->get_future().wait_for(2s);
  tooling::end_background();
  for (const auto& study : all_studies()) study->conclude();
}

}  // namespace

void hook_adapting() {
  hook_disguises();
  hook_commands();
  hook_counts();
  at_main_exit(finish_adapting);
}

}  // namespace wavecl::layer
