// Launches between the host's own work: k-means, whose centres the host finds.
#include "program.h"

static const char* const source =
    "kernel void assign(global float* points, global float* centres, global int* labels, int count, int features, int "
    "clusters) {\n"
    "  int p = get_global_id(0), best = 0;\n"
    "  float least = MAXFLOAT;\n"
    "  for (int c = 0; c < clusters; c++) {\n"
    "    float distance = 0;\n"
    "    for (int f = 0; f < features; f++) {\n"
    "      float step = points[f * count + p] - centres[c * features + f];\n"
    "      distance += step * step;\n"
    "    }\n"
    "    if (distance < least) least = distance, best = c;\n"
    "  }\n"
    "  labels[p] = best;\n"
    "}\n";

int main(int count, char** words) {
  start(count, words, source, 0);
  const int points = sized(1 << 10, 1 << 16, 1 << 20), features = 16, clusters = sized(4, 16, 128),
            rounds = sized(3, 50, 150);
  const float* values = random_floats((size_t)points * features);
  float* centres = random_floats((size_t)clusters * features);
  int* labels = malloc(sizeof(int) * points);
  cl_mem data = buffer_of((size_t)points * features, values), means = buffer_of((size_t)clusters * features, NULL),
         found = buffer_of(points, NULL);
  cl_kernel kernel = kernel_named("assign");
  SET(kernel, 0, data), SET(kernel, 1, means), SET(kernel, 2, found), SET(kernel, 3, points), SET(kernel, 4, features),
      SET(kernel, 5, clusters);
  begin_loop();
  for (int round = 0; round < rounds; round++) {
    check(clEnqueueWriteBuffer(queue, means, CL_TRUE, 0, sizeof(float) * clusters * features, centres, 0, NULL, NULL));
    launch(kernel, points, 0, 256, 1, NULL);
    read_into(labels, found, points);
    // Each round moves the centres towards another sample of their points.
    for (int p = round % 64; p < points; p += 64) {
      float* centre = centres + labels[p] * features;
      for (int f = 0; f < features; f++) centre[f] += 0.01F * (values[(size_t)f * points + p] - centre[f]);
    }
  }
  end_loop();
  return print_result(found, points);
}
