// An ordinary OpenCL program, which knows nothing of WaveCL.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <iostream>

const char* const source = R"(
kernel void column_means(global const int* table, global int* means, int rows, int columns) {
  int column = get_global_id(0);
  means[column] = 0;
  for (int row = 0; row < rows; ++row) means[column] += table[row * columns + column];
  means[column] /= rows;
})";

int main() try {
  const int rows = 64;
  const int columns = 16384;
  std::vector<int> table(std::size_t{rows} * columns);
  for (std::size_t i = 0; i < table.size(); ++i) table[i] = static_cast<int>(i % 1000);
  std::vector<int> means(columns);

  const cl::Buffer table_buffer(table.begin(), table.end(), true);
  const cl::Buffer means_buffer(means.begin(), means.end(), false);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, int, int> column_means(cl::Program(source, true), "column_means");
  for (int round = 0; round < 100; ++round)
    column_means(cl::EnqueueArgs(columns, 4), table_buffer, means_buffer, rows, columns).wait();
  cl::copy(means_buffer, means.begin(), means.end());
  std::cout << "The first mean is " << means[0] << ".\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
