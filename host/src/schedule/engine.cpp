// Placing and issuing commands. engine_wait.cpp has the waits, and engine_watch.cpp the polling.

#include "schedule/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/simulator.hpp"
#include "support/internals.hpp"
#include "support/process.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

thread_local const Engine* calling_engine = nullptr;

bool wants_memory(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const DriverError& known) {
    return known.code() == CL_MEM_OBJECT_ALLOCATION_FAILURE;
  } catch (...) {
    return false;
  }
}

bool is_drivers(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const DriverError&) {
    return true;
  } catch (...) {
    return false;
  }
}

/// Whether a command that nobody is known to wait for gets an event all the same.
bool needs_own_event(const Quirks& quirks, const Request& request, const Queue& queue) {
  if (quirks.failures_spread) return false;
  // An event is a tenth of a launch. In a long run a few are enough, and a wait then includes few later launches.
  constexpr std::uint64_t long_run = 64;
  constexpr std::uint64_t between_events = 16;
  return !quirks.reruns_never_fail || !request.routine || queue.submitted - queue.rested_at < long_run ||
         queue.submitted % between_events == 0;
}

}  // namespace

Engine::Callback::Callback(const Engine* engine) : outer_(std::exchange(calling_engine, engine)) {}
Engine::Callback::~Callback() { calling_engine = outer_; }

void Engine::Lock::await_change(Clock::duration longest) {
  ++engine_.sleepers_;
  engine_.changed_.wait_for(held_, longest);
  --engine_.sleepers_;
}

void Engine::Lock::unlock_and_sweep() {
  auto litter = std::exchange(engine_.scheduler_.litter, {});
  auto foreign = std::exchange(engine_.scheduler_.foreign_litter, {});
  held_.unlock();
  try {
    // What a caller's callable captured may block in its destructor, so it is dropped on a thread of its own.
    if (!foreign.empty()) engine_.workers_.post([dropped = std::move(foreign)] {});
  } catch (const Error&) {
    // With no thread to be had, it was dropped here.
  }
  const auto exclusive = lock_simulator(engine_.simulated_);
  litter.clear();
}

Engine::Engine(DeviceList devices, bool profiling, bool record)
    : devices_(std::move(devices)),
      profiling_(profiling),
      simulated_(std::ranges::any_of(*devices_, [](const OpenDevice& device) { return device.quirks.simulator; })),
      scheduler_(devices_->size()) {
  if (record) recorder_.emplace();
  for (const OpenDevice& each : *devices_) {
    const bool gains = each.quirks.launches_are_slow && !profiling && !record && IssueThread::is_possible();
    issue_threads_.push_back(gains ? std::make_shared<IssueThread>() : nullptr);
  }
}

void Engine::enter() const {
  require_own_process();
  if (calling_engine != this) return;
  throw ArgumentError(
      "A host task or an external call used its own context, where it could wait for itself forever. Declare the "
      "buffers that it needs with wavecl::read or read_write, and issue other commands from outside it.");
}

After Engine::own_events(const After& events) {
  After own = events;
  for (Event& event : own.events) {
    if (!Internals::command(event) || Internals::engine(event).get() == this) continue;
    const auto ended = [event] {
      if (!event.done()) return false;
      event.wait();
      return true;
    };
    event = submit({.name = "event of another context", .runner = Runner::poller, .foreign = true, .poll = ended}, {});
  }
  return own;
}

Event Engine::submit(Request request, const After& events) {
  enter();
  return Internals::event(shared_from_this(), submit(request, own_events(events).events, nullptr));
}

CommandPtr Engine::submit_behind(Request request, std::span<const CommandPtr> earlier) {
  struct Behind : Tracker {
    bool gather(Dependencies& after) override {
      for (const CommandPtr& command : commands) after.push_back({&command, false});
      return true;
    }
    std::span<const CommandPtr> commands;
  } behind;
  behind.commands = earlier;
  return submit(request, {}, &behind);
}

bool Engine::gather(std::span<const Event> events, Tracker* tracker) {
  after_.clear();
  if (tracker && !tracker->gather(after_)) return false;
  for (const Event& event : events) {
    if (Internals::command(event)) after_.push_back({&Internals::command(event), true});
  }
  return true;
}

