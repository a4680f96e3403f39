// Waiting: for one command, for all of them, and at the end of a context or of the process.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <unordered_set>

#include "schedule/engine.hpp"
#include "support/background.hpp"
#include "support/process.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t most_ahead = 8 * Scheduler::checkpoint;

struct LiveEngines {
  std::mutex mutex;
  std::vector<std::weak_ptr<Engine>> engines;
};

LiveEngines& live_engines() {
  static auto* const live = new LiveEngines;
  return *live;
}

void drain_engines() {
  if (forked) return;
  std::unique_lock lock(live_engines().mutex);
  const auto engines = live_engines().engines;
  lock.unlock();
  for (const auto& engine : engines) {
    if (const auto alive = engine.lock()) alive->quiesce();
  }
  end_background();
}

/// If the main thread is the one to exit, its thread-local objects go before any static one, however late that was
/// made.
struct MainThreadDrain {
  MainThreadDrain() = default;
  MainThreadDrain(const MainThreadDrain&) = delete;
  MainThreadDrain& operator=(const MainThreadDrain&) = delete;
  ~MainThreadDrain() { drain_engines(); }
};

bool arm_main_thread() {
  if (gettid() != getpid()) return false;
  thread_local const MainThreadDrain drain;
  return true;
}
[[maybe_unused]] const bool main_thread_armed = arm_main_thread();

bool is_open(const Command& command) { return command.held->request.runner == Runner::caller; }

/// Notes that a thread waits for a command, for a scope.
class Awaiting {
 public:
  using Awaited = std::multimap<std::thread::id, const Command*>;

  Awaiting(Awaited& awaited, const Command* command)
      : awaited_(awaited), entry_(awaited.emplace(std::this_thread::get_id(), command)) {}
  Awaiting(const Awaiting&) = delete;
  Awaiting& operator=(const Awaiting&) = delete;
  ~Awaiting() { awaited_.erase(entry_); }

 private:
  Awaited& awaited_;
  Awaited::iterator entry_;
};

}  // namespace

void drain_before_exit() {
  arm_main_thread();
  std::atexit(drain_engines);
}

std::shared_ptr<Engine> Engine::create(DeviceList devices, bool profiling, bool record) {
  auto engine = std::make_shared<Engine>(std::move(devices), profiling, record);
  const std::lock_guard lock(live_engines().mutex);
  std::erase_if(live_engines().engines, [](const auto& entry) { return entry.expired(); });
  live_engines().engines.push_back(engine);
  drain_before_exit();
  return engine;
}

const Command* Engine::find_behind(const Command& command, const std::function<bool(const Command&)>& wanted) const {
  std::vector<const Command*> stack{&command};
  std::unordered_set<const Command*> seen;
  while (!stack.empty()) {
    const Command* next = stack.back();
    stack.pop_back();
    if (!next->held || !seen.insert(next).second) continue;
    if (wanted(*next)) return next;
    for (const CommandPtr& earlier : next->held->earlier) stack.push_back(earlier.get());
  }
  return nullptr;
}

bool Engine::refuse_deadlock(Lock& lock, const Command& command) {
  const Command* own = open_count_ == 0 ? nullptr : find_behind(command, [](const Command& each) {
    const Custody* custody = each.held->custody.get();
    return custody && custody->opener == std::this_thread::get_id() && !custody->handed_over;
  });
  if (!own) return false;
  // An access that was moved or copied may be on its way to another thread, which will close it.
  const std::shared_ptr<Custody> custody = own->held->custody;
  const std::uint64_t number = own->held->number;
  for (const auto end = Clock::now() + 10s; custody->copied && Clock::now() < end; lock.await_change(10ms)) {
    if (custody->handed_over || !scheduler_.unfinished().contains(number)) return true;
  }
  throw ArgumentError(
      "This would wait forever, for a host access that the same thread still holds. Let the result of host_access() "
      "or host_read() go out of scope first.");
}

void Engine::wait_if_brief(Lock& lock, Queue& queue) {
  if (!device(queue.device).quirks.launches_are_slow || !scheduler_.begin_emptying(queue)) return;
  bool ended_well = false;
  unlocked(lock, [&] {
    if (const IssueThread* issuer = issue_thread_of(queue)) issuer->drain(queue);
    ended_well = clFinish(queue.handle.get()) == CL_SUCCESS && queue.refused_at == UINT64_MAX;
  });
  scheduler_.emptied(queue, ended_well);
  advance(lock);
}

