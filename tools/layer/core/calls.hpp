#pragma once

// The functions of OpenCL, as a list from which a library defines its own that lead to a table.

#include <wavecl/opencl.hpp>
// After the line that chooses the version.
#include <CL/cl_icd.h>

#include <tuple>

namespace wavecl::layer {

template <class Function>
struct Prototype;
template <class R, class... Args>
struct Prototype<R(Args...)> {
  using Result = R;
  template <std::size_t N>
  using Arg = std::tuple_element_t<N, std::tuple<Args...>>;
};

}  // namespace wavecl::layer

// clang-format off
/// Each function, with the number of its parameters.
#define WAVECL_CALLS(X) \
  X(clBuildProgram, 6) X(clCloneKernel, 2) X(clCompileProgram, 9) X(clCreateBuffer, 5) \
  X(clCreateBufferWithProperties, 6) X(clCreateCommandQueue, 4) X(clCreateCommandQueueWithProperties, 4) \
  X(clCreateContext, 6) X(clCreateContextFromType, 5) X(clCreateImage, 6) X(clCreateImage2D, 8) \
  X(clCreateImage3D, 10) X(clCreateImageWithProperties, 7) X(clCreateKernel, 3) X(clCreateKernelsInProgram, 4) \
  X(clCreatePipe, 6) X(clCreateProgramWithBinary, 7) X(clCreateProgramWithBuiltInKernels, 5) \
  X(clCreateProgramWithIL, 4) X(clCreateProgramWithSource, 5) X(clCreateSampler, 5) \
  X(clCreateSamplerWithProperties, 3) X(clCreateSubBuffer, 5) X(clCreateSubDevices, 5) X(clCreateUserEvent, 2) \
  X(clEnqueueBarrier, 1) X(clEnqueueBarrierWithWaitList, 4) X(clEnqueueCopyBuffer, 9) X(clEnqueueCopyBufferRect, 13) \
  X(clEnqueueCopyBufferToImage, 9) X(clEnqueueCopyImage, 9) X(clEnqueueCopyImageToBuffer, 9) \
  X(clEnqueueFillBuffer, 9) X(clEnqueueFillImage, 8) X(clEnqueueMapBuffer, 10) X(clEnqueueMapImage, 12) \
  X(clEnqueueMarker, 2) X(clEnqueueMarkerWithWaitList, 4) X(clEnqueueMigrateMemObjects, 7) \
  X(clEnqueueNDRangeKernel, 9) X(clEnqueueNativeKernel, 10) X(clEnqueueReadBuffer, 9) X(clEnqueueReadBufferRect, 14) \
  X(clEnqueueReadImage, 11) X(clEnqueueSVMFree, 8) X(clEnqueueSVMMap, 8) X(clEnqueueSVMMemFill, 8) \
  X(clEnqueueSVMMemcpy, 8) X(clEnqueueSVMMigrateMem, 8) X(clEnqueueSVMUnmap, 5) X(clEnqueueTask, 5) \
  X(clEnqueueUnmapMemObject, 6) X(clEnqueueWaitForEvents, 3) X(clEnqueueWriteBuffer, 9) \
  X(clEnqueueWriteBufferRect, 14) X(clEnqueueWriteImage, 11) X(clFinish, 1) X(clFlush, 1) X(clGetCommandQueueInfo, 5) \
  X(clGetContextInfo, 5) X(clGetDeviceAndHostTimer, 3) X(clGetDeviceIDs, 5) X(clGetDeviceInfo, 5) \
  X(clGetEventInfo, 5) X(clGetEventProfilingInfo, 5) X(clGetExtensionFunctionAddress, 1) \
  X(clGetExtensionFunctionAddressForPlatform, 2) X(clGetHostTimer, 2) X(clGetImageInfo, 5) X(clGetKernelArgInfo, 6) \
  X(clGetKernelInfo, 5) X(clGetKernelSubGroupInfo, 8) X(clGetKernelWorkGroupInfo, 6) X(clGetMemObjectInfo, 5) \
  X(clGetPipeInfo, 5) X(clGetPlatformIDs, 3) X(clGetPlatformInfo, 5) X(clGetProgramBuildInfo, 6) \
  X(clGetProgramInfo, 5) X(clGetSamplerInfo, 5) X(clGetSupportedImageFormats, 6) X(clLinkProgram, 9) \
  X(clReleaseCommandQueue, 1) X(clReleaseContext, 1) X(clReleaseDevice, 1) X(clReleaseEvent, 1) X(clReleaseKernel, 1) \
  X(clReleaseMemObject, 1) X(clReleaseProgram, 1) X(clReleaseSampler, 1) X(clRetainCommandQueue, 1) \
  X(clRetainContext, 1) X(clRetainDevice, 1) X(clRetainEvent, 1) X(clRetainKernel, 1) X(clRetainMemObject, 1) \
  X(clRetainProgram, 1) X(clRetainSampler, 1) X(clSVMAlloc, 4) X(clSVMFree, 2) X(clSetContextDestructorCallback, 3) \
  X(clSetDefaultDeviceCommandQueue, 3) X(clSetEventCallback, 4) X(clSetKernelArg, 4) X(clSetKernelArgSVMPointer, 3) \
  X(clSetKernelExecInfo, 4) X(clSetMemObjectDestructorCallback, 3) X(clSetProgramReleaseCallback, 3) \
  X(clSetProgramSpecializationConstant, 4) X(clSetUserEventStatus, 2) X(clUnloadCompiler, 0) \
  X(clUnloadPlatformCompiler, 1) X(clWaitForEvents, 2)
