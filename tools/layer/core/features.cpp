#include "layer/core/features.hpp"

#include "layer/core/dependencies.hpp"
#include "layer/core/objects.hpp"

namespace wavecl::layer {

void hook_features(std::string_view mode) {
  // A later hook stands in front of an earlier one.
  if (mode == "adapt") hook_program_cache();
  hook_objects();
  hook_dependencies();
  hook_builds();
  if (mode != "profile") hook_arguments();
  if (mode == "profile") hook_profiling();
  if (mode == "capture") hook_capturing();
  if (mode == "adapt") hook_adapting();
}

}  // namespace wavecl::layer