void Engine::wait_queue(Lock& lock, Queue& queue, std::uint64_t sequence) {
  if (queue.completed >= sequence) return;
  wait_if_brief(lock, queue);
  while (std::optional<Queue::Mark> mark = mark_for(lock, queue, sequence)) {
    const std::uint64_t marked = mark->sequence;
    unlocked(lock, [&] { await_event(std::exchange(mark->events, nullptr)->last.get(), device(queue.device).quirks); });
    read_queue(lock, queue, marked);
    // Another thread is failing a queue that this one has waited for.
    if (queue.completed < sequence) lock.await_change(100us);
  }
  scheduler_.rested(queue);
  if (IssueThread* issuer = issue_thread_of(queue)) issuer->rest();
  advance(lock);
}

void Engine::wait_until_issued(Lock& lock, const CommandPtr& command) {
  const auto is_on_host = [&] { return !command->is_on_queue() && !command->finished(); };
  if (!is_on_host()) return;
  const Awaiting awaiting(awaited_, command.get());
  // Waking a thread takes longer than a short message does, so at first this one polls by itself.
  const Clock::time_point spins_until = Clock::now() + 200us;
  while (is_on_host()) {
    const bool polls = !polled_.empty() || scheduler_.is_watching() || (!watching_ && scheduler_.is_pacing());
    if (polls && (!watching_ || Clock::now() < spins_until)) {
      poll_queues(lock);
      poll_commands(lock);
      advance(lock);
      if (!is_on_host()) continue;
      if (watching_) {
        unlocked(lock, std::this_thread::yield);
      } else {
        lock.await_change(1ms);
      }
    } else {
      lock.await_change();
    }
  }
}

void Engine::wait_quietly(Lock& lock, const CommandPtr& command) {
  wait_until_issued(lock, command);
  if (command->is_on_queue()) wait_queue(lock, *command->queue, command->sequence);
}

void Engine::wait_quietly(const CommandPtr& command) {
  Lock lock(*this);
  wait_quietly(lock, command);
}

void Engine::wait(const CommandPtr& command) {
  Lock lock(*this);
  if (!command->finished()) enter();
  while (refuse_deadlock(lock, *command)) continue;
  wait_quietly(lock, command);
  const std::exception_ptr failure = command->failure();
  if (!failure) return;
  std::erase(unreported_, failure);
  for (Queue& queue : scheduler_.queues()) queue.failure_reported = queue.failure_reported || queue.failure == failure;
  std::rethrow_exception(failure);
}

bool Engine::wait_patiently(const CommandPtr& command, std::chrono::duration<double> patience) {
  Lock lock(*this);
  const Clock::time_point start = Clock::now();
  while (!command->finished()) {
    const Clock::time_point now = Clock::now();
    if (command->is_on_queue() && !lent_queue_) {
      wait_queue(lock, *command->queue, command->sequence);
      break;
    }
    const auto is_stuck = [&](const Command& each) {
      if (!each.held->request.foreign || each.state() == Command::State::held) return false;
      const Custody* custody = each.held->custody.get();
      return now - each.started > patience ||
             (custody && custody->opener == std::this_thread::get_id() && !custody->copied);
    };
    if (find_behind(*command, is_stuck) || (lent_queue_ && now - std::max(start, last_progress_) > patience))
      return false;
    if (command->is_on_queue()) {
      mark_for(lock, *command->queue, command->sequence);
      read_queue(lock, *command->queue, command->sequence);
      advance(lock);
    }
    if (!command->finished()) lock.await_change(command->is_on_queue() ? 200us : 20ms);
  }
  return true;
}

bool Engine::holds_up(const Command& earlier, const Command& later) {
  const Lock lock(*this);
  return find_behind(later, [&](const Command& each) { return &each == &earlier; }) != nullptr;
}

bool Engine::holds_up(const Command& earlier, std::thread::id thread) {
  const Lock lock(*this);
  const auto [first, last] = awaited_.equal_range(thread);
  return std::any_of(first, last, [&](const auto& entry) {
    return !entry.second || find_behind(*entry.second, [&](const Command& each) { return &each == &earlier; });
  });
}

bool Engine::waits_on_outside() {
  const Lock lock(*this);
  return open_count_ != 0 || !polled_.empty();
}

std::size_t Engine::device_of(const Command& command) {
  const Lock lock(*this);
  return command.queue ? command.queue->device : command.held ? command.held->request.device : 0;
}

// It keeps a caller from running unboundedly far ahead of a queue, which takes memory in the driver.
void Engine::throttle(Lock& lock, const Command& command) {
  for (std::size_t i = 0; i < scheduler_.queues().size(); ++i) read_queue(lock, scheduler_.queues()[i], UINT64_MAX);
  const std::uint64_t sequence = command.sequence - std::min(command.sequence, most_ahead);
  while (const std::optional<Queue::Mark> mark = mark_for(lock, *command.queue, sequence)) {
    unlocked(lock, [&] { await_event(mark->events->last.get(), device(command.queue->device).quirks); });
    read_queue(lock, *command.queue, mark->sequence);
    scheduler_.litter.push_back(mark->events);
  }
  advance(lock);
}

