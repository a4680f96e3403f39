// For an OpenCL loader that has no layers. This library is preloaded, stands in front of the loader's functions, and
// leads them through the layer. It is apart from the layer so that a process that uses no OpenCL loads next to nothing.

#include <dlfcn.h>

#include <cstdlib>

#include "layer/calls.hpp"

namespace wavecl::layer {
namespace {

/// A loader that came with a plug-in, as in Python, is not among the libraries that `RTLD_NEXT` searches.
void* in_loader(const char* name) {
  if (void* found = dlsym(RTLD_NEXT, name)) return found;
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
  return loader ? dlsym(loader, name) : nullptr;
}

const cl_icd_dispatch* open_layer() {
  static cl_icd_dispatch loader{};
#define WAVECL_FIND(f, count) loader.f = reinterpret_cast<decltype(loader.f)>(in_loader(#f));
  WAVECL_CALLS(WAVECL_FIND)
  const char* path = std::getenv("WAVECL_LAYER_LIBRARY");
  void* layer = path ? dlopen(path, RTLD_NOW) : nullptr;
  const auto start = reinterpret_cast<pfn_clInitLayer>(layer ? dlsym(layer, "clInitLayer") : nullptr);
  const cl_icd_dispatch* table = &loader;
  cl_uint entries = sizeof loader / sizeof(void*);
  return start && start(entries, &loader, &entries, &table) == CL_SUCCESS ? table : &loader;
}

const cl_icd_dispatch& onward() {
  static const cl_icd_dispatch* const table = open_layer();
  return *table;
}

}  // namespace
}  // namespace wavecl::layer

WAVECL_CALLS(WAVECL_FORWARD)
