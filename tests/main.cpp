#define DOCTEST_CONFIG_IMPLEMENT
// PoCL lets a kernel divide by zero through a handler of its own, which doctest's would replace.
#define DOCTEST_CONFIG_NO_POSIX_SIGNALS
#include <doctest/doctest.h>
#include <pthread.h>

#include <cstdlib>

#include "skips.hpp"

int main(int argc, char** argv) {
  // Told not to optimise, PoCL keeps every temporary of every work-item on the stack of one of its threads.
  if (pthread_attr_t wide; std::getenv("POCL_EXTRA_BUILD_FLAGS") && pthread_attr_init(&wide) == 0) {
    pthread_attr_setstacksize(&wide, std::size_t{64} << 20);
    pthread_setattr_default_np(&wide);
    pthread_attr_destroy(&wide);
  }
  return testing::run_tests(argc, argv);
}
