#include "layer/core/features.hpp"

#include "layer/core/dependencies.hpp"
#include "layer/core/disguise.hpp"
#include "layer/core/turn.hpp"

namespace wavecl::layer {

void hook_features(std::string_view mode) {
  // A later hook stands in front of an earlier one.
  if (mode == "adapt") hook_program_cache();
  hook_objects();
  hook_dependencies();
  hook_builds();
  if (mode == "adapt") hook_allocations();
  if (mode != "profile") hook_arguments();
  if (mode != "capture") hook_queue_count();
  if (mode == "profile") hook_profiling();
  if (mode == "capture") hook_capturing();
  if (mode != "adapt") return;
  hook_disguises();
  hook_turns();
  hook_staging();
  hook_adapting();
  hook_memory_uses();
}

void start_driver(const void* inside, const std::function<void()>& list) {
  const std::string mode = mode_setting.get();
  if (mode == "adapt") {
    start_driver_quickly(inside, list);
  } else if (mode == "profile") {
    time_driver_start(list);
  } else {
    list();
  }
}

}  // namespace wavecl::layer
