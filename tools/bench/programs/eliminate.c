// Shrinking ranges: Gaussian elimination, with two launches for each column.
#include "program.h"

static const char* const source =
    "kernel void factors(global float* m, global float* factor, int n, int t) {\n"
    "  int i = t + 1 + get_global_id(0);\n"
    "  if (i < n) factor[i] = m[i * n + t] / m[t * n + t];\n"
    "}\n"
    "kernel void subtract(global float* m, global float* factor, int n, int t) {\n"
    "  int j = t + get_global_id(0), i = t + 1 + get_global_id(1);\n"
    "  if (i < n && j < n) m[i * n + j] -= factor[i] * m[t * n + j];\n"
    "}\n";

int main(int count, char** words) {
  start(count, words, source, 0);
  const int n = sized(48, 1024, 6144);
  const size_t cells = (size_t)n * n;
  float* values = random_floats(cells);
  for (int i = 0; i < n; i++) values[(size_t)i * n + i] += (float)n;
  cl_mem matrix = buffer_of(cells, values), factor = buffer_of(n, NULL);
  cl_kernel kernels[] = {kernel_named("factors"), kernel_named("subtract")};
  begin_loop();
  for (int t = 0; t < n - 1; t++) {
    for (int k = 0; k < 2; k++)
      SET(kernels[k], 0, matrix), SET(kernels[k], 1, factor), SET(kernels[k], 2, n), SET(kernels[k], 3, t);
    launch(kernels[0], n - t - 1, 0, 64, 1, NULL);
    launch(kernels[1], n - t, n - t - 1, 16, 16, NULL);
  }
  end_loop();
  return print_result(matrix, cells);
}
