// Lets a checked program call OpenCL while it exits, as the destructor of a static context does.
//
// Each of Oclgrind's functions writes to a thread-local stack, and `exit` destroys that before any static object. This
// library is preloaded, and keeps Oclgrind's thread-local destructors from running, at a cost of under 1 KiB a thread.

#include <dlfcn.h>

#include <cstring>

// NOLINTNEXTLINE(readability-identifier-naming): the C++ ABI gives the name.
extern "C" int __cxa_thread_atexit(void (*destructor)(void*), void* object, void* library) noexcept {
  Dl_info owner{};
  if (dladdr(library, &owner) != 0 && std::strstr(owner.dli_fname, "liboclgrind-rt")) return 0;
  const auto next = reinterpret_cast<decltype(&__cxa_thread_atexit)>(dlsym(RTLD_NEXT, "__cxa_thread_atexit"));
  return next(destructor, object, library);
}
