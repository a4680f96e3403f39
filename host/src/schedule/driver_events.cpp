#include "schedule/driver_events.hpp"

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
