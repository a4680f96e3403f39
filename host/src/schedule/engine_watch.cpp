// The watcher: one job that polls for the device commands and outside events that held commands wait for.
// Driver callbacks would not do, since some drivers never call them for a failed event.

#include <algorithm>

#include "schedule/engine.hpp"

namespace wavecl::detail {

bool Engine::poll(const Command& command) {
  if (command.state == Command::State::issued) command.lane->poll(command.sequence);
  return command.finished();
}

void Engine::wake_watcher() {
  watcher_wake_.notify_one();
  if (watching_) return;
  workers_.post([self = shared_from_this()] { self->watch(); });
  watching_ = true;
}

bool Engine::poll_lanes() {
  bool progress = false;
  // By position, since releasing a command may add a lane.
  for (std::size_t i = 0; i < lanes_.all().size(); ++i) {
    Lane& lane = lanes_.all()[i];
    while (!lane.watched.empty()) {
      const CommandPtr command = lane.watched.begin()->second;
      try {
        if (!command->finished()) lane.mark_for(command->sequence);
      } catch (const DriverError&) {
        lane.fail(std::current_exception());
      }
      if (!poll(*command)) break;
      lane.watched.erase(lane.watched.begin());
      release(command);
      progress = true;
    }
  }
  return progress;
}

bool Engine::poll_commands(Lock& lock) {
  bool progress = false;
  for (const CommandPtr& command : std::vector(polled_)) {
    std::exception_ptr cause;
    bool ended = true;
    const bool abandon = abandoning_ && command->held->abandonable;
    lock.unlock();
    try {
      ended = command->held->poll();
      if (!ended && abandon) throw Error("The context ended before the OpenCL event did. Complete the event first.");
    } catch (...) {
      cause = std::current_exception();
    }
    lock.lock();
    if (!ended && !cause) continue;
    std::erase(polled_, command);
    end(command, cause);
    progress = true;
  }
  return progress;
}

void Engine::watch() {
  using namespace std::chrono_literals;
  Lock guard = lock();
  auto last_progress = std::chrono::steady_clock::now();
  while (!polled_.empty() ||
         std::ranges::any_of(lanes_.all(), [](const Lane& lane) { return !lane.watched.empty(); })) {
    const bool lanes_moved = poll_lanes();
    if (poll_commands(guard) || lanes_moved) {
      last_progress = std::chrono::steady_clock::now();
      continue;
    }
    const auto quiet = std::chrono::steady_clock::now() - last_progress;
    watcher_wake_.wait_for(guard, std::clamp<std::chrono::nanoseconds>(quiet / 6, 20us, 1ms));
  }
  watching_ = false;
}

}  // namespace wavecl::detail
