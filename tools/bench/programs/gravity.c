// Tens of launches of a kernel that is tuned already, each timed by its event: bodies that attract each other.
#include "program.h"

static const char* const source =
    "kernel void pull(global const float4* in, global float4* out, local float4* tile, int count) {\n"
    "  float4 own = in[get_global_id(0)];\n"
    "  float3 sum = 0;\n"
    "  for (int first = 0; first < count; first += get_local_size(0)) {\n"
    "    tile[get_local_id(0)] = in[first + get_local_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (int k = 0; k < get_local_size(0); k++) {\n"
    "      float3 way = tile[k].xyz - own.xyz;\n"
    "      float inverse = rsqrt(dot(way, way) + 0.01f);\n"
    "      sum += way * (tile[k].w * inverse * inverse * inverse);\n"
    "    }\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  }\n"
    "  out[get_global_id(0)] = (float4)(own.xyz + 1e-7f * sum, own.w);\n"
    "}\n";

int main(int count, char** words) {
  start(count, words, source, CL_QUEUE_PROFILING_ENABLE);
  const int bodies = sized(256, 2048, 1 << 16), steps = sized(2, 30, 60);
  cl_mem places[] = {buffer_of(4 * (size_t)bodies, random_floats(4 * (size_t)bodies)),
                     buffer_of(4 * (size_t)bodies, NULL)};
  cl_kernel kernel = kernel_named("pull");
  check(clSetKernelArg(kernel, 2, 128 * sizeof(cl_float4), NULL));
  begin_loop();
  for (int step = 0; step < steps; step++) {
    cl_event event;
    cl_ulong end;
    SET(kernel, 0, places[step % 2]), SET(kernel, 1, places[1 - step % 2]), SET(kernel, 3, bodies);
    launch(kernel, bodies, 0, 128, 1, &event);
    check(clWaitForEvents(1, &event));
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    check(clReleaseEvent(event));
  }
  end_loop();
  return print_result(places[0], 4 * (size_t)bodies);
}
