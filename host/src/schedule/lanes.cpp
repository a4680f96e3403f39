#include "schedule/lanes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wavecl::detail {
namespace {

// Another lane can wait for a command without an event only by waiting for all that came after it too. So the first
// commands on an idle lane get events, and so does a run of them after such a wait was wanted. A long chain gets none,
// even if the device keeps up with it.
constexpr unsigned events_after_rest = 3;
constexpr unsigned events_after_miss = 32;

}  // namespace

Lanes::Lanes(DeviceList devices, bool profiling)
    : devices_(std::move(devices)), profiling_(profiling), slots_(devices_->size(), Slots{}) {}

Lane& Lanes::lane_in(std::size_t device, std::size_t slot) {
  Lane*& lane = slots_[device][slot];
  if (!lane || lane->failure(UINT64_MAX)) {
    const std::string role = slot < compute_lanes    ? fmt::format("compute {}", slot)
                             : slot == compute_lanes ? "upload"
                                                     : "download";
    lane = &lanes_.emplace_back((*devices_)[device], device, fmt::format("{}:{}", device, role), profiling_);
  }
  return *lane;
}

Lane& Lanes::choose(const Order& order) {
  if (order.traffic != Traffic::compute) {
    return lane_in(order.device, compute_lanes + (order.traffic == Traffic::upload ? 0 : 1));
  }
  const auto slots = std::span(slots_[order.device]).first<compute_lanes>();
  Lane* chained = nullptr;
  Lane* buried = nullptr;
  for (const Dependency& dependency : order.after) {
    const Command& command = *dependency.command;
    Lane* lane = command.lane;
    if (!lane || std::ranges::find(slots, lane) == slots.end() || lane->failure(UINT64_MAX)) continue;
    if (command.sequence == lane->submitted()) {
      // A finished command holds its lane too, so that a loop which waits each round keeps to one queue.
      if (!chained || lane->last_used > chained->last_used) chained = lane;
    } else if (!command.finished() && !lane->can_single_out(command.sequence)) {
      buried = lane;
    }
  }
  if (chained) return *chained;
  if (buried) {
    buried->events_owed = events_after_miss;
    return *buried;
  }
  const auto idlest = std::ranges::min_element(slots, {}, [](const Lane* lane) { return lane ? lane->last_used : 0; });
  Lane& lane = lane_in(order.device, static_cast<std::size_t>(idlest - slots.begin()));
  note_if_resting(lane);
  return lane;
}

Lane& Lanes::place(const Order& order) {
  Lane& lane = choose(order);
  gather_waits(lane, order);
  return lane;
}

void Lanes::gather_waits(const Lane& lane, const Order& order) {
  needed_.clear();
  waits_.clear();
  for (const Dependency& dependency : order.after) {
    const Command& command = *dependency.command;
    if (command.lane == &lane || command.finished()) continue;
    const auto followed = lane.followed.find(command.lane);
    if (followed != lane.followed.end() && followed->second >= command.sequence) continue;
    const auto known = std::ranges::find(needed_, command.lane, [](const auto& entry) { return entry.first; });
    if (known == needed_.end()) {
      needed_.emplace_back(command.lane, command.sequence);
    } else {
      known->second = std::max(known->second, command.sequence);
    }
  }
  for (auto& [other, sequence] : needed_) {
    const Lane::Mark& mark = other->mark_for(sequence);
    if (mark.sequence > sequence) other->events_owed = events_after_miss;
    sequence = mark.sequence;
    waits_.push_back(mark.event.get());
  }
}

void Lanes::commit(Lane& lane) {
  for (const auto& [other, sequence] : needed_) lane.followed[other] = sequence;
}

void Lanes::note_if_resting(Lane& lane) {
  if (lane.completed() == lane.submitted()) lane.events_owed = std::max(lane.events_owed, events_after_rest);
}

bool Lanes::wants_event(Lane& lane) const {
  const bool owed = lane.events_owed > 0;
  lane.events_owed -= owed ? 1 : 0;
  return owed || copies(lane) || profiling_ || (lane.submitted() + 1) % checkpoint == 0;
}

}  // namespace wavecl::detail
