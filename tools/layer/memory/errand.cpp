#include "layer/memory/errand.hpp"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "tooling/driver.hpp"

namespace wavecl::layer {
namespace {

std::atomic<int> open_errands{0};
std::atomic<bool> is_ending{false};

void await_errands() {
  is_ending = true;
  // A callback may have ended the process from within an errand, or one may be behind a kernel that never ends.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (open_errands != 0 && !tooling::forked && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace

Errand::Errand() {
  // It is registered after the driver's own handlers, and so runs before them.
  static const bool is_watched = std::atexit(await_errands) == 0;
  ++open_errands;
  is_allowed_ = is_watched && !is_ending;
}

Errand::~Errand() { --open_errands; }

}  // namespace wavecl::layer
