// Learning what has ended. The watcher is one job that polls for the device commands and outside events that held
// commands wait for. Driver callbacks would not do, since some drivers never call them for a failed event.

#include <fmt/core.h>

#include <algorithm>

#include "device/simulator.hpp"
#include "schedule/engine.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

std::exception_ptr queue_failure(const Queue& queue, const std::exception_ptr& cause) {
  return std::make_exception_ptr(
      CommandError(fmt::format("Device work on queue '{}' failed. {}", queue.name, describe(cause)), cause));
}

}  // namespace

std::exception_ptr Engine::find_mark(Lock& lock, Queue& queue, std::uint64_t sequence, Queue::Mark& mark) {
  const Queue::Mark* known = queue.mark_for(sequence);
  mark = known ? *known : Queue::Mark{queue.submitted, nullptr};
  if (known && mark.events->flushed) return nullptr;
  std::exception_ptr error = unlocked(lock, [&] {
    const auto exclusive = lock_simulator(simulated_);
    std::shared_ptr<const DriverEvents> events = std::move(mark.events);
    if (!events) {
      if (const IssueThread* issuer = issue_thread_of(queue)) issuer->drain(queue);
      const auto marker = std::make_shared<DriverEvents>();
      check(clEnqueueMarkerWithWaitList(queue.handle.get(), 0, nullptr, marker->last.out()), "mark a command queue");
      events = marker;
    }
    check(clFlush(queue.handle.get()), "flush a command queue");
    events->flushed = true;
    mark.events = std::move(events);
  });
  if (!known && !error) scheduler_.marked(queue, mark.sequence, mark.events);
  return error;
}

std::optional<Queue::Mark> Engine::mark_for(Lock& lock, Queue& queue, std::uint64_t sequence) {
  while (queue.closed && !queue.failure) lock.await_change();
  if (queue.completed >= sequence) return std::nullopt;
  Queue::Mark mark{};
  const std::exception_ptr error = find_mark(lock, queue, sequence, mark);
  if (error) fail_queue(lock, queue, queue_failure(queue, error));
  return error ? std::nullopt : std::optional(std::move(mark));
}

void Engine::read_queue(Lock& lock, Queue& queue, std::uint64_t sequence) {
  while (std::optional<Scheduler::Question> question = scheduler_.next_question(queue, sequence)) {
    Queue& asked = *question->queue;
    if (question->inherited) {
      asked.failure_reported = true;  // It is that of the queue where it began.
      fail_queue(lock, asked, question->inherited);
      continue;
    }
    // Where every command has an event, those up to the next link are asked for in one go.
    constexpr std::size_t most_at_once = 256;
    const std::uint64_t last =
        std::min(&asked == &queue ? sequence : 0, asked.links.empty() ? UINT64_MAX : asked.links.front().sequence - 1);
    std::vector<Queue::Mark> marks{std::move(question->mark)};
    while (marks.size() < std::min(asked.marks.size(), most_at_once) && asked.marks[marks.size()].sequence <= last)
      marks.push_back(asked.marks[marks.size()]);
    std::uint64_t sound = 0;
    cl_int status = CL_COMPLETE;
    const std::exception_ptr error = unlocked(lock, [&] {
      const auto exclusive = lock_simulator(simulated_);
      for (const Queue::Mark& mark : std::exchange(marks, {})) {
        if ((status = mark.events->status()) != CL_COMPLETE) break;
        if (mark.sequence >= asked.refused_at) std::rethrow_exception(asked.refusal);
        sound = mark.sequence;
      }
      if (status < CL_COMPLETE) throw_driver_error(status, "run a command");
    });
    if (!asked.failure) scheduler_.reached(asked, sound);
    if (error) fail_queue(lock, asked, queue_failure(asked, error));
    if (status > CL_COMPLETE) return;
  }
}

void Engine::fail_queue(Lock& lock, Queue& queue, const std::exception_ptr& failure) {
  if (std::exchange(queue.closed, true)) return;
  while (queue.state != Queue::State::free) lock.await_change();
  // The commands may still be using host memory that their callers free on hearing of the failure.
  unlocked(lock, [&] {
    const auto exclusive = lock_simulator(simulated_);
    if (const IssueThread* issuer = issue_thread_of(queue)) issuer->drain(queue);
    clFinish(queue.handle.get());
  });
  scheduler_.failed(queue, failure);
  changed_.notify_all();
}

