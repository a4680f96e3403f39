#include "support/background.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

namespace wavecl::detail {
namespace {

struct Background {
  std::mutex mutex;
  std::condition_variable idle;
  std::deque<std::function<void()>> jobs;
  std::thread::id worker;  ///< It ends when there are no jobs.
  bool ended = false;

  void work() {
    std::unique_lock lock(mutex);
    while (!jobs.empty() && !ended) {
      std::function<void()> job = std::move(jobs.front());
      jobs.pop_front();
      lock.unlock();
      std::exchange(job, nullptr)();
      lock.lock();
    }
    worker = {};
    idle.notify_all();
  }
};

/// Never destroyed, since it is needed while the process exits.
Background& background() {
  static auto* const instance = new Background;
  return *instance;
}

}  // namespace

bool run_in_background(std::function<void()> job) {
  Background& state = background();
  const std::lock_guard lock(state.mutex);
  if (state.ended) return false;
  if (state.worker == std::thread::id()) {
    try {
      std::thread thread(&Background::work, &state);
      state.worker = thread.get_id();
      thread.detach();
    } catch (const std::system_error&) {
      return false;
    }
  }
  state.jobs.push_back(std::move(job));
  return true;
}

void end_background() {
  Background& state = background();
  std::unique_lock lock(state.mutex);
  state.ended = true;
  // A warning sink that exits does so on that very thread.
  state.idle.wait(lock,
                  [&] { return state.worker == std::thread::id() || state.worker == std::this_thread::get_id(); });
}

}  // namespace wavecl::detail
