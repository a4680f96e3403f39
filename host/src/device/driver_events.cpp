#include "device/driver_events.hpp"

#include <chrono>
#include <thread>

#include "device/simulator.hpp"

namespace wavecl::detail {

cl_int DriverEvents::status() const {
  const cl_int status = event_status(last.get());
  for (std::size_t i = 0; status == CL_COMPLETE && i < earlier.size(); ++i) {
    if (const cl_int before = event_status(earlier[i].get()); before < CL_COMPLETE) return before;
  }
  return status;
}

std::optional<double> DriverEvents::seconds() const {
  cl_ulong start = 0;
  cl_ulong end = 0;
  const bool told =
      clGetEventProfilingInfo((earlier.empty() ? last : earlier[0]).get(), CL_PROFILING_COMMAND_START, sizeof start,
                              &start, nullptr) == CL_SUCCESS &&
      clGetEventProfilingInfo(last.get(), CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) == CL_SUCCESS;
  return told && end > start ? std::optional(static_cast<double>(end - start) * 1e-9) : std::nullopt;
}

std::shared_ptr<const DriverEvents> enqueue_timed(const Slot& slot, const std::function<void(const Slot&)>& enqueue) {
  const auto events = std::make_shared<DriverEvents>();
  if (!slot.timed_queue) {
    enqueue(slot);
    events->last = EventHandle::share(*slot.event);
    events->earlier = *slot.earlier;
    return events;
  }
  constexpr std::string_view action = "time a launch";
  EventHandle turn;
  try {
    if (!*slot.timed_queue) {
      *slot.timed_queue = QueueHandle::create(
          action, clCreateCommandQueue, query<cl_context>(clGetCommandQueueInfo, slot.queue, CL_QUEUE_CONTEXT),
          query<cl_device_id>(clGetCommandQueueInfo, slot.queue, CL_QUEUE_DEVICE), CL_QUEUE_PROFILING_ENABLE);
    }
    check(clEnqueueMarkerWithWaitList(slot.queue, 0, nullptr, turn.out()), action);
    check(clFlush(slot.queue), action);
  } catch (const DriverError&) {
    enqueue(slot);
    return nullptr;
  }
  cl_command_queue detour = slot.timed_queue->get();
  std::vector<cl_event> waits(slot.waits, slot.waits + slot.wait_count);
  waits.push_back(turn.get());
  enqueue({detour, static_cast<cl_uint>(waits.size()), waits.data(), events->last.out(), &events->earlier,
           slot.queue_number});
  cl_event ended = events->last.get();
  if (clFlush(detour) != CL_SUCCESS || clEnqueueBarrierWithWaitList(slot.queue, 1, &ended, slot.event) != CL_SUCCESS) {
    // The queue cannot be made to follow the work, so the work must be over before it takes more.
    clFinish(detour);
    if (slot.event) *slot.event = EventHandle(events->last).release();
  }
  if (slot.earlier) {
    *slot.earlier = events->earlier;
    slot.earlier->push_back(events->last);
  }
  return events;
}

cl_int event_status(cl_event event) {
  cl_int status = CL_COMPLETE;
  const cl_int error = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return error == CL_SUCCESS ? status : error;
}

cl_int await_event(cl_event event, const Quirks& quirks) {
  using namespace std::chrono_literals;
  const auto exclusive = lock_simulator(quirks);
  if (!quirks.waits_spin) {
    if (clWaitForEvents(1, &event) == CL_SUCCESS) return CL_COMPLETE;
  }
  // Short waits poll, for latency. After that each nap is a small share of the time so far, which bounds the delay.
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    if (const cl_int status = event_status(event); status <= CL_COMPLETE) return status;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > 2ms) std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 256, 1ms));
  }
}

}  // namespace wavecl::detail
