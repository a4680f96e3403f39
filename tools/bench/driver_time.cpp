// The linker sends every clEnqueueNDRangeKernel of the benchmarks' program through this file.

#include "bench/driver_time.hpp"

#include <chrono>

#include <wavecl/opencl.hpp>

namespace {

/// Set while this thread's launches are timed.
thread_local std::chrono::steady_clock::duration* time_in_driver = nullptr;

}  // namespace

extern "C" {
decltype(clEnqueueNDRangeKernel) drivers_launch asm("__real_clEnqueueNDRangeKernel");
decltype(clEnqueueNDRangeKernel) timed_launch asm("__wrap_clEnqueueNDRangeKernel");

cl_int timed_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* origin,
                    const size_t* size, const size_t* group, cl_uint wait_count, const cl_event* waits,
                    cl_event* event) {
  if (!time_in_driver) return drivers_launch(queue, kernel, dimensions, origin, size, group, wait_count, waits, event);
  const auto start = std::chrono::steady_clock::now();
  const cl_int status = drivers_launch(queue, kernel, dimensions, origin, size, group, wait_count, waits, event);
  *time_in_driver += std::chrono::steady_clock::now() - start;
  return status;
}
}

double wavecl::bench::seconds_outside_launches(const std::function<void()>& work) {
  std::chrono::steady_clock::duration in_driver{};
  time_in_driver = &in_driver;
  const auto start = std::chrono::steady_clock::now();
  try {
    work();
  } catch (...) {
    time_in_driver = nullptr;
    throw;
  }
  time_in_driver = nullptr;
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start - in_driver).count();
}