// clang-format on

#define WAVECL_EACH_0(M, f)
#define WAVECL_EACH_1(M, f) M(f, 0)
#define WAVECL_EACH_2(M, f) WAVECL_EACH_1(M, f), M(f, 1)
#define WAVECL_EACH_3(M, f) WAVECL_EACH_2(M, f), M(f, 2)
#define WAVECL_EACH_4(M, f) WAVECL_EACH_3(M, f), M(f, 3)
#define WAVECL_EACH_5(M, f) WAVECL_EACH_4(M, f), M(f, 4)
#define WAVECL_EACH_6(M, f) WAVECL_EACH_5(M, f), M(f, 5)
#define WAVECL_EACH_7(M, f) WAVECL_EACH_6(M, f), M(f, 6)
#define WAVECL_EACH_8(M, f) WAVECL_EACH_7(M, f), M(f, 7)
#define WAVECL_EACH_9(M, f) WAVECL_EACH_8(M, f), M(f, 8)
#define WAVECL_EACH_10(M, f) WAVECL_EACH_9(M, f), M(f, 9)
#define WAVECL_EACH_11(M, f) WAVECL_EACH_10(M, f), M(f, 10)
#define WAVECL_EACH_12(M, f) WAVECL_EACH_11(M, f), M(f, 11)
#define WAVECL_EACH_13(M, f) WAVECL_EACH_12(M, f), M(f, 12)
#define WAVECL_EACH_14(M, f) WAVECL_EACH_13(M, f), M(f, 13)
#define WAVECL_PARAMETER(f, n) wavecl::layer::Prototype<decltype(f)>::Arg<n> a##n
#define WAVECL_ARGUMENT(f, n) a##n

/// Defines `f`, to call the entry of that name in the driver that its arguments belong to.
#define WAVECL_FORWARD(f, count)                                                              \
  wavecl::layer::Prototype<decltype(f)>::Result f(WAVECL_EACH_##count(WAVECL_PARAMETER, f)) { \
    return wavecl::layer::table_for(WAVECL_EACH_##count(WAVECL_ARGUMENT, f))                  \
        .f(WAVECL_EACH_##count(WAVECL_ARGUMENT, f));                                          \
  }
