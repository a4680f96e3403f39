#include "schedule/issue_thread.hpp"

#include <sched.h>

#include <wavecl/error.hpp>

namespace wavecl::detail {
namespace {

using namespace std::chrono_literals;

/// Moving the driver's data to another core costs about what the thread saves in this many launches.
constexpr std::size_t long_run = 256;

/// One turn of a busy wait. It spares a thread that shares this core, and now and then gives way to one that needs it.
void relax(unsigned& spins) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
  if (++spins % 64 == 0) std::this_thread::yield();
}

}  // namespace

bool IssueThread::is_possible() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1;
}

void IssueThread::rest() {
  if (const std::size_t run = run_.exchange(0); run != 0) last_run_was_long_ = run >= long_run;
}

bool IssueThread::is_worth_starting(std::size_t run) {
  constexpr std::size_t lap = 8;
  if (run % lap != 0 || (run < long_run && !last_run_was_long_)) return false;
  const Clock::time_point now = Clock::now();
  return now - lap_start_.exchange(now) < lap * 12us;
}

bool IssueThread::pass(DeviceWork& work, Queue& queue, std::uint64_t sequence, Workers& workers) {
  const std::size_t run = run_.load(std::memory_order_relaxed) + 1;
  run_.store(run, std::memory_order_relaxed);
  State state = state_.load(std::memory_order_acquire);
  if (state == State::stopped && is_worth_starting(run) && state_.compare_exchange_strong(state, State::changing)) {
    try {
      workers.post([self = shared_from_this()] { self->serve(); });
    } catch (const Error&) {
      state_ = State::stopped;
    }
  }
  // Until the thread is there, callers go on by themselves.
  if (state < State::running) return false;
  Entry entry{work.detach(), &queue, sequence};
  for (unsigned spins = 0; !state_.compare_exchange_weak(state = State::running, State::passing); relax(spins)) {
    if (state < State::running) return false;
  }
  const std::uint64_t position = passed_.load(std::memory_order_relaxed);
  const bool has_room = position - done_.load(std::memory_order_acquire) < entries_.size();
  if (has_room) {
    std::swap(entries_[position % entries_.size()], entry);
    passed_for_.at(queue.number).store(position + 1, std::memory_order_release);
    passed_.store(position + 1, std::memory_order_release);
  }
  state_.store(State::running, std::memory_order_release);
  return has_room;
}

void IssueThread::drain(const Queue& queue) const {
  if (queue.number >= passed_for_.size()) return;
  const std::uint64_t passed = passed_for_[queue.number].load(std::memory_order_acquire);
  // Far from the end there is time to sleep, and so there is if the driver is itself waiting for the device.
  constexpr std::uint64_t far = 64;
  constexpr unsigned most_spins = 50'000;
  std::uint64_t done = 0;
  for (unsigned spins = 0; (done = done_.load(std::memory_order_acquire)) < passed;)
    passed - done > far || spins > most_spins ? std::this_thread::sleep_for(100us) : relax(spins);
}

bool IssueThread::await_work(std::uint64_t done) {
  const Clock::time_point start = Clock::now();
  for (unsigned spins = 0; passed_.load(std::memory_order_acquire) == done; relax(spins)) {
    State running = State::running;
    if (Clock::now() - start < 100us || !state_.compare_exchange_strong(running, State::changing)) continue;
    // Nothing more can be passed now, but something may just have been.
    const bool stops = passed_ == done;
    for (std::size_t i = 0; stops && i < entries_.size(); ++i) entries_[i] = {};
    state_ = stops ? State::stopped : State::running;
    return !stops;
  }
  return true;
}

void IssueThread::serve() {
  state_ = State::running;
  for (std::uint64_t done = done_; await_work(done);) {
    for (const std::uint64_t passed = passed_; done < passed; done_.store(++done, std::memory_order_release)) {
      // The next was written on another core. This fetches as many lines as a launch has.
      const void* next = done + 1 < passed ? entries_[(done + 1) % entries_.size()].work.get() : nullptr;
      for (std::size_t line = 0; next && line < 15; ++line)
        __builtin_prefetch(static_cast<const char*>(next) + 64 * line);
      const auto& [work, queue, sequence] = entries_[done % entries_.size()];
      if (queue->refused_at != UINT64_MAX) continue;
      try {
        work->enqueue({.queue = queue->handle.get(),
                       .queue_number = queue->number,
                       .timed_queue = &queue->timed,
                       .kept = &queue->kept});
      } catch (...) {
        queue->refusal = std::current_exception();
        queue->refused_at = sequence;
      }
    }
  }
}

}  // namespace wavecl::detail
