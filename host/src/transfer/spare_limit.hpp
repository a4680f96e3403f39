#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <deque>

namespace wavecl::detail {

/// How many bytes of spare blocks a pool may keep: as many as were lately in use at once. A program that cycles through
/// more than that is known by asking again for a size that was just freed, and gets room for it. One whose sizes only
/// grow never does.
class SpareLimit {
 public:
  /// A block of this capacity has been taken, after which `in_use` bytes are.
  void note_taken(std::size_t capacity, bool is_new, std::size_t in_use) {
    constexpr std::size_t takes_a_period = 256;
    if (++takes_ % takes_a_period == 0) periods_ = {Period{}, periods_[0]};
    Period& now = periods_[0];
    now.most_in_use = std::max(now.most_in_use, in_use);
    const auto freed = is_new ? std::ranges::find(freed_, capacity) : freed_.end();
    if (freed == freed_.end()) return;
    freed_.erase(freed);
    now.missed += capacity;
  }

  void note_freed(std::size_t capacity) {
    constexpr std::size_t most_remembered = 64;
    if (freed_.size() == most_remembered) freed_.pop_front();
    freed_.push_back(capacity);
  }

  std::size_t most_in_use() const { return std::max(periods_[0].most_in_use, periods_[1].most_in_use); }

  std::size_t bytes() const {
    constexpr std::size_t least = 16 << 20;
    return std::max(least, most_in_use()) + periods_[0].missed + periods_[1].missed;
  }

 private:
  struct Period {
    std::size_t most_in_use = 0;
    std::size_t missed = 0;
  };

  std::array<Period, 2> periods_{};  ///< This one, and the one before.
  std::size_t takes_ = 0;
  std::deque<std::size_t> freed_;
};

}  // namespace wavecl::detail
