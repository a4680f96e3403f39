#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "transfer/spare_limit.hpp"

namespace wavecl::detail {

/// Blocks of memory that nobody holds, kept for whoever next asks for one of the same key. A `Spare` is a block with
/// whatever tells when its last command has ended. Those that are dropped are returned, so that the owner can free them
/// outside its lock.
template <class Key, class Spare>
class BlockCache {
 public:
  using Clock = std::chrono::steady_clock;

  /// What there is of one key. The two are one if the count is 1.
  struct Choice {
    Spare& newest;
    Spare& oldest;
    std::size_t count;
  };

  std::size_t bytes() const { return bytes_; }
  SpareLimit& limit() { return limit_; }

  void put(const Key& key, std::size_t bytes, Spare spare) {
    constexpr std::size_t most_empty = 64;
    if (by_key_.size() > 2 * entries_.size() + most_empty)
      std::erase_if(by_key_, [](const auto& each) { return each.second.empty(); });
    std::list<Entry> added;
    added.push_back({key, bytes, Clock::now(), std::move(spare)});
    by_key_[key].push_back(added.begin());
    entries_.splice(entries_.end(), added);
    bytes_ += bytes;
  }

  /// `choose` gets a `Choice`, and returns the address of one of its two, or null.
  template <class Choose>
  std::optional<Spare> take(const Key& key, const Choose& choose) {
    const auto found = by_key_.find(key);
    if (found == by_key_.end() || found->second.empty()) return std::nullopt;
    Alike& alike = found->second;
    const Spare* chosen = choose(Choice{alike.back()->spare, alike.front()->spare, alike.size()});
    if (!chosen) return std::nullopt;
    return remove(alike, chosen == &alike.back()->spare ? alike.end() - 1 : alike.begin());
  }

  /// Drops those that have waited longest, until the rest are within the limit and within `most_bytes`.
  std::vector<Spare> trim(std::size_t most_bytes = SIZE_MAX) {
    return drop_while([&](const Entry& oldest) {
      if (bytes_ <= std::min(limit_.bytes(), most_bytes)) return false;
      limit_.note_freed(oldest.bytes);
      return true;
    });
  }
  std::vector<Spare> drop_unused_since(Clock::time_point time) {
    return drop_while([&](const Entry& oldest) { return oldest.came <= time; });
  }
  std::vector<Spare> drop_all() { return drop_unused_since(Clock::time_point::max()); }

 private:
  struct Entry {
    Key key;
    std::size_t bytes;
    Clock::time_point came;
    Spare spare;
  };
  using Alike = std::deque<typename std::list<Entry>::iterator>;

  Spare remove(Alike& alike, const typename Alike::iterator& place) {
    const auto entry = *place;
    Spare spare = std::move(entry->spare);
    bytes_ -= entry->bytes;
    entries_.erase(entry);
    alike.erase(place);
    return spare;
  }

  template <class Condition>
  std::vector<Spare> drop_while(const Condition& holds) {
    std::vector<Spare> dropped;
    while (!entries_.empty() && holds(entries_.front())) {
      Alike& alike = by_key_.at(entries_.front().key);
      dropped.push_back(remove(alike, alike.begin()));
    }
    return dropped;
  }

  std::list<Entry> entries_;  ///< Oldest first, as are those of each key.
  std::map<Key, Alike> by_key_;
  std::size_t bytes_ = 0;
  SpareLimit limit_;
};

}  // namespace wavecl::detail
