#include "checker/memory_watch.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wavecl::check {

void MemoryWatch::begin_group() {
  ++group_;
  shadows_[1].clear();
  epochs_ = {};
  barriers_ = 0;
  copies_.clear();
}

void MemoryWatch::barrier(bool fences_local, bool fences_global) {
  settle();
  epochs_[0] += fences_global ? 1 : 0;
  epochs_[1] += fences_local ? 1 : 0;
  ++barriers_;
}

void MemoryWatch::switch_to(std::size_t item, std::function<std::string()> name) {
  settle();
  item_ = static_cast<std::uint16_t>(item);
  name_ = std::move(name);
}

void MemoryWatch::settle() {
  for (; !recent_.empty(); recent_.pop_front()) judge_load(recent_.front());
}

Touch MemoryWatch::touch(const Place& place, Site site, bool is_atomic) const {
  return {group_, epochs_.at(place.local), site.line, item_, is_atomic};
}

void MemoryWatch::judge_load(const Load& load) {
  const Touch now = touch(load.place, load.site, guesses_.contains(load.site));
  note(shadow(load.place).read(load.place.address, load.place.size, now), load.place, load.site, false);
}

void MemoryWatch::load(const Place& place, Site site) {
  constexpr std::size_t most_recent = 64;
  if (!has_exchanges_) return judge_load({place, site});
  recent_.push_back({place, site});
  if (recent_.size() <= most_recent) return;
  judge_load(recent_.front());
  recent_.pop_front();
}

void MemoryWatch::store(const Place& place, Site site, bool changes_value) {
  settle();
  note(shadow(place).write(place.address, place.size, touch(place, site, false), changes_value), place, site, false);
}

void MemoryWatch::atomic(const Place& place, Site site, bool is_exchange) {
  const auto guess =
      std::find_if(recent_.rbegin(), recent_.rend(), [&](const Load& load) { return load.place.starts_with(place); });
  if (is_exchange && guess != recent_.rend()) guesses_.insert(guess->site);
  settle();
  const Touch now = touch(place, site, true);
  Shadow::Outcome outcome = shadow(place).read(place.address, place.size, now);
  outcome.race = shadow(place).write(place.address, place.size, now, true).race;
  note(outcome, place, site, false);
}

void MemoryWatch::begin_copy(const Place& source, Site site) {
  copies_.push_back({source,
                     site,
                     {Start{epochs_[0], barriers_}, Start{epochs_[1], barriers_}},
                     static_cast<std::uint16_t>(Touch::first_copy + copies_begun_++)});
}

void MemoryWatch::copy_load(const Place& place) {
  settle();
  const auto next = std::ranges::find_if(copies_, [&](const Copy& copy) { return copy.source.starts_with(place); });
  if (next != copies_.end()) {
    copying_ = *next;
    copies_.erase(next);
  }
  note(shadow(place).read(place.address, place.size, copy_touch(), copying_.starts.at(place.local)), place,
       copying_.site, true);
}

void MemoryWatch::copy_store(const Place& place, bool changes_value) {
  note(shadow(place).write(place.address, place.size, copy_touch(), changes_value, copying_.starts.at(place.local)),
       place, copying_.site, true);
}

void MemoryWatch::note(const Shadow::Outcome& outcome, const Place& place, Site site, bool by_copy) {
  if (place.local && outcome.unwritten) {
    findings_.add({"uninitialized_read",
                   site,
                   {},
                   "This reads local memory that nothing has written. Write it first, with a barrier between."});
  }
  if (!outcome.race) return;
  // Two lines that race do so in both orders, and are one fault, on the later line.
  const Touch& earlier = *outcome.race;
  const Site other{std::min(site.line, earlier.line)};
  if (earlier.line > site.line) site = {earlier.line};
  if (findings_.faults.contains({"data_race", site.line})) return;
  const std::string fence = fmt::format("barrier(CLK_{}_MEM_FENCE)", place.local ? "LOCAL" : "GLOBAL");
  const std::string remedy =
      earlier.group != group_
          ? "They are in different groups, which no barrier orders: use atomics, or separate outputs."
      : by_copy ? fmt::format("Put {} before the copy, and touch its memory only after wait_group_events.", fence)
                : fmt::format("Put {} between them, or use atomics.", fence);
  findings_.add(
      {"data_race", site, other,
       fmt::format("{} touch the same {} memory, and one writes. {}",
                   by_copy ? "An asynchronous copy and another access" : "Work-item " + name_() + " and another",
                   place.local ? "local" : "global", remedy)});
}

}  // namespace wavecl::check
