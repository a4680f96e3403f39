#pragma once

#include <utility>
#include <vector>

namespace wavecl::detail {

/// Lends `vector` the memory of an earlier one of this thread, for a scope. A launch needs three short lists, and
/// allocating them would be a third of its cost.
template <class T>
class Recycled {
 public:
  explicit Recycled(std::vector<T>& vector) : vector_(vector) {
    if (!ended) vector_.swap(spare().memory);
  }
  Recycled(const Recycled&) = delete;
  Recycled& operator=(const Recycled&) = delete;
  ~Recycled() {
    vector_.clear();
    if (!ended) vector_.swap(spare().memory);
  }

 private:
  struct Spare {
    std::vector<T> memory;
    ~Spare() { ended = true; }
  };
  static Spare& spare() {
    thread_local Spare instance;
    return instance;
  }

  /// Destructors of statics may still launch after the thread's own objects are gone.
  static inline thread_local bool ended = false;
  std::vector<T>& vector_;
};

}  // namespace wavecl::detail
