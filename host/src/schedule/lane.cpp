#include "schedule/lane.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "device/simulator.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {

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

Lane::Lane(const OpenDevice& open_device, std::size_t device_index, std::string lane_name, bool profiling)
    : device(device_index),
      name(std::move(lane_name)),
      queue_(QueueHandle::create("create a command queue", clCreateCommandQueue, open_device.context.get(),
                                 open_device.id, profiling ? CL_QUEUE_PROFILING_ENABLE : 0)) {}

std::uint64_t Lane::append(EventHandle event) {
  ++submitted_;
  if (event) {
    marks_.push_back({submitted_, std::move(event)});
    // Whoever waits for a mark needs the lane flushed.
    if (const cl_int status = clFlush(queue()); status != CL_SUCCESS) reached(submitted_, status);
  }
  return submitted_;
}

const Lane::Mark& Lane::mark_for(std::uint64_t sequence) {
  const auto mark = std::ranges::lower_bound(marks_, sequence, {}, &Mark::sequence);
  if (mark != marks_.end()) return *mark;
  EventHandle event;
  check(clEnqueueMarkerWithWaitList(queue(), 0, nullptr, event.out()), "mark a command queue");
  check(clFlush(queue()), "flush a command queue");
  return marks_.emplace_back(Mark{submitted_, std::move(event)});
}

bool Lane::can_single_out(std::uint64_t sequence) const {
  const auto mark = std::ranges::lower_bound(marks_, sequence, {}, &Mark::sequence);
  return mark != marks_.end() && mark->sequence < submitted_;
}

void Lane::poll(std::uint64_t sequence) {
  while (!marks_.empty() && completed_ < sequence) {
    const cl_int status = event_status(marks_.front().event.get());
    if (status > CL_COMPLETE) return;
    reached(marks_.front().sequence, status);
  }
}

void Lane::reached(std::uint64_t sequence, cl_int status) {
  if (sequence <= completed_) return;
  if (status < CL_COMPLETE) {
    try {
      throw_driver_error(status, "run a command");
    } catch (const DriverError&) {
      return fail(std::current_exception());
    }
  }
  completed_ = sequence;
  while (!marks_.empty() && marks_.front().sequence <= sequence) marks_.pop_front();
}

void Lane::fail(const std::exception_ptr& cause) {
  if (failure_) return;
  // The commands may still be using host memory that their callers free on hearing of the failure.
  clFinish(queue());
  failure_ = std::make_exception_ptr(
      CommandError(fmt::format("Device work on lane '{}' failed. {}", name, describe(cause)), cause));
  sound_ = completed_;
  completed_ = submitted_;
  marks_.clear();
}

}  // namespace wavecl::detail
