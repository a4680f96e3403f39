// Thousands of short launches, all enqueued at once: a stencil between two grids.
#include "program.h"

static const char* const source =
    "kernel void relax(global const float* in, global float* out, int n) {\n"
    "  int x = get_global_id(0), y = get_global_id(1), i = y * n + x;\n"
    "  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i "
    "+ n]);\n"
    "}\n";

int main(int count, char** words) {
  start(count, words, source, 0);
  const int n = sized(64, 256, 512), steps = sized(100, 5000, 50000);
  const size_t cells = (size_t)n * n;
  const float* values = random_floats(cells);
  cl_mem grids[] = {buffer_of(cells, values), buffer_of(cells, values)};
  cl_kernel kernel = kernel_named("relax");
  begin_loop();
  for (int step = 0; step < steps; step++) {
    SET(kernel, 0, grids[step % 2]), SET(kernel, 1, grids[1 - step % 2]), SET(kernel, 2, n);
    launch(kernel, n, n, 32, 8, NULL);
  }
  end_loop();
  return print_result(grids[0], cells);
}
