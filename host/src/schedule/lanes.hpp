#pragma once

#include <array>
#include <deque>
#include <vector>

#include "schedule/command.hpp"

namespace wavecl::detail {

/// The lanes of a context, and the choice among them. Not thread-safe: the engine's lock covers it.
class Lanes {
 public:
  Lanes(DeviceList devices, bool profiling);

  /// The lane for a command. A chain stays on its lane, where order is free. Other work takes the lane that has
  /// rested longest.
  Lane& place(const Order& order);

  /// The events that the command just placed must wait for. `commit` records that its lane has.
  const std::vector<cl_event>& waits() const { return waits_; }
  void commit(Lane& lane);
  void note_use(Lane& lane) { lane.last_used = ++clock_; }
  /// Whether it is a lane for uploads or downloads.
  bool copies(const Lane& lane) const {
    return &lane == slots_[lane.device][compute_lanes] || &lane == slots_[lane.device][compute_lanes + 1];
  }
  /// For a lane that was waited for, or that starts new work.
  static void note_if_resting(Lane& lane);
  /// Whether the next command on `lane` should get an event.
  bool wants_event(Lane& lane) const;

  std::deque<Lane>& all() { return lanes_; }

  /// Every command whose number is a multiple of this has an event, so a caller far ahead can be made to wait.
  static constexpr std::uint64_t checkpoint = 512;

 private:
  static constexpr std::size_t compute_lanes = 4;
  using Slots = std::array<Lane*, compute_lanes + 2>;

  Lane& lane_in(std::size_t device, std::size_t slot);
  Lane& choose(const Order& order);
  void gather_waits(const Lane& lane, const Order& order);

  DeviceList devices_;
  bool profiling_;
  std::deque<Lane> lanes_;  ///< Failed lanes stay, since commands point to them.
  std::vector<Slots> slots_;
  std::uint64_t clock_ = 0;
  std::vector<std::pair<Lane*, std::uint64_t>> needed_;
  std::vector<cl_event> waits_;
};

}  // namespace wavecl::detail