void Engine::limit_fan_in(Lock& lock, const CommandPtr& command) {
  constexpr std::size_t usual_fan_in = 16;
  if (command->state() != Command::State::held || command->held->request.runner == Runner::caller) return;
  if (command->held->after.size() > usual_fan_in) wide_edges_ += command->held->after.size();
  if (wide_edges_ <= most_ahead << failed_waits_) return;
  wide_edges_ = 0;
  bool has_ended = false;
  unlocked(lock, [&] { has_ended = wait_patiently(command, std::chrono::seconds(0)); });
  // Finding that it is behind the caller's code takes a search, so that is tried ever more seldom.
  failed_waits_ = has_ended ? 0 : std::min(failed_waits_ + 1, 32);
}

void Engine::let_catch_up(Lock& lock) {
  // Launches that follow held ones are held too, so a quick caller would never see the last of them go.
  while (scheduler_.is_catching_up() ||
         (scheduler_.unfinished().size() > most_ahead && scheduler_.is_pacing() && !lent_queue_)) {
    if (!watching_) poll_queues(lock);
    // It sleeps, since being woken for each command would slow the thread that issues them.
    if (scheduler_.has_next()) {
      advance(lock);
    } else {
      // Each waking takes a core from a CPU device, and a full backlog lasts far longer than the long nap.
      const Clock::duration nap = watching_ && !scheduler_.is_catching_up() ? 8ms : 100us;
      unlocked(lock, [nap] { std::this_thread::sleep_for(nap); });
    }
  }
}

std::exception_ptr Engine::finish(Lock& lock) {
  const std::uint64_t last = scheduler_.last_number();
  const auto& unfinished = scheduler_.unfinished();
  for (auto next = unfinished.begin(); open_count_ != 0 && next != unfinished.end();) {
    const CommandPtr command = next->second;
    next = is_open(*command) && refuse_deadlock(lock, *command) ? unfinished.begin() : std::next(next);
  }
  {
    const Awaiting awaiting(awaited_, nullptr);
    while (!unfinished.empty() && unfinished.begin()->first <= last)
      wait_until_issued(lock, CommandPtr(unfinished.begin()->second));
  }
  for (std::size_t i = 0; i < scheduler_.queues().size(); ++i) {
    Queue& queue = scheduler_.queues()[i];
    wait_queue(lock, queue, queue.submitted);
    if (queue.failure && !std::exchange(queue.failure_reported, true)) unreported_.push_back(queue.failure);
  }
  std::exception_ptr first = unreported_.empty() ? nullptr : unreported_.front();
  if (first)
    scheduler_.litter.push_back(
        std::make_shared<const std::vector<std::exception_ptr>>(std::exchange(unreported_, {})));
  return first;
}

std::exception_ptr Engine::finish() {
  enter();
  Lock lock(*this);
  return finish(lock);
}

void Engine::quiesce() noexcept {
  if (forked) return;
  try {
    enter();
    Lock lock(*this);
    ++quiescing_;
    watcher_wake_.notify_one();
    // A host access may outlive the context, and what is behind it runs when it closes.
    const auto is_behind_open = [&](const auto& entry) {
      return open_count_ != 0 && find_behind(*entry.second, is_open);
    };
    {
      const Awaiting awaiting(awaited_, nullptr);
      while (!std::ranges::all_of(scheduler_.unfinished(), is_behind_open)) lock.await_change();
    }
    const bool whole = scheduler_.unfinished().empty();
    const std::exception_ptr failure = whole ? finish(lock) : nullptr;
    unlocked(lock, [&] {
      if (failure) warn(fmt::format("A failure was never waited for. {}", describe(failure)));
      if (whole) workers_.join();
    });
    --quiescing_;
  } catch (const std::exception& error) {
    warn(fmt::format("A context ended with commands pending. {}", error.what()));
  }
}

Graph Engine::graph() {
  enter();
  if (!recorder_) throw ArgumentError("No graph was recorded. Make the context with {.record_graph = true}.");
  Lock lock(*this);
  if (profiling_) {
    for (const auto& [number, command] : std::map(scheduler_.unfinished())) {
      if (open_count_ == 0 || !find_behind(*command, is_open)) wait_quietly(lock, command);
    }
    for (std::size_t i = 0; i < scheduler_.queues().size(); ++i)
      wait_queue(lock, scheduler_.queues()[i], scheduler_.queues()[i].submitted);
  }
  Recorder::Snapshot snapshot = recorder_->snapshot(profiling_);
  lock.unlock();
  return std::move(snapshot).graph();
}

std::chrono::duration<double> Engine::duration(const CommandPtr& command) {
  enter();
  if (!profiling_) throw ArgumentError("Times are not recorded. Make the context with {.profiling = true}.");
  wait(command);
  const auto [start, end] = run_time(*command);
  return end - start;
}

}  // namespace wavecl::detail
