#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "layer/core/hooks.hpp"

namespace wavecl::layer {

/// What is known of the driver's objects of one type, for as long as the program holds a reference to them.
/// Any thread may use it.
template <class State>
class Registry {
 public:
  /// Null if the object is not known.
  std::shared_ptr<State> share(const void* object) const {
    if (is_empty_.load(std::memory_order_relaxed)) return nullptr;
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(object);
    return found != entries_.end() ? found->second.state : nullptr;
  }

  /// The same for an argument of the program's call, which lasts while that does. It mostly takes no lock.
  State* find(const void* object) const {
    struct Recent {
      const void* object;
      State* state;
      std::uint64_t changes;
    };
    thread_local std::array<Recent, 64> recents{};
    Recent& recent = recents[reinterpret_cast<std::uintptr_t>(object) * 0x9E3779B97F4A7C15 >> 58];
    const std::uint64_t changes = changes_.load(std::memory_order_acquire);
    if (recent.object != object || recent.changes != changes) recent = {object, share(object).get(), changes};
    return recent.state;
  }

  void add(const void* object, std::shared_ptr<State> state) {
    Entry entry{std::move(state), 1};
    const std::lock_guard lock(mutex_);
    std::swap(entries_[object], entry);
    is_empty_ = false;
    ++changes_;
  }

  std::vector<std::shared_ptr<State>> all() const {
    std::vector<std::shared_ptr<State>> states;
    const std::lock_guard lock(mutex_);
    states.reserve(entries_.size());
    for (const auto& [object, entry] : entries_) states.push_back(entry.state);
    return states;
  }

  /// Hooks the two calls that count references.
  template <auto Retain, auto Release>
  static void follow() {
    hook<Retain>([](auto next, auto object) {
      lasting<Registry>().count(object, 1);
      return next(object);
    });
    hook<Release>([](auto next, auto object) {
      // First, since another thread may get the address as soon as the driver has freed it.
      lasting<Registry>().count(object, -1);
      return next(object);
    });
  }

 private:
  struct Entry {
    std::shared_ptr<State> state;
    int references = 0;
  };

  void count(const void* object, int change) {
    if (is_empty_.load(std::memory_order_relaxed)) return;
    std::shared_ptr<State> last;  // It ends after the lock, since its destructor may call the driver.
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(object);
    if (found == entries_.end() || (found->second.references += change) > 0) return;
    last = std::move(found->second.state);
    entries_.erase(found);
    is_empty_ = entries_.empty();
    ++changes_;
  }

  mutable std::mutex mutex_;
  std::unordered_map<const void*, Entry> entries_;
  std::atomic<bool> is_empty_{true};
  std::atomic<std::uint64_t> changes_{0};
};

template <class State>
Registry<State>& known() {
  return lasting<Registry<State>>();
}

}  // namespace wavecl::layer
