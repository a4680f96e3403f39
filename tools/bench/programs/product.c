// One long launch: a matrix product that sums in global memory.
#include "program.h"

static const char* const source =
    "kernel void product(global float* a, global float* b, global float* c, int n) {\n"
    "  int j = get_global_id(0), i = get_global_id(1);\n"
    "  if (i >= n || j >= n) return;\n"
    "  c[i * n + j] = 0;\n"
    "  for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];\n"
    "}\n";

int main(int count, char** words) {
  start(count, words, source, 0);
  const int n = sized(64, 768, 6144);
  const size_t cells = (size_t)n * n;
  const float* values = random_floats(cells);
  cl_mem a = buffer_of(cells, values), b = buffer_of(cells, values), c = buffer_of(cells, NULL);
  cl_kernel kernel = kernel_named("product");
  SET(kernel, 0, a), SET(kernel, 1, b), SET(kernel, 2, c), SET(kernel, 3, n);
  begin_loop();
  launch(kernel, n, n, 32, 8, NULL);
  end_loop();
  return print_result(c, cells);
}
