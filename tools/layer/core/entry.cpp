// What a loader gets in place of the first functions that it asks a driver for. They learn of the driver's platforms.

#include <unistd.h>

#include <mutex>

#include "layer/core/drivers.hpp"
#include "layer/core/ledger.hpp"
#include "layer/core/objects.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {
namespace {

bool start() {
  static const bool has_started = attempt([] {
    tooling::watch_for_fork();
    set_warning_sink(note);
    ledger().add({{"kind", "process"}, {"id", getpid()}, {"name", program_invocation_short_name}});
    hooked = onward_table();
    hook_features(mode_setting.get());
  });
  return has_started;
}

/// Gives each of the drivers' functions of one type a function of its own to stand for it.
template <class Wrapper, class Result, class... Args>
class Stands {
 public:
  static void* for_function(void* function) {
    static constexpr auto stands = []<std::size_t... I>(std::index_sequence<I...>) {
      return std::array{+[](Args... args) {
        return Wrapper{}(reinterpret_cast<Result (*)(Args...)>(functions_[I].load()), args...);
      }...};
    }
    (std::make_index_sequence<most>());
    for (std::size_t i = 0; function && i < most; ++i) {
      if (void* known = nullptr; functions_[i].compare_exchange_strong(known, function) || known == function)
        return reinterpret_cast<void*>(stands[i]);
    }
    return function;
  }

 private:
  static constexpr std::size_t most = 32;
  static inline std::array<std::atomic<void*>, most> functions_{};
};

struct ListPlatforms {
  cl_int operator()(cl_int (*own)(cl_uint, cl_platform_id*, cl_uint*), cl_uint room, cl_platform_id* platforms,
                    cl_uint* count) const {
    cl_uint found = 0;
    if (!count) count = &found;
    if (tooling::forked || !start()) return own(room, platforms, count);
    std::optional<cl_int> listed;
    attempt([&] { start_driver(reinterpret_cast<void*>(own), [&] { listed = own(room, platforms, count); }); });
    const cl_int status = listed ? *listed : own(room, platforms, count);
    for (cl_uint i = 0; status == CL_SUCCESS && platforms && i < std::min(room, *count); ++i)
      attempt([&] { attach(platforms[i], reinterpret_cast<void*>(own)); });
    return status;
  }
};

/// From version 2 of the loaders' extension on, a loader may keep a table of its own.
struct FindPlatformFunction {
  void* operator()(void* (*own)(cl_platform_id, const char*), cl_platform_id platform, const char* name) const {
    return attach_function(platform, name, own(platform, name));
  }
};

void* stand_for(std::string_view name, void* function);

struct FindFunction {
  void* operator()(void* (*own)(const char*), const char* name) const {
    void* function = own(name);
    if (!name) return function;
    note_lookup(name, function);
    return std::string_view(name).starts_with("clIcd") ? stand_for(name, function) : function;
  }
};

void* stand_for(std::string_view name, void* function) {
  if (name == "clGetExtensionFunctionAddress") return Stands<FindFunction, void*, const char*>::for_function(function);
  if (name == "clIcdGetPlatformIDsKHR")
    return Stands<ListPlatforms, cl_int, cl_uint, cl_platform_id*, cl_uint*>::for_function(function);
  if (name == "clIcdGetFunctionAddressForPlatformKHR")
    return Stands<FindPlatformFunction, void*, cl_platform_id, const char*>::for_function(function);
  return function;
}

}  // namespace

cl_icd_dispatch hooked{};

}  // namespace wavecl::layer

extern "C" void* wavecl_enter(const char* name, void* function) noexcept {
  using namespace wavecl::layer;
  return std::getenv(mode_setting.name) ? stand_for(name, function) : function;
}
