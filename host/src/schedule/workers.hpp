#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace wavecl::detail {

/// Threads for host work. A job gets a new thread when none is idle, so a slow job holds up no other.
class Workers {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() { join(); }

  /// Throws `Error` if there is no thread and none can be started. The job must not throw.
  void post(std::function<void()> job);
  /// Runs what is queued and ends the threads; `post` starts new ones. A job may call this, or destroy the pool.
  void join();

 private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable wake;
    std::deque<std::function<void()>> jobs;
    std::vector<std::thread> threads;
    std::size_t idle = 0;
    std::size_t generation = 0;  ///< Threads of an earlier one leave when no job is queued.
  };
  static void work(const std::shared_ptr<Shared>& shared, std::size_t generation);

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace wavecl::detail
