// `wavecl profile`: every queue records times, without the program's seeing that, and each command is counted.

#include <unistd.h>

#include "layer/core/dependencies.hpp"
#include "layer/core/pinned.hpp"
#include "layer/core/traffic.hpp"
#include "layer/profile/phases.hpp"
#include "layer/profile/profile_rows.hpp"
#include "layer/profile/timeline.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {
namespace {

/// What this thread has launched since it last waited.
thread_local std::size_t launches_unwaited = 0;
thread_local Row* latest_launch = nullptr;

/// The list of properties that the program gave, if a queue records times without its asking.
struct AskedProperties {
  static constexpr Feature feature = Feature::profile;

  std::optional<std::vector<cl_queue_properties>> list;
};

/// If this is the main thread, has it read the last times when it ends the process, before the driver's static objects
/// are destroyed.
void watch_main_thread() {
  if (gettid() != getpid()) return;
  const auto read_last = [](void*) {
    if (!tooling::forked) read_times();
  };
  thread_local const std::unique_ptr<void, decltype(read_last)> watch(&hooked, read_last);
}

void note_wait() {
  if (std::exchange(launches_unwaited, 0) == 1)
    std::atomic_ref(latest_launch->waited).fetch_add(1, std::memory_order_relaxed);
  read_times();
}

/// Runs `enqueue(event)`, which gives a status or a mapped address, as a command of the row that `find_row` gives.
template <class FindRow, class Enqueue>
auto counted(cl_command_queue handle, std::size_t bytes, cl_event* event, const FindRow& find_row,
             const Enqueue& enqueue) {
  const auto queue = known<SeenQueue>().find(handle);
  Row* row = nullptr;
  if (queue) attempt([&] { row = find_row(queue->device); });
  const double weight = row ? count_command(*row, static_cast<double>(bytes)) : 0;
  tooling::EventHandle own;
  const auto result = enqueue(event || weight == 0 ? event : own.out());
  const bool has_run = std::is_pointer_v<decltype(result)> == (result != decltype(result){});
  if (row && !has_run) uncount_command(*row, static_cast<double>(bytes));
  if (weight != 0 && has_run)
    attempt([&] { await_time(event ? tooling::EventHandle::share(*event) : std::move(own), *queue, *row, weight); });
  return result;
}

template <class Enqueue>
cl_int counted_launch(cl_command_queue queue, cl_kernel kernel, const Geometry& range, cl_event* event,
                      const Enqueue& enqueue) {
  const auto find_row = [&](cl_device_id device) -> Row* {
    const auto seen = known<SeenKernel>().find(kernel);
    if (!seen || !range) return nullptr;
    latest_launch = &kernel_row(*seen, device, range);
    ++launches_unwaited;
    return latest_launch;
  };
  return counted(queue, 0, event, find_row, enqueue);
}

void count_launches() {
  hook<WAVECL_CALL(clEnqueueNDRangeKernel)>([](auto next, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                               const std::size_t* origin, const std::size_t* size,
                                               const std::size_t* group, cl_uint wait_count, const cl_event* waits,
                                               cl_event* event) {
    return counted_launch(queue, kernel, Geometry::of(dimensions, nullptr, size, group), event, [&](cl_event* wanted) {
      return next(queue, kernel, dimensions, origin, size, group, wait_count, waits, wanted);
    });
  });
  hook<WAVECL_CALL(clEnqueueTask)>([](auto next, cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                                      const cl_event* waits, cl_event* event) {
    return counted_launch(queue, kernel, Geometry::of_task(), event,
                          [&](cl_event* wanted) { return next(queue, kernel, wait_count, waits, wanted); });
  });
}

void count_transfers() {
  each_other_command([]<class Tag>(Tag) {
    hook<Tag::call>([](auto next, cl_command_queue queue, auto... rest) {
      std::tuple arguments(rest...);
      const Transfer transfer = transfer_of<Tag>(arguments);
      if (!transfer.name) return next(queue, rest...);
      cl_event*& event = std::get<cl_event*>(arguments);
      const auto result = counted(
          queue, transfer.bytes, event, [&](cl_device_id device) { return &transfer_row(transfer, device); },
          [&](cl_event* wanted) {
            event = wanted;
            return std::apply([&](auto... changed) { return next(queue, changed...); }, arguments);
          });
      if constexpr (std::is_pointer_v<decltype(result)>)
        attempt([&] { note_pinned(result, result ? transfer.bytes : 0); });
      if constexpr (Tag::template is<WAVECL_CALL(clEnqueueUnmapMemObject)>) note_pinned(std::get<1>(arguments), 0);
      if (transfer.blocks) note_wait();
      return result;
    });
  });
  const auto wait = [](auto next, auto... args) {
    const cl_int status = next(args...);
    note_wait();
    return status;
  };
  hook<WAVECL_CALL(clFinish)>(wait);
  hook<WAVECL_CALL(clWaitForEvents)>(wait);
}

void count_builds() {
  const auto build = [](auto next, cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                        auto... rest) {
    const double begin = seconds_now();
    const cl_int status = next(program, count, devices, options, rest...);
    const double end = seconds_now();
    if (status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE)
      attempt([&] { add_host_time(build_row(program, options), begin, end); });
    return status;
  };
  hook<WAVECL_CALL(clBuildProgram)>(build);
  hook<WAVECL_CALL(clCompileProgram)>(build);
  hook<WAVECL_CALL(clLinkProgram)>([](auto next, auto... args) {
    const double begin = seconds_now();
    cl_program program = next(args...);
    if (const double end = seconds_now(); program) attempt([&] { add_host_time(build_row(program, ""), begin, end); });
    return program;
  });
}

void note_asked(cl_command_queue handle, std::vector<cl_queue_properties> asked) {
  watch_main_thread();
  if (const auto queue = known<SeenQueue>().find(handle)) queue->state<AskedProperties>().list = std::move(asked);
}

void record_times_on_all_queues() {
  constexpr cl_command_queue_properties times = CL_QUEUE_PROFILING_ENABLE;
  hook<WAVECL_CALL(clCreateCommandQueue)>(
      [](auto next, cl_context context, cl_device_id device, cl_command_queue_properties flags, cl_int* status) {
        cl_command_queue queue = (flags & times) == 0 ? next(context, device, flags | times, status) : nullptr;
        if (!queue) return next(context, device, flags, status);
        note_asked(queue, {});
        return queue;
      });
  hook<WAVECL_CALL(clCreateCommandQueueWithProperties)>(
      [](auto next, cl_context context, cl_device_id device, const cl_queue_properties* given, cl_int* status) {
        cl_command_queue queue = nullptr;
        attempt([&] {
          std::vector<cl_queue_properties> asked;
          std::size_t flags = 0;
          for (; given && given[asked.size()] != 0;
               asked.insert(asked.end(), {given[asked.size()], given[asked.size() + 1]})) {
            if (given[asked.size()] == CL_QUEUE_PROPERTIES) flags = asked.size() + 1;
          }
          if (flags != 0 && (asked[flags] & (times | CL_QUEUE_ON_DEVICE)) != 0) return;
          std::vector<cl_queue_properties> list = asked;
          if (flags != 0) {
            list[flags] |= times;
          } else {
            list.insert(list.end(), {CL_QUEUE_PROPERTIES, times});
          }
          list.push_back(0);
          if (given) asked.push_back(0);
          queue = next(context, device, list.data(), status);
          note_asked(queue, std::move(asked));
        });
        return queue ? queue : next(context, device, given, status);
      });
}

void hide_profiling() {
  hook<WAVECL_CALL(clGetCommandQueueInfo)>([](auto next, cl_command_queue handle, cl_command_queue_info what,
                                              std::size_t room, void* value, std::size_t* size) {
    if (what == CL_QUEUE_REFERENCE_COUNT) read_times();
    const auto queue = known<SeenQueue>().find(handle);
    if (!queue || !queue->state<AskedProperties>().list) return next(handle, what, room, value, size);
    if (std::size_t own = 0; what == CL_QUEUE_PROPERTIES_ARRAY && next(handle, what, 0, nullptr, &own) == CL_SUCCESS)
      return answer(queue->state<AskedProperties>().list->data(),
                    queue->state<AskedProperties>().list->size() * sizeof(cl_queue_properties), room, value, size);
    const cl_int status = next(handle, what, room, value, size);
    if (what == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value)
      *static_cast<cl_command_queue_properties*>(value) &= ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
    return status;
  });
  hook<WAVECL_CALL(clGetEventProfilingInfo)>([](auto next, cl_event event, auto... rest) {
    cl_command_queue handle = nullptr;
    clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof handle, static_cast<void*>(&handle), nullptr);
    const auto queue = known<SeenQueue>().share(handle);
    return queue && queue->state<AskedProperties>().list ? CL_PROFILING_INFO_NOT_AVAILABLE : next(event, rest...);
  });
  hook<WAVECL_CALL(clGetEventInfo)>(
      [](auto next, cl_event event, cl_event_info what, std::size_t room, void* value, std::size_t* size) {
        const cl_int status = next(event, what, room, value, size);
        if (what == CL_EVENT_REFERENCE_COUNT && status == CL_SUCCESS && value && is_awaited(event))
          --*static_cast<cl_uint*>(value);
        return status;
      });
  hook<WAVECL_CALL(clGetContextInfo)>([](auto next, cl_context context, cl_context_info what, auto... rest) {
    if (what == CL_CONTEXT_REFERENCE_COUNT) read_times();
    return next(context, what, rest...);
  });
  // The events that are awaited keep their queue alive, and a driver may flush only at the last release.
  hook<WAVECL_CALL(clReleaseCommandQueue)>([](auto next, cl_command_queue queue) {
    if (!known<SeenQueue>().has_one_reference(queue)) return next(queue);
    clFlush(queue);
    if (!has_pending_callback()) read_times();
    return next(queue);
  });
}

}  // namespace

bool has_launched_since_wait() { return launches_unwaited != 0; }

void hook_profiling() {
  record_times_on_all_queues();
  hide_profiling();
  count_launches();
  count_transfers();
  count_builds();
  hook_allocation_profile();
  hook_phases();
  watch_main_thread();
}

}  // namespace wavecl::layer
