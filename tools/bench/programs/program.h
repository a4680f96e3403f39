// What the programs of `wavecl bench programs` share. They are plain OpenCL, and know nothing of WaveCL. Each takes the
// first device, and prints the seconds of its own loop and a digest of its result.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static int size_class;
static double loop_start;

static inline void check(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "OpenCL error %d\n", status);
  exit(1);
}

// The one argument is `small`, `cpu` or `gpu`.
static inline void start(int count, char** words, const char* source, cl_command_queue_properties properties) {
  size_class = count < 2 || strcmp(words[1], "small") == 0 ? 0 : strcmp(words[1], "cpu") == 0 ? 1 : 2;
  cl_platform_id platform;
  cl_int status;
  check(clGetPlatformIDs(1, &platform, NULL));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status);
  queue = clCreateCommandQueue(context, device, properties, &status);
  check(status);
  program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
}

static inline int sized(int small, int on_cpu, int on_gpu) {
  return size_class == 0 ? small : size_class == 1 ? on_cpu : on_gpu;
}

static inline cl_kernel kernel_named(const char* name) {
  cl_int status;
  cl_kernel kernel = clCreateKernel(program, name, &status);
  check(status);
  return kernel;
}

static inline uint32_t random_word(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 33);
}

static inline float* random_floats(size_t count) {
  float* values = malloc(count * sizeof(float));
  for (size_t i = 0; i < count; i++) values[i] = (float)(random_word() % 4096) / 4096;
  return values;
}

// Of elements of four bytes. Without `values` it is left as it comes.
static inline cl_mem buffer_of(size_t count, const void* values) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 4 * count, NULL, &status);
  check(status);
  if (values) check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4 * count, values, 0, NULL, NULL));
  return buffer;
}

static inline void read_into(void* values, cl_mem buffer, size_t count) {
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 * count, values, 0, NULL, NULL));
}

#define SET(kernel, index, value) check(clSetKernelArg(kernel, index, sizeof(value), &(value)))

// The range is rounded up to whole groups. A height of 0 makes it flat.
static inline void launch(cl_kernel kernel, size_t width, size_t height, size_t group_width, size_t group_height,
                          cl_event* event) {
  const size_t group[] = {group_width, group_height};
  const size_t range[] = {(width + group_width - 1) / group_width * group_width,
                          (height + group_height - 1) / group_height * group_height};
  check(clEnqueueNDRangeKernel(queue, kernel, height != 0 ? 2 : 1, NULL, range, group, 0, NULL, event));
}

static inline double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void begin_loop(void) { loop_start = seconds_now(); }

static inline void end_loop(void) {
  check(clFinish(queue));
  printf("loop %.9f\n", seconds_now() - loop_start);
}

static inline int print_result(cl_mem buffer, size_t count) {
  uint32_t* words = malloc(4 * count);
  read_into(words, buffer, count);
  uint64_t digest = 0;
  for (size_t i = 0; i < count; i++) digest = (digest ^ words[i]) * 0x100000001B3U;
  printf("result %016llx\n", (unsigned long long)digest);
  free(words);
  return 0;
}
