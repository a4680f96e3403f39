// Waiting: for one command, for all of them, and at the end of a context or of the process.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_set>

#include "schedule/engine.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

struct LiveEngines {
  std::mutex mutex;
  std::vector<std::weak_ptr<Engine>> engines;
  pid_t process = getpid();
};

LiveEngines& live_engines() {
  static auto* const live = new LiveEngines;
  return *live;
}

/// A context in a static variable would wait for its commands only after the driver's own statics are gone, and a
/// driver that compiles on demand then crashes. The main thread's thread-local objects go before any static.
struct ExitDrain {
  ExitDrain() = default;
  ExitDrain(const ExitDrain&) = delete;
  ExitDrain& operator=(const ExitDrain&) = delete;
  ~ExitDrain() {
    if (gettid() != live_engines().process) return;
    std::unique_lock lock(live_engines().mutex);
    const auto engines = live_engines().engines;
    lock.unlock();
    for (const auto& engine : engines) {
      if (const auto alive = engine.lock()) alive->quiesce();
    }
  }
};

bool arm_exit_drain() {
  thread_local const ExitDrain drain;
  return true;
}
const bool exit_drain_armed = arm_exit_drain();

}  // namespace

std::shared_ptr<Engine> Engine::create(DeviceList devices, bool profiling, bool record) {
  auto engine = std::make_shared<Engine>(std::move(devices), profiling, record);
  const std::lock_guard lock(live_engines().mutex);
  std::erase_if(live_engines().engines, [](const auto& entry) { return entry.expired(); });
  if (exit_drain_armed) live_engines().engines.push_back(engine);
  return engine;
}

bool Engine::behind_open(const CommandPtr& command, bool own_thread) const {
  if (open_count_ == 0 || command->state != Command::State::held) return false;
  std::vector<const Command*> stack{command.get()};
  std::unordered_set<const Command*> seen;
  while (!stack.empty()) {
    const Command* next = stack.back();
    stack.pop_back();
    if (next->state != Command::State::held || !seen.insert(next).second) continue;
    const Held& held = *next->held;
    if (held.runner == Held::Runner::caller && (!own_thread || held.opener == std::this_thread::get_id())) return true;
    for (const Dependency& dependency : held.order.after) stack.push_back(dependency.command.get());
  }
  return false;
}

void Engine::refuse_deadlock(const CommandPtr& command) const {
  if (!behind_open(command, true)) return;
  throw ArgumentError(
      "This would wait forever, for a host access that the same thread still holds. Let the result of host_access() "
      "or host_read() go out of scope first.");
}

void Engine::wait_lane(Lock& lock, Lane& lane, std::uint64_t sequence) {
  if (lane.completed() >= sequence) return;
  try {
    const Lane::Mark mark = lane.mark_for(sequence);
    lock.unlock();
    const cl_int status = await_event(mark.event.get(), device(lane.device).quirks);
    lock.lock();
    // Earlier marks tell which commands came through.
    if (status != CL_COMPLETE) lane.poll(mark.sequence);
    lane.reached(mark.sequence, status);
    Lanes::note_if_resting(lane);
  } catch (const DriverError&) {
    lane.fail(std::current_exception());
  }
  if (!lane.watched.empty()) watcher_wake_.notify_one();
}

void Engine::wait_quietly(Lock& lock, const CommandPtr& command) {
  changed_.wait(lock, [&] { return command->state != Command::State::held; });
  if (command->lane) wait_lane(lock, *command->lane, command->sequence);
}

void Engine::wait(Lock& lock, const CommandPtr& command) {
  refuse_deadlock(command);
  wait_quietly(lock, command);
  if (const std::exception_ptr failure = command->failure()) {
    std::erase(unreported_, failure);
    for (const Lane& lane : lanes_.all()) {
      if (lane.failure(UINT64_MAX) == failure && std::ranges::count(failed_lanes_, &lane) == 0)
        failed_lanes_.push_back(&lane);
    }
    std::rethrow_exception(failure);
  }
}

void Engine::throttle(Lock& lock, const Command& command) {
  constexpr std::uint64_t most_ahead = 8 * Lanes::checkpoint;
  if (command.lane && command.sequence % Lanes::checkpoint == 0) {
    for (Lane& lane : lanes_.all()) lane.poll();
    if (command.sequence > most_ahead) wait_lane(lock, *command.lane, command.sequence - most_ahead);
  }
}

std::exception_ptr Engine::finish(Lock& lock) {
  const std::uint64_t last = held_count_;
  for (const auto& [number, command] : held_) {
    if (open_count_ != 0 && command->held->runner == Held::Runner::caller) refuse_deadlock(command);
  }
  changed_.wait(lock, [&] { return held_.empty() || held_.begin()->first > last; });
  for (std::size_t i = 0; i < lanes_.all().size(); ++i) {
    Lane& lane = lanes_.all()[i];
    wait_lane(lock, lane, lane.submitted());
    if (!lane.failure(UINT64_MAX) || std::ranges::count(failed_lanes_, &lane) != 0) continue;
    failed_lanes_.push_back(&lane);
    note_failure(lane.failure(UINT64_MAX));
  }
  std::exception_ptr first = unreported_.empty() ? nullptr : unreported_.front();
  unreported_.clear();
  return first;
}

void Engine::quiesce() noexcept {
  try {
    Lock guard = enter();
    abandoning_ = true;
    // A host access may outlive the context, and what is behind it runs when it closes.
    changed_.wait(guard, [&] {
      return std::ranges::all_of(held_, [&](const auto& entry) { return behind_open(entry.second, false); });
    });
    abandoning_ = false;
    if (!held_.empty()) return;
    if (const std::exception_ptr failure = finish(guard)) {
      warn(fmt::format("A failure was never waited for. {}", describe(failure)));
    }
    guard.unlock();
    workers_.join();
  } catch (const std::exception& error) {
    warn(fmt::format("A context ended with commands pending. {}", error.what()));
  }
}

Graph Engine::graph(Lock& lock) {
  if (!recorder_) throw ArgumentError("No graph was recorded. Make the context with {.record_graph = true}.");
  if (profiling_) {
    for (const auto& [number, command] : std::map(held_)) {
      if (!behind_open(command, false)) wait_quietly(lock, command);
    }
    for (std::size_t i = 0; i < lanes_.all().size(); ++i) wait_lane(lock, lanes_.all()[i], lanes_.all()[i].submitted());
  }
  return recorder_->graph(profiling_);
}

std::chrono::duration<double> Engine::duration(Lock& lock, const CommandPtr& command) {
  if (!profiling_) throw ArgumentError("Times are not recorded. Make the context with {.profiling = true}.");
  wait(lock, command);
  const auto [start, end] = run_time(*command);
  return end - start;
}

}  // namespace wavecl::detail
