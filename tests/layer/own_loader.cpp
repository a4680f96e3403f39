// A program that links no OpenCL loader. With `opened`, it opens the system's, and closes it again. With the path of a
// driver, it is its own loader, as if one were linked statically. Either way it runs a kernel, and prints 42.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstdio>
#include <string_view>

namespace {

int run_kernel(const cl_icd_dispatch& cl, cl_platform_id platform) {
  const char* source = "kernel void answer(global int* a) { a[get_global_id(0)] = 42; }";
  cl_device_id device = nullptr;
  cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = cl.clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = cl.clCreateCommandQueue(context, device, 0, nullptr);
  cl_program program = cl.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  cl.clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
  cl_kernel kernel = cl.clCreateKernel(program, "answer", nullptr);
  cl_mem buffer = cl.clCreateBuffer(context, 0, 4096, nullptr, nullptr);
  cl.clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&buffer));
  const std::size_t range = 1024;
  const std::size_t group = 64;
  int result = 0;
  cl.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &range, &group, 0, nullptr, nullptr);
  cl.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, nullptr, nullptr);
  cl.clReleaseMemObject(buffer);
  cl.clReleaseKernel(kernel);
  cl.clReleaseProgram(program);
  cl.clReleaseCommandQueue(queue);
  cl.clReleaseContext(context);
  return result;
}

int through_opened_loader() {
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  cl_icd_dispatch cl{};
#define FIND(name) cl.name = reinterpret_cast<decltype(cl.name)>(dlsym(loader, #name))
  FIND(clGetPlatformIDs), FIND(clGetDeviceIDs), FIND(clCreateContext), FIND(clCreateCommandQueue),
      FIND(clCreateProgramWithSource);
  FIND(clBuildProgram), FIND(clCreateKernel), FIND(clCreateBuffer), FIND(clSetKernelArg), FIND(clEnqueueNDRangeKernel);
  FIND(clEnqueueReadBuffer), FIND(clReleaseMemObject), FIND(clReleaseKernel), FIND(clReleaseProgram),
      FIND(clReleaseCommandQueue);
  FIND(clReleaseContext), FIND(clGetExtensionFunctionAddress);
  cl_platform_id platform = nullptr;
  cl.clGetPlatformIDs(1, &platform, nullptr);
  const int result = run_kernel(cl, platform);
  dlclose(loader);
  return result;
}

int through_own_loader(const char* driver) {
  auto* const find =
      reinterpret_cast<void* (*)(const char*)>(dlsym(dlopen(driver, RTLD_NOW), "clGetExtensionFunctionAddress"));
  cl_platform_id platform = nullptr;
  reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id*, cl_uint*)>(find("clIcdGetPlatformIDsKHR"))(1, &platform,
                                                                                                   nullptr);
  return run_kernel(**reinterpret_cast<const cl_icd_dispatch* const*>(platform), platform);
}

}  // namespace

int main(int count, char** words) {
  // What comes next after the program is what the program itself calls, unless the search has started elsewhere.
  if (count < 2 || dlsym(RTLD_NEXT, "dlsym") != dlsym(RTLD_DEFAULT, "dlsym")) return 1;
  std::printf("%d\n", std::string_view(words[1]) == "opened" ? through_opened_loader() : through_own_loader(words[1]));
}
