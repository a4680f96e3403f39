#pragma once

// What the scenes of a program share that makes its own OpenCL calls, and knows nothing of WaveCL.

#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <sys/wait.h>
#include <unistd.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <atomic>
#include <csignal>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <thread>

namespace plain {

using Numbers = std::vector<int>;

constexpr const char* source = R"(
  __attribute__((vec_type_hint(int))) kernel void sums(global const int* in, global int* out, int rounds, short step) {
    const size_t i = get_global_id(0);
    for (int k = 0; k < rounds; ++k) out[i] = (out[i] * 3U & 1023) + in[i] + step;
  }
  kernel void add(global int* x) { x[get_global_id(0)] += 1; })";

inline void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

inline Numbers random_numbers(std::size_t count) {
  static std::mt19937 engine(5);
  Numbers numbers(count);
  for (int& number : numbers) number = static_cast<int>(engine() % 1000);
  return numbers;
}

/// A card where there is one, in whatever order the loader lists the platforms.
inline cl::Device first_device() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> devices;
  for (const cl::Platform& platform : platforms) {
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    if (!devices.empty() && devices[0].getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_GPU) break;
  }
  return devices[0];
}

struct Stage {
  cl::Device device = first_device();
  cl::Context context{device};
  cl::CommandQueue queue{context, device};

  bool is_cpu() const { return device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU; }
  cl::Program build(const std::string& text = source, const std::string& options = "") const {
    cl::Program program(context, text);
    program.build(options.c_str());
    return program;
  }
  cl::Buffer buffer(Numbers numbers, cl_mem_flags flags = 0) const {
    return {context, flags | CL_MEM_COPY_HOST_PTR, numbers.size() * sizeof(int), numbers.data()};
  }
  Numbers read(const cl::Buffer& buffer) const {
    Numbers numbers(buffer.getInfo<CL_MEM_SIZE>() / sizeof(int));
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, numbers.size() * sizeof(int), numbers.data());
    return numbers;
  }
};

template <class... Args>
cl::Kernel kernel_with(const cl::Program& program, const char* name, const Args&... args) {
  cl::Kernel kernel(program, name);
  cl_uint index = 0;
  (kernel.setArg(index++, args), ...);
  return kernel;
}

inline cl::Buffer part_of(cl::Buffer whole, std::size_t first, std::size_t count) {
  const cl_buffer_region region{first * sizeof(int), count * sizeof(int)};
  return whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

using Scenes = std::map<std::string, void (*)()>;
/// Those of plain_ways.cpp.
Scenes other_ways();
/// Those of plain_memory.cpp.
Scenes memory_scenes();

}  // namespace plain