CommandPtr Engine::submit(Request& request, std::span<const Event> events, Tracker* tracker) {
  auto command = std::make_shared_for_overwrite<Command>();
  if (request.gate) command->gate = *request.gate;
  Placement placement;
  Lock lock(*this);
  if (request.kind == CommandKind::kernel && !scheduler_.unfinished().empty()) let_catch_up(lock);
  Scheduler::Verdict verdict = Scheduler::Verdict::again;
  for (bool looked = false; verdict == Scheduler::Verdict::again;) {
    if (!gather(events, tracker)) return nullptr;
    if (request.runner == Runner::caller && open_count_ != 0 &&
        std::ranges::any_of(Dependencies(after_), [&](const Dependency& d) { return refuse_deadlock(lock, *d); })) {
      continue;
    }
    verdict = scheduler_.place(*command, request, after_, placement);
    if (verdict == Scheduler::Verdict::again) lock.await_change();
    if (verdict == Scheduler::Verdict::early && !std::exchange(looked, true)) {
      read_queue(lock, *placement.queue, UINT64_MAX);
      advance(lock);
      verdict = Scheduler::Verdict::again;
    }
  }
  if (recorder_) recorder_->add(command, request, after_);
  const bool at_once = verdict == Scheduler::Verdict::placed && !request.foreign;
  // A refused command must not hide that what it would have overwritten had failed.
  std::exception_ptr hidden;
  for (const Dependency& earlier : after_) {
    if (earlier->failed()) hidden = earlier->failure();
  }
  if (!at_once) scheduler_.hold(command, std::make_unique<Held>(std::exchange(request, {}), after_));
  if (tracker) tracker->record(command);

  if (const std::exception_ptr error = at_once ? issue(lock, command, request, placement, false) : nullptr) {
    const bool intact = (!tracker || tracker->withdraw()) && is_drivers(error);
    scheduler_.refused(command, placement, intact ? hidden : note_failure(request.name, error));
    std::erase(unreported_, command->error);
    advance(lock);
    std::rethrow_exception(error);
  }
  if (tracker) tracker->confirm();
  if (verdict == Scheduler::Verdict::placed && !at_once) issue_held(lock, command, placement);
  if (command->held && command->held->request.runner == Runner::caller) {
    command->held->custody = std::make_shared<Custody>();
    ++open_count_;
  }
  advance(lock);
  if (at_once && command->sequence % Scheduler::checkpoint == 0) throttle(lock, *command);
  if (!at_once) limit_fan_in(lock, command);
  return command;
}

std::exception_ptr Engine::issue(Lock& lock, const CommandPtr& command, const Request& request, Placement& placement,
                                 bool flush) {
  Queue& queue = *placement.queue;
  const OpenDevice& target = device(queue.device);
  std::vector<std::shared_ptr<const DriverEvents>> awaited;
  for (auto& [other, sequence] : placement.waits) {
    // PoCL hangs on an event that has already failed. The link to it fails this command all the same.
    if (other->closed || other->completed >= sequence) continue;
    Queue::Mark mark{};
    if (std::exception_ptr error = find_mark(lock, *other, sequence, mark)) return error;
    sequence = mark.sequence;
    awaited.push_back(std::move(mark.events));
  }
  std::shared_ptr<DriverEvents> events;
  std::string note;
  std::exception_ptr error = unlocked(lock, [&] {
    const auto exclusive = lock_simulator(simulated_);
    if (!queue.handle) {
      queue.handle = QueueHandle::create("create a command queue", clCreateCommandQueue, target.context.get(),
                                         target.id, profiling_ ? CL_QUEUE_PROFILING_ENABLE : 0);
    }
    const auto kept = std::move(awaited);
    if (IssueThread* issuer = issue_thread_of(queue)) {
      const bool is_bare = request.routine && kept.empty() && !placement.marked && !flush;
      if (is_bare && issuer->pass(*request.work, queue, command->sequence, workers_)) return;
      issuer->drain(queue);
    }
    ShortList<cl_event, 6> waits;
    for (const auto& each : kept) waits.push_back(each->last.get());
    if (placement.marked || profiling_ || needs_own_event(target.quirks, request, queue))
      events = std::make_shared<DriverEvents>();
    if (profiling_) command->started = Clock::now();
    request.work->enqueue({queue.handle.get(), static_cast<cl_uint>(waits.size()),
                           waits.empty() ? nullptr : waits.begin(), events ? events->last.out() : nullptr,
                           events ? &events->earlier : nullptr, queue.number, profiling_ ? nullptr : &queue.timed,
                           recorder_ ? &note : nullptr, &queue.kept});
    // If this fails, so does the flush before the first wait, which fails the queue.
    if ((flush || placement.marked) && clFlush(queue.handle.get()) == CL_SUCCESS && events) events->flushed = true;
    if (target.quirks.avoids.overlap && !request.foreign) clFinish(queue.handle.get());
  });
  if (error) {
    scheduler_.litter.push_back(std::move(events));
    return error;
  }
  if (profiling_) command->events = events;
  if (recorder_) recorder_->annotate(*command, std::move(note));
  scheduler_.issued(command, placement, std::move(events));
  return nullptr;
}

