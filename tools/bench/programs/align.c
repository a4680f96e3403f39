// Ranges that grow and then shrink: the edit distance of two sequences, one diagonal at a time.
#include "program.h"

static const char* const source =
    "kernel void diagonal(global int* cells, global const int* a, global const int* b, int n, int sum, int first, int "
    "last) {\n"
    "  int i = first + get_global_id(0), j = sum - i;\n"
    "  if (i > last) return;\n"
    "  global int *now = cells + sum % 3 * n, *before = cells + (sum + 2) % 3 * n, *earlier = cells + (sum + 1) % 3 * "
    "n;\n"
    "  now[i] = i == 0 || j == 0 ? sum : min(earlier[i - 1] + (a[i] != b[j]), min(before[i - 1], before[i]) + 1);\n"
    "}\n";

int main(int count, char** words) {
  start(count, words, source, 0);
  const int n = sized(100, 8000, 30000);
  int* letters = calloc(3 * (size_t)n, sizeof(int));
  cl_mem cells = buffer_of(3 * (size_t)n, letters);
  for (int i = 0; i < 2 * n; i++) letters[i] = (int)(random_word() % 4);
  cl_mem a = buffer_of(n, letters), b = buffer_of(n, letters + n);
  cl_kernel kernel = kernel_named("diagonal");
  SET(kernel, 0, cells), SET(kernel, 1, a), SET(kernel, 2, b), SET(kernel, 3, n);
  begin_loop();
  for (int sum = 0; sum < 2 * n - 1; sum++) {
    const int first = sum < n ? 0 : sum - n + 1, last = sum < n ? sum : n - 1;
    SET(kernel, 4, sum), SET(kernel, 5, first), SET(kernel, 6, last);
    launch(kernel, last - first + 1, 0, 128, 1, NULL);
  }
  end_loop();
  return print_result(cells, 3 * (size_t)n);
}
