// Heavy transfers: each frame gets new buffers, goes to the device, is filtered, and comes back.
#include "program.h"

static const char* const source =
    "kernel void sharpen(global const float* in, global float* out, int width, int height) {\n"
    "  int x = get_global_id(0), y = get_global_id(1);\n"
    "  float around = in[y * width + max(x - 1, 0)] + in[y * width + min(x + 1, width - 1)] + in[max(y - 1, 0) * width "
    "+ x] +\n"
    "                 in[min(y + 1, height - 1) * width + x];\n"
    "  out[y * width + x] = clamp(2 * in[y * width + x] - 0.25f * around, 0.0f, 1.0f);\n"
    "}\n";

int main(int count, char** words) {
  start(count, words, source, 0);
  const int width = sized(64, 1920, 3840), height = sized(64, 1080, 2160), frames = sized(3, 30, 40);
  const size_t pixels = (size_t)width * height;
  float* frame = random_floats(pixels);
  cl_kernel kernel = kernel_named("sharpen");
  begin_loop();
  for (int i = 0; i < frames; i++) {
    cl_int status;
    cl_mem in =
        clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof(float) * pixels, frame, &status);
    check(status);
    cl_mem out = buffer_of(pixels, NULL);
    SET(kernel, 0, in), SET(kernel, 1, out), SET(kernel, 2, width), SET(kernel, 3, height);
    launch(kernel, width, height, 32, 8, NULL);
    read_into(frame, out, pixels);
    check(clReleaseMemObject(in));
    check(clReleaseMemObject(out));
  }
  end_loop();
  return print_result(buffer_of(pixels, frame), pixels);
}
