#pragma once

#include <bit>
#include <forward_list>

#include "launch/prepared.hpp"
#include "launch/queue_scratch.hpp"

namespace wavecl::detail {

/// A launch as it goes to a queue.
class Dispatch : public DeviceWork {
 public:
  void enqueue(const Slot& slot) const override {
    if (slot.note) *slot.note = prepared->plan.adaptation;
    if (queue_scratch) QueueScratch::bind(slot, bound[*queue_scratch], bound[*queue_scratch + 1]);
    if (groups != 0) {
      const Size3& group = prepared->plan.group;
      const Piece piece{{0, 0, 0}, {groups * group[0], 1, 1}, group};
      prepared->route.code->enqueue(slot, passed().values, {}, 1, {&piece, 1});
    } else if (prepared->selector) {
      prepared->selector->enqueue(slot, passed());
    } else {
      prepared->route.enqueue(slot, passed().values);
    }
    if (!prepared->has_run.load(std::memory_order_relaxed)) prepared->has_run = true;
  }
  Pace pace() const override { return prepared->selector ? prepared->selector->pace() : Pace{}; }
  Passed passed() const { return {{bound.begin(), bound.size()}, {regions.begin(), regions.size()}}; }

  std::unique_ptr<DeviceWork> detach() override {
    auto copy = std::make_unique_for_overwrite<Dispatch>();
    copy->prepared = prepared;
    copy->groups = groups;
    copy->queue_scratch = queue_scratch;
    copy->owner = prepared->shared_from_this();
    for (Bound value : bound) {
      if (value.form == Bound::Form::bytes)
        value.word = std::bit_cast<std::uint64_t>(
            copy->bytes_.emplace_front(std::bit_cast<const char*>(value.word), value.size).data());
      copy->bound.push_back(value);
    }
    for (const Region& region : regions) copy->regions.push_back(region);
    return copy;
  }

  const PreparedLaunch* prepared = nullptr;
  std::shared_ptr<const PreparedLaunch> owner;
  /// For an `OwnKernel`, whose one plan serves any number of groups. Zero for the range that was planned.
  std::size_t groups = 0;
  BoundList bound;
  ShortList<Region, 8> regions;
  std::optional<std::size_t> queue_scratch;

 private:
  std::forward_list<std::string> bytes_;
};

}  // namespace wavecl::detail
