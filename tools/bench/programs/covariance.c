// Three kernels that are launched once each: the covariance of the columns of a table.
#include "program.h"

static const char* const source =
    "kernel void means(global float* data, global float* mean, int rows, int columns) {\n"
    "  int j = get_global_id(0);\n"
    "  mean[j] = 0;\n"
    "  for (int i = 0; i < rows; i++) mean[j] += data[i * columns + j];\n"
    "  mean[j] /= rows;\n"
    "}\n"
    "kernel void centre(global float* data, global float* mean, int rows, int columns) {\n"
    "  data[get_global_id(1) * columns + get_global_id(0)] -= mean[get_global_id(0)];\n"
    "}\n"
    "kernel void covary(global float* data, global float* out, int rows, int columns) {\n"
    "  int p = get_global_id(0);\n"
    "  for (int q = p; q < columns; q++) {\n"
    "    out[p * columns + q] = 0;\n"
    "    for (int i = 0; i < rows; i++) out[p * columns + q] += data[i * columns + p] * data[i * columns + q];\n"
    "    out[q * columns + p] = out[p * columns + q];\n"
    "  }\n"
    "}\n";

int main(int count, char** words) {
  start(count, words, source, 0);
  const int columns = sized(64, 768, 1536), rows = sized(64, 1024, 1536);
  const size_t cells = (size_t)columns * columns;
  cl_mem data = buffer_of((size_t)rows * columns, random_floats((size_t)rows * columns));
  cl_mem mean = buffer_of(columns, NULL), out = buffer_of(cells, NULL);
  cl_kernel kernels[] = {kernel_named("means"), kernel_named("centre"), kernel_named("covary")};
  for (int k = 0; k < 3; k++) {
    cl_mem second = k < 2 ? mean : out;
    SET(kernels[k], 0, data), SET(kernels[k], 1, second), SET(kernels[k], 2, rows), SET(kernels[k], 3, columns);
  }
  begin_loop();
  launch(kernels[0], columns, 0, 64, 1, NULL);
  launch(kernels[1], columns, rows, 32, 8, NULL);
  launch(kernels[2], columns, 0, 64, 1, NULL);
  end_loop();
  return print_result(out, cells);
}
