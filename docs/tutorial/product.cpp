// An ordinary OpenCL program, which knows nothing of WaveCL.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <iostream>
#include <numeric>

const char* const source = R"(
kernel void transpose(global const int* in, global int* out, int side) {
  int x = get_global_id(0), y = get_global_id(1);
  out[x * side + y] = in[y * side + x];
})";

int main() try {
  const int side = 1024;
  std::vector<int> table(std::size_t{side} * side);
  std::iota(table.begin(), table.end(), 0);

  const cl::Buffer in(table.begin(), table.end(), true);
  const cl::Buffer out(table.begin(), table.end(), false);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, int> transpose(cl::Program(source, true), "transpose");
  for (int round = 0; round < 200; ++round)
    transpose(cl::EnqueueArgs(cl::NDRange(side, side), cl::NDRange(256, 1)), in, out, side).wait();
  cl::copy(out, table.begin(), table.end());
  std::cout << "The second element is " << table[1] << ".\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
