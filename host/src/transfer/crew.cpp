#include "transfer/crew.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "support/process.hpp"

namespace wavecl::detail {
namespace {

class Crew {
 public:
  /// Does the parts from `first` on. False if the crew has another job.
  bool try_to_run(std::size_t first, std::size_t count, const std::function<void(std::size_t)>& work) {
    if (is_taken_.exchange(true)) return false;
    work_ = &work;
    count_ = count;
    unfinished_ = count - first;
    unclaimed_ = count - first;
    call_for_help();
    while (do_part()) {
    }
    while (unfinished_ != 0) std::this_thread::yield();
    is_taken_ = false;
    return true;
  }

 private:
  bool do_part() {
    for (std::size_t left = unclaimed_; left != 0;) {
      // The job cannot end, nor another begin, while a part of it is claimed.
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      (*work_)(count_ - left);
      --unfinished_;
      return true;
    }
    return false;
  }

  /// Waking or starting a thread takes as long as a part does. So the caller gets only one, and that gets the others.
  void call_for_help() {
    if (!std::exchange(is_started_, true) && crew_size() > 1) {
      start_quiet_thread([this] {
        for (std::size_t i = 2; i < crew_size(); ++i) start_quiet_thread([this] { serve(); });
        serve();
      });
    }
    if (sleepers_ != 0) wake_.notify_one();
  }

  [[noreturn]] void serve() {
    // A transfer is many jobs, with less than this between them.
    constexpr std::chrono::microseconds alertness{250};
    using Clock = std::chrono::steady_clock;
    while (true) {
      for (auto last = Clock::now(); Clock::now() - last < alertness;) {
        if (do_part()) {
          last = Clock::now();
        } else {
          std::this_thread::yield();
        }
      }
      std::unique_lock lock(mutex_);
      ++sleepers_;
      // A call that is missed costs only this thread's help.
      wake_.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions)
      const bool others_sleep = --sleepers_ != 0;
      lock.unlock();
      if (others_sleep && is_taken_) wake_.notify_all();
    }
  }

  std::atomic<bool> is_taken_{false};
  // The thread that has taken the crew writes these three.
  bool is_started_ = false;
  const std::function<void(std::size_t)>* work_ = nullptr;
  std::size_t count_ = 0;

  std::atomic<std::size_t> unclaimed_{0};
  std::atomic<std::size_t> unfinished_{0};
  std::atomic<std::size_t> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable wake_;
};

}  // namespace

std::size_t crew_size() {
  static const std::size_t size = [] {
    cpu_set_t allowed;
    const auto cores =
        static_cast<std::size_t>(sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 16);
    // Some are left for the driver's own threads.
    return std::min<std::size_t>(cores - cores / 4, 12);
  }();
  return size;
}

void share_out(std::size_t count, const std::function<void(std::size_t)>& work) {
  // Never destroyed, since its threads never end.
  static auto* const crew = new Crew;
  for (std::size_t next = 0; next < count; ++next) {
    if (count - next > 1 && !forked && crew->try_to_run(next, count, work)) return;
    work(next);
  }
}

bool start_quiet_thread(std::function<void()> work) noexcept {
  sigset_t quiet;
  sigset_t before;
  sigfillset(&quiet);
  // These are a thread's own. A program may handle them to fill pages on demand.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&quiet, fault);
  pthread_sigmask(SIG_SETMASK, &quiet, &before);
  bool has_started = true;
  try {
    std::thread(std::move(work)).detach();
  } catch (const std::exception&) {
    has_started = false;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return has_started;
}

}  // namespace wavecl::detail
