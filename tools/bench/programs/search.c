// A wait after every launch: breadth-first searches, in which the host asks whether to go on.
#include "program.h"

static const char* const source =
    "kernel void visit(global const int* edges, global int* levels, global int* changed, int degree, int level) {\n"
    "  int node = get_global_id(0);\n"
    "  if (levels[node] != level) return;\n"
    "  for (int e = 0; e < degree; e++) {\n"
    "    int other = edges[node * degree + e];\n"
    "    if (levels[other] < 0) levels[other] = level + 1, *changed = 1;\n"
    "  }\n"
    "}\n";

int main(int count, char** words) {
  start(count, words, source, 0);
  const int nodes = sized(1 << 10, 1 << 18, 1 << 21), degree = 4, searches = sized(1, 8, 16), zero = 0;
  int* edges = malloc(sizeof(int) * nodes * degree);
  for (int i = 0; i < nodes * degree; i++) edges[i] = (i / degree + (int)(random_word() % (nodes / 256))) % nodes;
  int* unseen = malloc(sizeof(int) * nodes);
  memset(unseen, 0xFF, sizeof(int) * nodes);
  cl_mem graph = buffer_of((size_t)nodes * degree, edges), levels = buffer_of(nodes, NULL), flag = buffer_of(1, NULL);
  cl_kernel kernel = kernel_named("visit");
  SET(kernel, 0, graph), SET(kernel, 1, levels), SET(kernel, 2, flag), SET(kernel, 3, degree);
  begin_loop();
  for (int root = 0; root < searches; root++) {
    unseen[root] = 0;
    check(clEnqueueWriteBuffer(queue, levels, CL_TRUE, 0, sizeof(int) * nodes, unseen, 0, NULL, NULL));
    unseen[root] = -1;
    for (int level = 0, changed = 1; changed; level++) {
      check(clEnqueueWriteBuffer(queue, flag, CL_FALSE, 0, sizeof zero, &zero, 0, NULL, NULL));
      SET(kernel, 4, level);
      launch(kernel, nodes, 0, 256, 1, NULL);
      read_into(&changed, flag, 1);
    }
  }
  end_loop();
  return print_result(levels, nodes);
}
