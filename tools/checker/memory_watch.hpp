#pragma once

#include <deque>
#include <functional>
#include <set>

#include "checker/findings.hpp"
#include "checker/shadow.hpp"

namespace wavecl::check {

/// Finds races and reads of unwritten local memory in one launch. The simulator runs one group at a time, and in it one
/// work-item at a time from barrier to barrier.
class MemoryWatch {
 public:
  struct Place {
    bool local = false;
    std::size_t address = 0;
    std::size_t size = 0;

    bool starts_with(const Place& other) const { return local == other.local && address == other.address; }
  };

  /// `has_exchanges` says whether the program may compare and exchange.
  MemoryWatch(Findings& findings, bool has_exchanges) : findings_(findings), has_exchanges_(has_exchanges) {}

  void begin_group();
  void barrier(bool fences_local, bool fences_global);
  /// What follows is this work-item's doing. `name` is for messages.
  void switch_to(std::size_t item, std::function<std::string()> name);
  /// Judges what has been put off. It is due before anything but the current work-item runs.
  void settle();

  void load(const Place& place, Site site);
  void store(const Place& place, Site site, bool changes_value);
  void atomic(const Place& place, Site site, bool is_exchange);

  /// The group starts an asynchronous copy from this place.
  void begin_copy(const Place& source, Site site);
  /// The simulator makes the copies that are waited for, element by element and one copy after another.
  void copy_load(const Place& place);
  void copy_store(const Place& place, bool changes_value);

 private:
  struct Load {
    Place place;
    Site site;
  };
  struct Copy {
    Place source;
    Site site;
    std::array<Start, 2> starts;  ///< For global and for local memory.
    std::uint16_t number = Touch::first_copy;
  };

  Shadow& shadow(const Place& place) { return shadows_.at(place.local); }
  Touch touch(const Place& place, Site site, bool is_atomic) const;
  Touch copy_touch() const { return {group_, barriers_, copying_.site.line, copying_.number}; }
  void judge_load(const Load& load);
  void note(const Shadow::Outcome& outcome, const Place& place, Site site, bool by_copy);

  Findings& findings_;
  bool has_exchanges_;
  std::array<Shadow, 2> shadows_;
  std::array<std::uint32_t, 2> epochs_{};
  std::uint32_t barriers_ = 0;
  std::uint32_t group_ = 0;
  std::uint16_t item_ = 0;
  std::function<std::string()> name_;
  /// A plain load that only gives a compare-and-exchange its first guess is no race, since the exchange checks it.
  /// So the latest loads are judged late, and those places in the source are remembered.
  std::deque<Load> recent_;
  std::set<Site> guesses_;
  std::vector<Copy> copies_;
  Copy copying_{};
  std::uint8_t copies_begun_ = 0;
};

}  // namespace wavecl::check
