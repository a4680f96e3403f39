#include "layer/adapt/queue_state.hpp"

#include <thread>

#include "tooling/driver.hpp"

namespace wavecl::layer {

using namespace std::chrono_literals;

tooling::EventHandle pace(QueueState& queue, cl_command_queue handle, float load) {
  constexpr std::size_t least_ahead = 8;
  if (load == 0 || !queue.may_wait) {
    queue.milestone = {};
    return {};
  }
  queue.load_since += load;
  if (++queue.launches_since < least_ahead || queue.load_since < 1) return {};
  queue.launches_since = 0;
  queue.load_since = 0;
  tooling::EventHandle next;
  if (clEnqueueMarkerWithWaitList(handle, 0, nullptr, next.out()) != CL_SUCCESS || clFlush(handle) != CL_SUCCESS)
    return {};
  return std::exchange(queue.milestone, std::move(next));
}

void await_milestone(const tooling::EventHandle& milestone, QueueState& queue) {
  const auto start = std::chrono::steady_clock::now();
  while (queue.may_wait && tooling::event_status(milestone.get()) > CL_COMPLETE) {
    // The queue may be waiting for something that the program has yet to do.
    if (std::chrono::steady_clock::now() - start > 5s) queue.may_wait = false;
    std::this_thread::sleep_for(50us);
  }
}

}  // namespace wavecl::layer
