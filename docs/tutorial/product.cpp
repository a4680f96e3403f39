// An ordinary OpenCL program, which knows nothing of WaveCL.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <chrono>
#include <iostream>
#include <numeric>

const char* const source = R"(
kernel void product(global const float* a, global const float* b, global float* c, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
})";

int main() try {
  const int n = 512;
  std::vector<float> table(std::size_t{n} * n);
  for (std::size_t i = 0; i < table.size(); ++i) table[i] = static_cast<float>(i % 7);

  const cl::Buffer a(table.begin(), table.end(), true);
  const cl::Buffer c(table.begin(), table.end(), false);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, int> product(cl::Program(source, true), "product");
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < 20; ++round)
    product(cl::EnqueueArgs(cl::NDRange(n, n), cl::NDRange(16, 16)), a, a, c, n).wait();
  const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);

  cl::copy(c, table.begin(), table.end());
  std::cout << "The elements add up to " << static_cast<long>(std::accumulate(table.begin(), table.end(), 0.0))
            << ". The products took " << time.count() << " ms.\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
