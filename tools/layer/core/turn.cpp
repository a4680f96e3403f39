#include "layer/core/turn.hpp"

#include <chrono>
#include <thread>

#include "layer/core/commands.hpp"

namespace wavecl::layer {

bool Turn::await(SeenQueue& queue) {
  const auto start = std::chrono::steady_clock::now();
  for (int users = queue.users; users < 0 || !queue.users.compare_exchange_weak(users, users + 1);
       users = queue.users) {
    // The other call may be waiting for a lock of the driver's that this thread holds.
    if (std::chrono::steady_clock::now() - start > std::chrono::seconds(10)) return false;
    std::this_thread::yield();
  }
  return true;
}

void hook_turns() {
  each_other_command([]<class Tag>(Tag) {
    hook<Tag::call>([](auto next, cl_command_queue handle, auto... rest) {
      const Turn turn(known<SeenQueue>().find(handle), false);
      return next(handle, rest...);
    });
  });
}

}  // namespace wavecl::layer
