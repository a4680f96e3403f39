#include "faults/shim.hpp"

#include <dlfcn.h>

#include <atomic>
#include <bit>
#include <mutex>
#include <tuple>

namespace shim {
namespace {

using Word = std::uintptr_t;

std::recursive_mutex hook_mutex;
/// Made on first use, since a preloaded driver sets it while the program is being loaded. It is never freed.
Hook& current_hook() {
  static Hook* const hook = new Hook;
  return *hook;
}
std::atomic<long> references{0};

/// `status_at` is the position of the status pointer of a function that returns an object, and `event_at` that of
/// the event pointer; zero for none.
Word forward(const char* name, const Words& words, std::size_t status_at, std::size_t event_at) {
  const std::string_view function = name;
  const bool counts = function.starts_with("clRetain") || function.starts_with("clRelease") || function == "clSVMFree";
  if (std::unique_lock lock(hook_mutex); current_hook() && !counts) {
    if (const std::optional<int> status = current_hook()(function, words)) {
      if (status_at != 0 && words[status_at]) *std::bit_cast<int*>(words[status_at]) = *status;
      return status_at != 0 || function == "clSVMAlloc" ? 0 : static_cast<Word>(*status);
    }
  }
  using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
  const Word result = std::apply(reinterpret_cast<Function>(dlsym(RTLD_NEXT, name)), words);
  if (counts) references += function.starts_with("clRetain") ? 1 : -1;
  if ((function.starts_with("clCreate") || function == "clSVMAlloc") && result != 0) ++references;
  if (event_at != 0 && words[event_at] && static_cast<int>(result) == 0) ++references;
  return result;
}

}  // namespace

void set_hook(Hook hook) {
  const std::lock_guard lock(hook_mutex);
  current_hook() = std::move(hook);
}

long live_references() { return references; }

// The calling conventions of x86-64 and AArch64 let a callee take, and pass on, more words than it was given.
#define SHIM(name, status_at, event_at)                                                                                \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, \
                       Word m) {                                                                                       \
    return forward(#name, {a, b, c, d, e, f, g, h, i, j, k, l, m}, status_at, event_at);                               \
  }
#define SHIM_OBJECT(kind) SHIM(clRetain##kind, 0, 0) SHIM(clRelease##kind, 0, 0)

// NOLINTBEGIN(readability-identifier-naming)
SHIM_OBJECT(Context)
SHIM_OBJECT(CommandQueue)
SHIM_OBJECT(MemObject)
SHIM_OBJECT(Program)
SHIM_OBJECT(Kernel)
SHIM_OBJECT(Event)
SHIM_OBJECT(Sampler)
SHIM(clGetPlatformIDs, 0, 0)
SHIM(clGetPlatformInfo, 0, 0)
SHIM(clGetDeviceIDs, 0, 0)
SHIM(clGetDeviceInfo, 0, 0)
SHIM(clGetContextInfo, 0, 0)
SHIM(clGetProgramInfo, 0, 0)
SHIM(clGetProgramBuildInfo, 0, 0)
SHIM(clGetKernelInfo, 0, 0)
SHIM(clGetKernelArgInfo, 0, 0)
SHIM(clGetKernelWorkGroupInfo, 0, 0)
SHIM(clGetMemObjectInfo, 0, 0)
SHIM(clGetImageInfo, 0, 0)
SHIM(clGetEventInfo, 0, 0)
SHIM(clGetEventProfilingInfo, 0, 0)
SHIM(clBuildProgram, 0, 0)
SHIM(clSetKernelArg, 0, 0)
SHIM(clSetKernelArgSVMPointer, 0, 0)
SHIM(clSetUserEventStatus, 0, 0)
SHIM(clSVMAlloc, 0, 0)
SHIM(clSVMFree, 0, 0)
SHIM(clFlush, 0, 0)
SHIM(clFinish, 0, 0)
SHIM(clWaitForEvents, 0, 0)
SHIM(clCreateContext, 5, 0)
SHIM(clCreateCommandQueue, 3, 0)
SHIM(clCreateBuffer, 4, 0)
SHIM(clCreateSubBuffer, 4, 0)
SHIM(clCreateImage, 5, 0)
SHIM(clCreateProgramWithSource, 4, 0)
SHIM(clCreateProgramWithBinary, 6, 0)
SHIM(clCreateKernel, 2, 0)
SHIM(clCreateUserEvent, 1, 0)
SHIM(clEnqueueMapBuffer, 9, 0)
SHIM(clEnqueueNDRangeKernel, 0, 8)
SHIM(clEnqueueReadBuffer, 0, 8)
SHIM(clEnqueueWriteBuffer, 0, 8)
SHIM(clEnqueueCopyBuffer, 0, 8)
SHIM(clEnqueueCopyBufferRect, 0, 12)
SHIM(clEnqueueCopyImage, 0, 8)
SHIM(clEnqueueReadImage, 0, 10)
SHIM(clEnqueueWriteImage, 0, 10)
SHIM(clEnqueueMarkerWithWaitList, 0, 3)
SHIM(clEnqueueBarrierWithWaitList, 0, 3)
SHIM(clEnqueueUnmapMemObject, 0, 5)
// NOLINTEND(readability-identifier-naming)

}  // namespace shim
