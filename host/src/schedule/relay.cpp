#include "schedule/relay.hpp"

#include <sched.h>

#include <wavecl/error.hpp>

namespace wavecl::detail {
namespace {

using namespace std::chrono_literals;

/// One turn of a busy wait. Now and then it gives way, in case the other thread needs this core.
void relax(unsigned& spins) {
  if (++spins % 256 == 0) std::this_thread::yield();
}

}  // namespace

bool Relay::is_possible() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1;
}

bool Relay::pass(DeviceWork& work, Queue& queue, std::uint64_t sequence, Workers& workers) {
  State state = state_.load(std::memory_order_acquire);
  if (state == State::stopped) {
    constexpr std::size_t long_run = 24;
    const std::size_t run = run_.load(std::memory_order_relaxed);
    run_.store((run + 1) % long_run, std::memory_order_relaxed);
    // The first few are left out, so that a loop that waits after each launch never reads the clock.
    if (run == 4) run_start_ = std::chrono::steady_clock::now();
    if (run + 1 != long_run || std::chrono::steady_clock::now() - run_start_ > long_run * 12us) return false;
    state_ = State::starting;
    try {
      workers.post([self = shared_from_this()] { self->serve(); });
    } catch (const Error&) {
      state_ = State::stopped;
    }
  }
  const std::uint64_t position = passed_.load(std::memory_order_relaxed);
  if (state != State::running || position - done_.load(std::memory_order_acquire) == entries_.size()) return false;
  Entry entry{work.detach(), &queue, sequence};
  if (!state_.compare_exchange_strong(state, State::passing)) return false;
  std::swap(entries_[position % entries_.size()], entry);
  passed_.store(position + 1, std::memory_order_release);
  state_.store(State::running, std::memory_order_release);
  return true;
}

void Relay::drain() const {
  const std::uint64_t passed = passed_.load(std::memory_order_acquire);
  const auto start = done_.load(std::memory_order_acquire) < passed ? std::chrono::steady_clock::now()
                                                                    : std::chrono::steady_clock::time_point{};
  for (unsigned spins = 0; done_.load(std::memory_order_acquire) < passed;) {
    // Far from the end, or if the driver is itself waiting for the device, there is time to sleep.
    const bool is_far =
        passed - done_.load(std::memory_order_relaxed) > 256 || std::chrono::steady_clock::now() - start > 5ms;
    is_far ? std::this_thread::sleep_for(100us) : relax(spins);
  }
}

void Relay::serve() {
  state_ = State::running;
  std::uint64_t done = done_;
  while (true) {
    const auto idle_since = std::chrono::steady_clock::now();
    std::uint64_t passed = done;
    for (unsigned spins = 0; (passed = passed_.load(std::memory_order_acquire)) == done; relax(spins)) {
      State running = State::running;
      if (std::chrono::steady_clock::now() - idle_since < 100us ||
          !state_.compare_exchange_strong(running, State::starting))
        continue;
      // Nothing more can be passed now, but something may just have been.
      if (passed_ != done) {
        state_ = State::running;
        continue;
      }
      for (Entry& entry : entries_) entry = {};
      state_ = State::stopped;
      return;
    }
    for (; done < passed; done_.store(++done, std::memory_order_release)) {
      const auto& [work, queue, sequence] = entries_[done % entries_.size()];
      // The next was written on another core. This fetches as much as a launch has.
      const auto* next = done + 1 < passed
                             ? reinterpret_cast<const char*>(entries_[(done + 1) % entries_.size()].work.get())
                             : nullptr;
      for (int line = 0; next && line < 15; ++line) __builtin_prefetch(next + 64 * static_cast<std::ptrdiff_t>(line));
      if (queue->refused_at != UINT64_MAX) continue;
      try {
        work->enqueue({.queue = queue->handle.get(), .queue_number = queue->number, .timed_queue = &queue->timed});
      } catch (...) {
        queue->refusal = std::current_exception();
        queue->refused_at = sequence;
      }
    }
  }
}

}  // namespace wavecl::detail
