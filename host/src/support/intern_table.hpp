#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "support/text.hpp"

namespace wavecl::detail {

/// Things that are costly to make, by the fingerprints of what they were made from. Any thread may use it.
///
/// The first `Room` last as long as the table, so they are found with no lock and no counting of references. Of those
/// that come later, it keeps up to as many again.
template <class T, std::size_t Room>
class InternTable {
 public:
  /// Null if there is none.
  std::shared_ptr<const T> find(const Fingerprint& key) const {
    if (const Entry* entry = slots_[slot_of(key)].load(std::memory_order_acquire); entry && entry->key == key)
      return {std::shared_ptr<void>(), entry->value.get()};
    const std::lock_guard lock(mutex_);
    const auto found = recent_.find(key);
    return found == recent_.end() ? nullptr : found->second;
  }

  /// One that is large, or that may have to be replaced, should not `last`.
  void add(const Fingerprint& key, std::shared_ptr<const T> value, bool lasts) {
    const std::lock_guard lock(mutex_);
    if (lasts && lasting_.size() < Room) {
      std::atomic<const Entry*>& slot = slots_[slot_of(key)];
      if (!slot) slot = lasting_.emplace_back(std::make_unique<Entry>(Entry{key, std::move(value)})).get();
      return;
    }
    if (recent_.size() >= Room) recent_.clear();
    recent_.insert_or_assign(key, std::move(value));
  }

  std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return lasting_.size() + recent_.size();
  }

 private:
  struct Entry {
    Fingerprint key;
    std::shared_ptr<const T> value;
  };

  /// The slot that has the key, or else the free one that it would take.
  std::size_t slot_of(const Fingerprint& key) const {
    for (std::size_t slot = key[0] % slots_.size();; slot = (slot + 1) % slots_.size()) {
      const Entry* entry = slots_[slot].load(std::memory_order_acquire);
      if (!entry || entry->key == key) return slot;
    }
  }

  std::array<std::atomic<const Entry*>, 2 * Room> slots_{};
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Entry>> lasting_;
  std::map<Fingerprint, std::shared_ptr<const T>> recent_;
};

}  // namespace wavecl::detail
