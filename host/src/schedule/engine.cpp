// Submitting commands, and starting held ones. engine_wait.cpp has the waits, and engine_watch.cpp the polling.

#include "schedule/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/simulator.hpp"
#include "support/internals.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

thread_local const Engine* calling_engine = nullptr;

std::exception_ptr inherited_failure(const Order& order) {
  for (const Dependency& dependency : order.after) {
    if (!dependency.supplies_data) continue;
    if (std::exception_ptr failure = dependency.command->failure()) return failure;
  }
  return nullptr;
}

bool is_simulated(const DeviceList& devices) {
  return std::ranges::any_of(*devices, [](const OpenDevice& device) { return device.quirks.simulator; });
}

bool on_device(const Command& command, std::size_t device) {
  return command.state == Command::State::issued && command.lane->device == device;
}

}  // namespace

Engine::Callback::Callback(const Engine* engine) : outer_(std::exchange(calling_engine, engine)) {}
Engine::Callback::~Callback() { calling_engine = outer_; }

Engine::Engine(DeviceList devices, bool profiling, bool record)
    : devices_(std::move(devices)),
      profiling_(profiling),
      mutex_(is_simulated(devices_) ? simulator_mutex() : own_mutex_),
      lanes_(devices_, profiling) {
  if (record) recorder_.emplace();
}

Engine::Lock Engine::enter() {
  if (calling_engine == this) {
    throw ArgumentError(
        "A host task or an external call used its own context, where it could wait for itself forever. Declare the "
        "buffers that it needs with wavecl::read or read_write, and issue other commands from outside it.");
  }
  return lock();
}

Event Engine::event(CommandPtr command) { return Internals::event(shared_from_this(), std::move(command)); }

void Engine::follow(Order& order, const After& events) {
  for (const Event& event : events.events) {
    const CommandPtr& command = Internals::command(event);
    if (!command) continue;
    if (Internals::engine(event).get() == this) {
      order.follow(command, true);
      continue;
    }
    Order bridge{"event of another context", CommandKind::host};
    const auto ended = [event] {
      if (!event.done()) return false;
      event.wait();
      return true;
    };
    order.follow(submit_polled(bridge, ended, false), true);
  }
}

bool Engine::ready_for_lane(const Order& order) {
  const bool all_placed = std::ranges::all_of(order.after, [&](const Dependency& dependency) {
    return on_device(*dependency.command, order.device) || poll(*dependency.command);
  });
  return all_placed && !inherited_failure(order);
}

void Engine::issue(Command& command, const Order& order, const std::function<void(const Slot&)>& enqueue) {
  Lane& lane = lanes_.place(order);
  const std::vector<cl_event>& waits = lanes_.waits();
  EventHandle event;
  if (profiling_) command.started = std::chrono::steady_clock::now();
  enqueue({lane.queue(), static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(),
           lanes_.wants_event(lane) ? event.out() : nullptr, profiling_ ? command.first_event.out() : nullptr});
  lanes_.commit(lane);
  if (profiling_) command.event = event;
  note_issued(command, lane, std::move(event));
}

void Engine::note_issued(Command& command, Lane& lane, EventHandle event) {
  lanes_.note_use(lane);
  command.lane = &lane;
  command.sequence = lane.append(std::move(event));
  command.state = Command::State::issued;
}

CommandPtr Engine::hold(Order& order, std::unique_ptr<Held> held) {
  auto command = std::make_shared<Command>();
  if (recorder_) recorder_->add(command, order);
  held->name = order.name;
  held->order = std::move(order);
  held->order.name = held->name;
  command->held = std::move(held);
  command->sequence = ++held_count_;
  held_.emplace_hint(held_.end(), command->sequence, command);
  if (command->held->runner != Held::Runner::caller) {
    unblocked_.push_back(command);
    advance();
  }
  return command;
}

CommandPtr Engine::submit_host(Order& order, std::function<void()> run) {
  auto held = std::make_unique<Held>();
  held->run = std::move(run);
  return hold(order, std::move(held));
}

CommandPtr Engine::submit_polled(Order& order, std::function<bool()> poll, bool abandonable) {
  auto held = std::make_unique<Held>();
  held->runner = Held::Runner::poller;
  held->poll = std::move(poll);
  held->abandonable = abandonable;
  return hold(order, std::move(held));
}

CommandPtr Engine::open(Order& order) {
  for (const Dependency& dependency : order.after) refuse_deadlock(dependency.command);
  auto held = std::make_unique<Held>();
  held->runner = Held::Runner::caller;
  held->opener = std::this_thread::get_id();
  ++open_count_;
  return hold(order, std::move(held));
}