void Engine::issue_held(Lock& lock, const CommandPtr& command, Placement& placement) {
  const Held& held = *command->held;
  lent_queue_ = lent_queue_ || held.request.foreign;
  command->started = Clock::now();
  // Nobody else may come to flush the queue, and this thread may be the only one left to start the work.
  std::exception_ptr error = issue(lock, command, held.request, placement, true);
  if (error && !held.request.foreign && on_exhaustion && wants_memory(error)) {
    unlocked(lock, on_exhaustion);
    error = issue(lock, command, held.request, placement, true);
  }
  if (error) scheduler_.refused(command, placement, note_failure(held.name, error));
}

void Engine::start_unblocked(Lock& lock) {
  // A loop, not recursion: a chain of held commands may be a million long.
  while (true) {
    const auto placement = std::make_shared<Placement>();
    const CommandPtr command = scheduler_.next(*placement);
    if (!command) break;
    if (!placement->queue) {
      start(lock, command);
      continue;
    }
    // A caller's code must not hold up the thread that happened to release it, unless there is no other.
    const auto elsewhere = [self = shared_from_this(), command, placement] {
      Lock own(*self);
      self->issue_held(own, command, *placement);
      self->advance(own);
    };
    if (!command->held->request.foreign || unlocked(lock, [&] { workers_.post(elsewhere); }))
      issue_held(lock, command, *placement);
    if (sleepers_ != 0) changed_.notify_all();
  }
  if (!polled_.empty() || scheduler_.is_watching() || scheduler_.is_pacing()) wake_watcher(lock);
}

void Engine::start(Lock& lock, const CommandPtr& command) {
  const Request& request = command->held->request;
  command->started = Clock::now();
  if (command->error) return end(command, nullptr);
  if (request.runner == Runner::finder) return end(command, request.run ? unlocked(lock, request.run) : nullptr);
  if (request.runner == Runner::poller) {
    bool over = false;
    const std::exception_ptr error = unlocked(lock, [&] { over = request.poll(); });
    last_progress_ = command->started;
    return over || error ? end(command, error) : polled_.push_back(command);
  }
  const auto post = [&] { workers_.post([self = shared_from_this(), command] { self->run_on_worker(command); }); };
  if (const std::exception_ptr error = unlocked(lock, post)) end(command, error);
}

void Engine::run_on_worker(const CommandPtr& command) {
  // Destroyed last, outside the lock and after the command has ended: what it captured may wait for that.
  std::function<void()> run;
  Lock lock(*this);
  run = std::exchange(command->held->request.run, nullptr);
  command->started = Clock::now();
  end(command, unlocked(lock, [&] {
        const Callback scope(this);
        run();
      }));
  advance(lock);
}

void Engine::await_turn(const CommandPtr& command) {
  Lock lock(*this);
  for (const CommandPtr& earlier : command->held->earlier) wait_quietly(lock, earlier);
  scheduler_.begin(*command);
  command->started = Clock::now();
  if (!command->error) return;
  lock.unlock();
  close(command);
  wait(command);
}

void Engine::close(const CommandPtr& command, const std::exception_ptr& cause) {
  if (forked) return;
  Lock lock(*this);
  --open_count_;
  end(command, cause);
  // The caller hears of its own failure directly.
  if (cause) std::erase(unreported_, command->error);
  advance(lock);
}

bool Engine::is_withdrawn(const Command& command) const {
  return command.state() == Command::State::ended && command.error && command.error == command.gate->error &&
         std::ranges::count(unreported_, command.error) == 0;
}

std::exception_ptr Engine::note_failure(std::string_view name, const std::exception_ptr& cause) {
  constexpr std::size_t most_kept = 64;
  std::exception_ptr failure =
      std::make_exception_ptr(CommandError(fmt::format("The command '{}' failed: {}", name, describe(cause)), cause));
  if (unreported_.size() < most_kept) unreported_.push_back(failure);
  return failure;
}

void Engine::end(const CommandPtr& command, const std::exception_ptr& cause) {
  if (cause) command->error = note_failure(command->held->name, cause);
  command->stopped = Clock::now();
  scheduler_.ended(command);
}

}  // namespace wavecl::detail
