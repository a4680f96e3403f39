#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "layer/core/hooks.hpp"

namespace wavecl::layer {

/// What is known of the driver's objects of one type, for as long as the program holds a reference to them.
/// Any thread may use it. A program may make dozens of calls for each launch, so the common ones take no lock.
template <class State>
class Registry {
 public:
  /// For an argument of the program's call, which lasts while that does. Null if the object is not known.
  State* find(const void* object) const {
    const Entry* entry = entry_of(object);
    return entry ? entry->state.get() : nullptr;
  }
  /// The same for any object.
  std::shared_ptr<State> share(const void* object) const {
    if (is_empty_.load(std::memory_order_relaxed)) return nullptr;
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(object);
    return found != entries_.end() ? found->second->state : nullptr;
  }
  /// Those that the program holds.
  int references(const void* object) const {
    const Entry* entry = entry_of(object);
    return entry ? entry->references.load() : 0;
  }
  bool has_one_reference(const void* object) const { return references(object) == 1; }

  void add(const void* object, std::shared_ptr<State> state) {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) spare_.push_back(&storage_.emplace_back());
    Entry*& entry = entries_[object];
    if (!entry) {
      entry = spare_.back();
      spare_.pop_back();
    }
    entry->state.swap(state);
    entry->references = 1;
    entry->object = object;
    is_empty_ = false;
  }

  std::vector<std::shared_ptr<State>> all() const {
    std::vector<std::shared_ptr<State>> states;
    const std::lock_guard lock(mutex_);
    states.reserve(entries_.size());
    for (const auto& [object, entry] : entries_) states.push_back(entry->state);
    return states;
  }

  /// Hooks the two calls that count references.
  template <auto Retain, auto Release>
  static void follow() {
    hook<Retain>([](auto next, auto object) {
      if (Entry* entry = lasting<Registry>().entry_of(object)) ++entry->references;
      return next(object);
    });
    hook<Release>([](auto next, auto object) {
      // First, since another thread may get the address as soon as the driver has freed it.
      if (Entry* entry = lasting<Registry>().entry_of(object); entry && --entry->references == 0)
        attempt([&] { lasting<Registry>().remove(*entry); });
      return next(object);
    });
  }

 private:
  /// It is reused and never freed, so a stale pointer to it can still be asked whose it is.
  struct Entry {
    std::atomic<const void*> object{nullptr};
    std::atomic<int> references{0};
    std::shared_ptr<State> state;
  };

  Entry* entry_of(const void* object) const {
    std::atomic<Entry*>& recent = recents_[reinterpret_cast<std::uintptr_t>(object) * 0x9E3779B97F4A7C15 >> 54];
    Entry* entry = recent.load(std::memory_order_acquire);
    return entry && object && entry->object.load(std::memory_order_acquire) == object ? entry : look_up(object, recent);
  }

  [[gnu::noinline]] Entry* look_up(const void* object, std::atomic<Entry*>& recent) const {
    if (is_empty_.load(std::memory_order_relaxed)) return nullptr;
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(object);
    return found != entries_.end() ? recent = found->second : nullptr;
  }

  void remove(Entry& entry) {
    std::shared_ptr<State> last;  // It ends after the lock, since its destructor may call the driver.
    const std::lock_guard lock(mutex_);
    entries_.erase(entry.object.exchange(nullptr));
    last = std::move(entry.state);
    is_empty_ = entries_.empty();
    spare_.push_back(&entry);
  }

  mutable std::array<std::atomic<Entry*>, 1024> recents_{};
  std::atomic<bool> is_empty_{true};
  mutable std::mutex mutex_;
  std::unordered_map<const void*, Entry*> entries_;
  std::deque<Entry> storage_;
  std::vector<Entry*> spare_;
};

template <class State>
Registry<State>& known() {
  return lasting<Registry<State>>();
}

}  // namespace wavecl::layer
