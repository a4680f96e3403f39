// What a loader sees of the layer, and the functions through which the layer reaches the driver.

#include <unistd.h>

#include <algorithm>

#include "layer/hooks.hpp"
#include "layer/ledger.hpp"

namespace wavecl::layer {
namespace {

cl_icd_dispatch below{};
const cl_icd_dispatch& onward() { return below; }
void (*exit_work)() = nullptr;

struct ExitWatch {
  ExitWatch() = default;
  ExitWatch(const ExitWatch&) = delete;
  ExitWatch& operator=(const ExitWatch&) = delete;
  ~ExitWatch() {
    if (exit_work && !tooling::forked) attempt(exit_work);
  }
};

void start(const std::string& mode) {
  tooling::watch_for_fork();
  set_warning_sink(note);
  ledger().add({{"kind", "process"}, {"id", getpid()}, {"name", program_invocation_short_name}});
  // A later hook stands in front of an earlier one.
  if (mode == "adapt") hook_binary_cache();
  hook_objects();
  hook_dependencies();
  if (mode == "profile") hook_profiling();
  if (mode == "capture") hook_capturing();
  if (mode == "adapt") hook_adapting();
  watch_main_thread();
}

}  // namespace

cl_icd_dispatch hooked{};

void at_main_exit(void (*work)()) { exit_work = work; }

void watch_main_thread() {
  if (gettid() != getpid()) return;
  thread_local const ExitWatch watch;
}

}  // namespace wavecl::layer

WAVECL_CALLS(WAVECL_FORWARD)

cl_int clGetLayerInfo(cl_layer_info what, std::size_t room, void* value, std::size_t* size) {
  using wavecl::layer::answer;
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (what == CL_LAYER_API_VERSION) return answer(&version, sizeof version, room, value, size);
  return what == CL_LAYER_NAME ? answer("WaveCL", sizeof "WaveCL", room, value, size) : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* own_count, const cl_icd_dispatch** own) {
  using namespace wavecl::layer;
  if (!target || !own_count || !own) return CL_INVALID_VALUE;
  *own_count = std::min<cl_uint>(count, sizeof below / sizeof(void*));
  *own = target;
  // A process may have two loaders, or the layer twice in its list. Only the first is followed.
  static std::atomic<bool> started{false};
  if (mode_setting.get().empty() || started.exchange(true)) return CL_SUCCESS;
  std::memcpy(&below, target, *own_count * sizeof(void*));
  hooked = below;
  if (attempt([] { start(mode_setting.get()); })) *own = &hooked;
  return CL_SUCCESS;
}
