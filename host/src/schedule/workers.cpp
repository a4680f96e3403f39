#include "schedule/workers.hpp"

#include <wavecl/error.hpp>

#include "support/process.hpp"

namespace wavecl::detail {

void Workers::work(const std::shared_ptr<Shared>& shared, std::size_t generation) {
  std::unique_lock lock(shared->mutex);
  while (true) {
    ++shared->idle;
    shared->wake.wait(lock, [&] { return !shared->jobs.empty() || shared->generation != generation; });
    --shared->idle;
    if (shared->jobs.empty()) return;
    std::function<void()> job = std::move(shared->jobs.front());
    shared->jobs.pop_front();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
  }
}

void Workers::post(std::function<void()> job) {
  constexpr std::size_t most_threads = 256;
  const std::lock_guard lock(shared_->mutex);
  if (shared_->idle <= shared_->jobs.size() && shared_->threads.size() < most_threads) {
    try {
      shared_->threads.emplace_back(work, shared_, shared_->generation);
    } catch (const std::system_error& error) {
      if (shared_->threads.empty()) {
        throw Error(std::string("No thread could be started for host work: ") + error.what() +
                    ". Raise the process's limits.");
      }
    }
  }
  shared_->jobs.push_back(std::move(job));
  shared_->wake.notify_one();
}

void Workers::join() {
  if (forked) return;
  std::vector<std::thread> threads;
  {
    const std::lock_guard lock(shared_->mutex);
    threads.swap(shared_->threads);
    ++shared_->generation;
    shared_->wake.notify_all();
  }
  for (std::thread& thread : threads) thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
}

}  // namespace wavecl::detail
