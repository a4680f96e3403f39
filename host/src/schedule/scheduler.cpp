// What becomes of commands that are held or on a queue. placement.cpp has the choice of a queue.

#include "schedule/scheduler.hpp"

#include <algorithm>

namespace wavecl::detail {
namespace {

std::exception_ptr inherited_failure(const Dependencies& after) {
  for (const Dependency& earlier : after) {
    if (earlier.supplies_data && earlier->failed()) return earlier->failure();
  }
  return nullptr;
}

}  // namespace

Held::Held(Request asked, const Dependencies& dependencies) : name(asked.name), request(std::move(asked)) {
  request.name = name;
  if (request.work) request.work = (work = request.work->detach()).get();
  earlier.reserve(dependencies.size());
  for (const Dependency& dependency : dependencies)
    after.push_back({&earlier.emplace_back(*dependency.command), dependency.supplies_data});
}

void Scheduler::hold(const CommandPtr& command, std::unique_ptr<Held> held) {
  WAVECL_ASSERT(!command->held);
  held->number = ++numbers_;
  command->held = std::move(held);
  unfinished_.emplace_hint(unfinished_.end(), numbers_, command);
  if (command->state() == Command::State::held && command->held->request.runner != Runner::caller)
    unblocked_.push_back(command);
}

bool Scheduler::is_blocked(const CommandPtr& command) {
  Held& held = *command->held;
  const bool for_queue = held.request.runner == Runner::device && !command->error && !inherited_failure(held.after);
  for (const Dependency& earlier : held.after) {
    if (earlier->finished()) continue;
    if (earlier->is_on_queue()) {
      if (for_queue && earlier->queue->device == held.request.device && !earlier->queue->closed) continue;
      if (earlier->waiters.empty()) earlier->queue->watched.emplace(earlier->sequence, *earlier.command);
    }
    earlier->waiters.push_back(command);
    ++held.blockers;
  }
  return held.blockers > 0;
}

CommandPtr Scheduler::next(Placement& placement) {
  while (!unblocked_.empty()) {
    CommandPtr command = std::move(unblocked_.front());
    unblocked_.pop_front();
    WAVECL_ASSERT(command->state() == Command::State::held && command->held->blockers == 0);
    if (is_blocked(command)) continue;
    const Held& held = *command->held;
    if (held.request.runner != Runner::device || command->error || inherited_failure(held.after)) {
      begin(*command);
      return command;
    }
    if (Queue* queue = choose(held.request, held.after); queue && queue->state == Queue::State::free) {
      const Pace pace = held.work ? held.work->pace() : Pace{};
      if (pace.load > 0 && queue->has_enough()) {
        queue->paced.push_back(std::move(command));
        continue;
      }
      reserve(*command, *queue, held.request, held.after, pace, placement);
      return command;
    }
    wanting_queue_.push_back(std::move(command));
  }
  catching_up_ = false;
  return nullptr;
}

void Scheduler::begin(Command& command) {
  Held& held = *command.held;
  WAVECL_ASSERT(std::ranges::all_of(held.after, [](const Dependency& earlier) { return earlier->finished(); }));
  if (!command.error) command.error = inherited_failure(held.after);
  held.after.clear();
  held.earlier.clear();
  command.become(Command::State::running);
}

void Scheduler::free_queue(Queue& queue) {
  WAVECL_ASSERT(queue.state != Queue::State::free);
  queue.state = Queue::State::free;
  if (wanting_queue_.empty()) return;
  unblocked_.insert(unblocked_.begin(), wanting_queue_.begin(), wanting_queue_.end());
  wanting_queue_.clear();
}

void Scheduler::release(Command& command) {
  for (CommandPtr& waiter : std::exchange(command.waiters, {})) {
    if (--waiter->held->blockers == 0) unblocked_.push_back(std::move(waiter));
  }
}

void Scheduler::retire(const CommandPtr& command) {
  if (std::shared_ptr<Held> held = std::move(command->held)) {
    unfinished_.erase(held->number);
    held->after.clear();
    held->earlier.clear();
    const bool has_callers_code = held->request.foreign && (held->request.run || held->work);
    has_callers_code ? foreign_litter.push_back(std::move(held)) : litter.push_back(std::move(held));
  }
  if (command->error || command->events) {
    costly_.push_back(command);
    if (costly_.size() >= next_sweep_) {
      const auto unused =
          std::partition(costly_.begin(), costly_.end(), [](const CommandPtr& each) { return each.use_count() > 1; });
      litter.insert(litter.end(), unused, costly_.end());
      costly_.erase(unused, costly_.end());
      next_sweep_ = 2 * costly_.size() + 16;
    }
  }
  if (!command->waiters.empty()) release(*command);
}

void Scheduler::issued(const CommandPtr& command, const Placement& placement,
                       std::shared_ptr<const DriverEvents> events) {
  Queue& queue = *placement.queue;
  WAVECL_ASSERT(command->sequence == queue.submitted + 1);
  ++queue.submitted;
  if (events) queue.marks.push_back({queue.submitted, std::move(events)});
  for (const Queue::Position& awaited : placement.waits) {
    queue.links.push_back({queue.submitted, awaited});
    queue.followed[awaited.queue] = awaited.sequence;
  }
  command->become(Command::State::issued);
  free_queue(queue);
  if (command->held || command->events || !command->waiters.empty()) retire(command);
}

void Scheduler::refused(const CommandPtr& command, const Placement& placement, std::exception_ptr error) {
  std::vector<CommandPtr> placeholders;
  const auto follow = [&](Queue* queue, std::uint64_t sequence) {
    Command& placeholder = *placeholders.emplace_back(std::make_shared<Command>());
    placeholder.queue = queue;
    placeholder.sequence = sequence;
    placeholder.become(Command::State::placed);
    placeholder.become(Command::State::issued);
  };
  follow(placement.queue, placement.queue->submitted);
  for (const auto& [queue, sequence] : placement.waits) follow(queue, sequence);
  Dependencies after;
  for (const CommandPtr& placeholder : placeholders) after.push_back({&placeholder, true});

  std::erase_if(placement.queue->milestones,
                [&](const Queue::Milestone& each) { return each.sequence == command->sequence; });
  command->queue = nullptr;
  command->error = std::move(error);
  command->become(Command::State::held);
  free_queue(*placement.queue);
  if (command->held) {
    unfinished_.erase(command->held->number);
    foreign_litter.push_back(std::move(command->held));
  }
  hold(command, std::make_unique<Held>(Request{"refused command"}, after));
}

void Scheduler::ended(const CommandPtr& command) {
  command->become(Command::State::ended);
  retire(command);
}

void Scheduler::marked(Queue& queue, std::uint64_t sequence, std::shared_ptr<const DriverEvents> events) {
  WAVECL_ASSERT(sequence <= queue.submitted);
  if (sequence <= queue.completed) return litter.push_back(std::move(events));
  queue.marks.insert(std::ranges::upper_bound(queue.marks, sequence, {}, &Queue::Mark::sequence),
                     {sequence, std::move(events)});
}

std::optional<Scheduler::Question> Scheduler::next_question(Queue& queue, std::uint64_t sequence) {
  if (queue.completed >= sequence || queue.marks.empty() || queue.closed) return std::nullopt;
  const Queue::Mark& mark = queue.marks.front();
  // Some drivers complete a command although one that it waited for has failed.
  for (; !queue.links.empty() && queue.links.front().sequence <= mark.sequence; queue.links.pop_front()) {
    const auto [other, awaited] = queue.links.front().awaited;
    if (other->completed < awaited) return next_question(*other, awaited);
    if (std::exception_ptr failure = other->failure_at(awaited)) return Question{&queue, mark, std::move(failure)};
  }
  return Question{&queue, mark, nullptr};
}

void Scheduler::reached(Queue& queue, std::uint64_t sequence) {
  WAVECL_ASSERT(sequence <= queue.submitted);
  if (sequence <= queue.completed) return;
  queue.completed = sequence;
  for (; !queue.marks.empty() && queue.marks.front().sequence <= sequence; queue.marks.pop_front())
    litter.push_back(std::move(queue.marks.front().events));
  for (auto& watched = queue.watched; !watched.empty() && watched.begin()->first <= sequence;
       watched.erase(watched.begin()))
    release(*watched.begin()->second);
  while (!queue.milestones.empty() && queue.milestones.front().sequence <= sequence) queue.milestones.pop_front();
  if (queue.paced.empty() || queue.has_enough()) return;
  unblocked_.insert(unblocked_.begin(), queue.paced.begin(), queue.paced.end());
  queue.paced.clear();
  catching_up_ = true;
}

bool Scheduler::begin_emptying(Queue& queue) {
  constexpr std::uint64_t few = 32;
  if (queue.state != Queue::State::free || queue.closed || !queue.links.empty() ||
      queue.last_lengthy > queue.completed || queue.submitted - queue.completed > few) {
    return false;
  }
  queue.state = Queue::State::issuing;
  return true;
}

void Scheduler::emptied(Queue& queue, bool ended_well) {
  free_queue(queue);
  if (ended_well) reached(queue, queue.submitted);
}

void Scheduler::failed(Queue& queue, std::exception_ptr failure) {
  WAVECL_ASSERT(queue.closed && queue.state == Queue::State::free && !queue.failure);
  queue.failure = std::move(failure);
  queue.sound = queue.completed;
  queue.links.clear();
  reached(queue, queue.submitted);
}

bool Scheduler::is_watching() const {
  return std::ranges::any_of(queues_, [](const Queue& queue) { return !queue.watched.empty(); });
}

bool Scheduler::is_pacing() const {
  return std::ranges::any_of(queues_, [](const Queue& queue) { return !queue.paced.empty(); });
}

}  // namespace wavecl::detail
