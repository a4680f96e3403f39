// The scheduler's choice of a queue. scheduler.cpp has the rest.

#include <fmt/core.h>

#include <algorithm>

#include "schedule/scheduler.hpp"

namespace wavecl::detail {
namespace {

// Another queue can wait for a command without a mark only by waiting for all that came after it too. So the first
// commands on an idle queue are marked, and so is a run of them after such a wait was wanted. A long chain has no
// marks, even if the device keeps up with it. A mark would add half to the cost of a brief command, so that gets one
// only after a wait was wanted.
constexpr unsigned marks_after_rest = 3;
constexpr unsigned marks_after_miss = 32;

void note_if_resting(Queue& queue) {
  if (queue.completed == queue.submitted) queue.marks_owed = std::max(queue.marks_owed, marks_after_rest);
}

}  // namespace

const Queue::Mark* Queue::mark_for(std::uint64_t sequence) const {
  const auto mark = std::ranges::lower_bound(marks, sequence, {}, &Mark::sequence);
  return mark == marks.end() ? nullptr : &*mark;
}

bool Queue::has_enough() const {
  float ahead = 0;
  for (std::size_t i = 1; i < milestones.size(); ++i) ahead += milestones[i].load;
  return ahead >= 1;
}

void Scheduler::rested(Queue& queue) {
  queue.rested_at = queue.submitted;
  note_if_resting(queue);
  independent_ = run_left_ = 0;
}

Queue& Scheduler::queue_in(std::size_t device, std::size_t number) {
  Queue*& queue = slots_[device][number];
  // A queue's number is its thread's right to the kernel objects of that number.
  if (!queue || (queue->closed && queue->state == Queue::State::free)) {
    const std::string role = number < compute_queues    ? fmt::format("compute {}", number)
                             : number == compute_queues ? "upload"
                                                        : "download";
    queue = &queues_.emplace_back(device, number, fmt::format("{}:{}", device, role));
  }
  return *queue;
}

Queue* Scheduler::choose_idle(std::size_t device) {
  std::optional<std::size_t> idlest;
  Queue* latest = nullptr;
  const auto used = [&](std::size_t number) { return slots_[device][number] ? slots_[device][number]->last_used : 0; };
  for (std::size_t number = 0; number < compute_queues; ++number) {
    Queue* queue = slots_[device][number];
    if (queue && queue->state != Queue::State::free) continue;
    if (!idlest || used(number) < used(*idlest)) idlest = number;
    if (queue && !queue->closed && queue->last_used == clock_) latest = queue;
  }
  // Changing queues costs a driver more than a small kernel does. So a long stream of independent commands, which
  // fills all the queues anyway, goes to them in runs.
  constexpr std::size_t long_stream = 256;
  constexpr std::size_t longest_run = 32;
  if (latest && run_left_ > 0) {
    --run_left_;
    return latest;
  }
  if (!idlest) return nullptr;
  run_left_ = std::min(++independent_ / long_stream, longest_run);
  Queue& queue = queue_in(device, *idlest);
  note_if_resting(queue);
  return &queue;
}

// A chain stays on its queue, where order is free. Other work takes the queue that has rested longest.
Queue* Scheduler::choose(const Request& request, const Dependencies& after) {
  if (request.traffic != Traffic::compute)
    return &queue_in(request.device, compute_queues + (request.traffic == Traffic::upload ? 0 : 1));
  Queue* chained = nullptr;
  Queue* buried = nullptr;
  for (const Dependency& earlier : after) {
    Queue* queue = earlier->is_on_queue() ? earlier->queue : nullptr;
    if (!queue || queue->device != request.device || queue->number >= compute_queues || queue->closed ||
        queue->state == Queue::State::lent) {
      continue;
    }
    if (earlier->sequence == queue->submitted) {
      // A finished command holds its queue too, so that a loop which waits each round keeps to one.
      if (!chained || queue->last_used > chained->last_used) chained = queue;
    } else if (!chained && !earlier->finished()) {
      const Queue::Mark* mark = queue->mark_for(earlier->sequence);
      if (!mark || mark->sequence == queue->submitted) buried = queue;
    }
  }
  if (chained) {
    independent_ = run_left_ = 0;
    return chained;
  }
  if (buried) buried->marks_owed = marks_after_miss;
  return buried ? buried : choose_idle(request.device);
}

void Scheduler::reserve(Command& command, Queue& queue, const Request& request, const Dependencies& after, Pace pace,
                        Placement& placement) {
  WAVECL_ASSERT(queue.state == Queue::State::free && !queue.closed && placement.waits.empty());
  for (const Dependency& earlier : after) {
    if (earlier->queue == &queue || earlier->finished()) continue;
    WAVECL_ASSERT(earlier->is_on_queue() && earlier->queue->device == queue.device);
    const auto followed = queue.followed.find(earlier->queue);
    if (followed != queue.followed.end() && followed->second >= earlier->sequence) continue;
    Queue::Position* known = std::ranges::find(placement.waits, earlier->queue, &Queue::Position::queue);
    if (known == placement.waits.end()) known = &placement.waits.push_back({earlier->queue, 0});
    known->sequence = std::max(known->sequence, earlier->sequence);
  }
  for (const auto& [other, sequence] : placement.waits) {
    const Queue::Mark* mark = other->mark_for(sequence);
    if ((mark ? mark->sequence : other->submitted) > sequence) other->marks_owed = marks_after_miss;
  }
  placement.queue = command.queue = &queue;
  const bool is_owed = queue.marks_owed > (request.brief ? marks_after_rest : 0);
  placement.marked = is_owed || queue.number >= compute_queues || (queue.submitted + 1) % checkpoint == 0;
  if (constexpr float between_milestones = 0.25; (queue.load += pace.load) >= between_milestones) {
    queue.milestones.push_back({queue.submitted + 1, std::exchange(queue.load, 0)});
    placement.marked = true;
  }
  queue.marks_owed -= is_owed ? 1 : 0;
  if (!request.brief) queue.last_lengthy = queue.submitted + 1;
  queue.state = request.foreign ? Queue::State::lent : Queue::State::issuing;
  queue.last_used = ++clock_;
  command.sequence = queue.submitted + 1;
  command.become(Command::State::placed);
}

Scheduler::Verdict Scheduler::place(Command& command, const Request& request, const Dependencies& after,
                                    Placement& placement) {
  if (request.runner != Runner::device) return Verdict::hold;
  bool soon = false;
  for (const Dependency& earlier : after) {
    const Command::State state = earlier->state();
    const bool here = earlier->queue && earlier->queue->device == request.device;
    if (state == Command::State::placed && here && earlier->queue->state == Queue::State::issuing) {
      soon = true;
    } else if (state == Command::State::issued && here && !earlier->queue->closed) {
      continue;
    } else if (!earlier->finished() || (earlier.supplies_data && earlier->failed())) {
      return Verdict::hold;
    }
  }
  if (soon) return Verdict::again;
  Queue* queue = choose(request, after);
  if (queue && queue->state == Queue::State::free) {
    const Pace pace = request.work ? request.work->pace() : Pace{};
    if (pace.load > 0 && queue->has_enough()) {
      placement.queue = queue;
      return Verdict::early;
    }
    reserve(command, *queue, request, after, pace, placement);
    return Verdict::placed;
  }
  const auto comes_back = [](const Queue* other) { return other->state == Queue::State::issuing; };
  return queue || std::ranges::any_of(std::span(slots_[request.device]).first<compute_queues>(), comes_back)
             ? Verdict::again
             : Verdict::hold;
}

}  // namespace wavecl::detail
