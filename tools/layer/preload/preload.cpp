// How the layer gets between a program and its driver, whatever loader the program has. Every loader opens the drivers
// by itself, and asks each for its first function through `dlsym`. This library is preloaded, answers that one question
// with a function of the layer's, and passes every other on. It is apart from the layer so that a process that uses no
// OpenCL loads next to nothing.

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace {

using Lookup = void*(void*, const char*) noexcept;

[[gnu::noinline]] Lookup* real_lookup() noexcept {
  static std::atomic<Lookup*> known{nullptr};
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"}) {
    if (!known.load()) known = reinterpret_cast<Lookup*>(dlvsym(RTLD_NEXT, "dlsym", version));
  }
  return known;
}

[[gnu::noinline]] void* look_up_in_driver(void* library, const char* name) noexcept {
  void* function = real_lookup()(library, name);
  const char* path = function ? std::getenv("WAVECL_LAYER_LIBRARY") : nullptr;
  if (!path) return function;
  void* layer = dlopen(path, RTLD_NOW | RTLD_NODELETE);
  using Enter = void*(const char*, void*) noexcept;
  auto* const enter = reinterpret_cast<Enter*>(layer ? real_lookup()(layer, "wavecl_enter") : nullptr);
  if (enter) function = enter(name, function);
  dlerror();
  return function;
}

}  // namespace

// The real function goes by its caller's address, as for RTLD_NEXT, so it must be jumped to and not called. The build
// turns that optimisation on, and a test shows it.
extern "C" void* dlsym(void* library, const char* name) noexcept {
  const bool asks_driver =
      library != RTLD_NEXT && library != RTLD_DEFAULT &&
      (std::strcmp(name, "clGetExtensionFunctionAddress") == 0 || std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0);
  return asks_driver ? look_up_in_driver(library, name) : real_lookup()(library, name);
}