bool Engine::poll(const CommandPtr& command, bool insist) {
  if (!command->is_on_queue() || command->finished()) return command->finished();
  Lock lock(*this);
  if (insist) mark_for(lock, *command->queue, command->sequence);
  read_queue(lock, *command->queue, command->sequence);
  advance(lock);
  return command->finished();
}

bool Engine::poll_all() {
  enter();
  Lock lock(*this);
  bool is_idle = true;
  for (std::size_t i = 0; i < scheduler_.queues().size(); ++i) {
    Queue& queue = scheduler_.queues()[i];
    if (mark_for(lock, queue, queue.submitted)) read_queue(lock, queue, UINT64_MAX);
    is_idle = is_idle && queue.completed >= queue.submitted;
  }
  advance(lock);
  return is_idle && scheduler_.unfinished().empty();
}

void Engine::refresh() {
  Lock lock(*this);
  // By position, since a queue may be added while the lock is released.
  for (std::size_t i = 0; i < scheduler_.queues().size(); ++i) read_queue(lock, scheduler_.queues()[i], UINT64_MAX);
  advance(lock);
}

EventHandle Engine::driver_event(const CommandPtr& command) {
  Lock lock(*this);
  const auto mark = command->is_on_queue() ? mark_for(lock, *command->queue, command->sequence) : std::nullopt;
  advance(lock);
  lock.unlock();
  return mark ? mark->events->last : EventHandle{};
}

void Engine::wake_watcher(Lock& lock) {
  last_progress_ = Clock::now();
  if (std::exchange(watcher_dozes_, false)) watcher_wake_.notify_one();
  if (std::exchange(watching_, true)) return;
  // Without a thread, those who wait do the watcher's work.
  if (unlocked(lock, [this] { workers_.post([self = shared_from_this()] { self->watch(); }); })) watching_ = false;
}

bool Engine::poll_queues(Lock& lock) {
  bool progress = false;
  for (std::size_t i = 0; i < scheduler_.queues().size(); ++i) {
    Queue& queue = scheduler_.queues()[i];
    if (!queue.paced.empty()) read_queue(lock, queue, UINT64_MAX);
    if (queue.watched.empty() || queue.closed) continue;
    const std::uint64_t sequence = queue.watched.begin()->first;
    mark_for(lock, queue, sequence);
    read_queue(lock, queue, sequence);
    progress = progress || queue.completed >= sequence;
  }
  return progress;
}

bool Engine::poll_commands(Lock& lock) {
  if (polled_.empty() || std::exchange(polling_, true)) return false;
  bool progress = false;
  for (const CommandPtr& command : std::vector(polled_)) {
    bool over = false;
    const bool abandon = quiescing_ != 0 && command->held->request.abandonable;
    const std::exception_ptr error = unlocked(lock, [&] {
      over = command->held->request.poll();
      if (!over && abandon) throw Error("The context ended before the OpenCL event did. Complete the event first.");
    });
    if (!over && !error) continue;
    std::erase(polled_, command);
    end(command, error);
    progress = true;
  }
  polling_ = false;
  return progress;
}

void Engine::watch() {
  using namespace std::chrono_literals;
  Lock lock(*this);
  while (true) {
    const bool queues_moved = poll_queues(lock);
    if (poll_commands(lock) || queues_moved || scheduler_.has_next()) {
      advance(lock);
      last_progress_ = Clock::now();
      continue;
    }
    // It stays a little after the last, since starting it again costs more than a message does.
    const Clock::duration quiet = Clock::now() - last_progress_;
    const bool is_awaited = !polled_.empty() || scheduler_.is_watching();
    const bool only_paces = !is_awaited && scheduler_.is_pacing();
    if (!is_awaited && !only_paces && (quiet > 2ms || quiescing_ != 0)) break;
    const Clock::duration nap = only_paces ? 1ms : std::clamp<Clock::duration>(quiet / 6, 20us, 1ms);
    watcher_dozes_ = nap > 50us;
    watcher_wake_.wait_for(lock.native(), nap);
  }
  watching_ = watcher_dozes_ = false;
}

}  // namespace wavecl::detail
