#include "support/process.hpp"

#include <pthread.h>

#include <wavecl/error.hpp>

namespace wavecl::detail {

void watch_for_fork() {
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { forked = true; });
  require_own_process();
}

void refuse_after_fork() {
  throw DeviceError(
      "This process was made by fork() after its parent had used OpenCL, and drivers do not work in such a child. Fork "
      "before the first WaveCL call, or call exec() in the child.");
}

}  // namespace wavecl::detail