void Engine::await_turn(Lock& lock, const CommandPtr& command) {
  const Order& order = command->held->order;
  for (const Dependency& dependency : order.after) wait_quietly(lock, dependency.command);
  command->started = std::chrono::steady_clock::now();
  command->error = inherited_failure(order);
  if (!command->error) return;
  close(command);
  wait(lock, command);
}

void Engine::close(const CommandPtr& command, const std::exception_ptr& cause) {
  --open_count_;
  end(command, cause);
  // The caller hears of its own failure directly.
  if (cause) std::erase(unreported_, command->error);
}

bool Engine::clear_to_run(const Order& order) {
  return std::ranges::all_of(order.after, [&](const Dependency& d) { return poll(*d.command); }) &&
         !inherited_failure(order);
}

void Engine::advance() {
  // A loop, not recursion: a chain of held commands may be a million long.
  if (std::exchange(advancing_, true)) return;
  for (; !unblocked_.empty(); unblocked_.pop_front()) try_start(CommandPtr(unblocked_.front()));
  advancing_ = false;
}

void Engine::try_start(const CommandPtr& command) {
  Held& held = *command->held;
  command->error = inherited_failure(held.order);
  const bool for_lane = held.runner == Held::Runner::device && !command->error;
  for (const Dependency& dependency : held.order.after) {
    Command& earlier = *dependency.command;
    if ((for_lane && on_device(earlier, held.order.device)) || poll(earlier)) continue;
    if (earlier.state == Command::State::issued && earlier.waiters.empty()) {
      earlier.lane->watched.emplace(earlier.sequence, dependency.command);
      wake_watcher();
    }
    earlier.waiters.push_back(command);
    ++held.blockers;
  }
  if (held.blockers > 0) return;
  // Polling may have brought a failure to light.
  if (for_lane && inherited_failure(held.order)) return try_start(command);
  command->error = inherited_failure(held.order);
  try {
    start(command);
  } catch (...) {
    end(command, std::current_exception());
  }
}

void Engine::start(const CommandPtr& command) {
  Held& held = *command->held;
  command->started = std::chrono::steady_clock::now();
  if (command->error) return end(command, nullptr);
  if (held.runner == Held::Runner::device) {
    const std::uint64_t number = command->sequence;
    issue(*command, held.order, held.enqueue);
    held_.erase(number);
    // Nobody else may come to flush the lane, and this thread may be the only one left to start the work.
    clFlush(command->lane->queue());
    return release(command);
  }
  held.order.after.clear();
  if (held.runner == Held::Runner::worker) {
    workers_.post([self = shared_from_this(), command] { self->run_on_worker(command); });
  } else {
    wake_watcher();
    polled_.push_back(command);
  }
}

void Engine::run_on_worker(const CommandPtr& command) {
  // Destroyed last, outside the lock and after the command has ended: what it captured may wait for that.
  const std::function<void()> run = std::exchange(command->held->run, nullptr);
  std::exception_ptr cause;
  const auto started = std::chrono::steady_clock::now();
  try {
    const Callback scope(this);
    run();
  } catch (...) {
    cause = std::current_exception();
  }
  const Lock guard = lock();
  command->started = started;
  end(command, cause);
}

void Engine::end(const CommandPtr& command, const std::exception_ptr& cause) {
  if (cause) {
    command->error = std::make_exception_ptr(
        CommandError(fmt::format("The command '{}' failed: {}", command->held->name, describe(cause)), cause));
    note_failure(command->error);
  }
  command->stopped = std::chrono::steady_clock::now();
  command->state = Command::State::ended;
  held_.erase(command->sequence);
  release(command);
}

void Engine::release(const CommandPtr& command) {
  if (std::shared_ptr<Held> held = std::move(command->held);
      held && (held->run || held->poll || held->order.kind == CommandKind::external)) {
    // What a caller's callable captured may block in its destructor, so it is dropped on a thread of its own.
    held->order.after.clear();
    try {
      workers_.post([held = std::move(held)] {});
    } catch (const Error&) {
      // With no thread to be had, it was dropped here.
    }
  }
  for (CommandPtr& waiter : std::exchange(command->waiters, {})) {
    if (--waiter->held->blockers == 0) unblocked_.push_back(std::move(waiter));
  }
  changed_.notify_all();
  advance();
}

void Engine::note_failure(const std::exception_ptr& failure) {
  constexpr std::size_t most_kept = 64;
  if (unreported_.size() < most_kept) unreported_.push_back(failure);
}

}  // namespace wavecl::detail
