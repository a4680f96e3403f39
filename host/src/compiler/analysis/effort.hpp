#pragma once

#include <cstddef>
#include <cstdint>

namespace wavecl::detail {

/// Bounds the time and the stack of an analysis that goes into calls, or round loops.
class Effort {
 public:
  struct Spent {};

  explicit Effort(std::size_t steps) : left_(steps) {}

  /// Throws `Spent`.
  void spend(std::size_t steps) {
    if (steps > left_) throw Spent{};
    left_ -= steps;
  }

  /// One level of recursion, which is also a step.
  class Level {
   public:
    explicit Level(Effort& effort) : depth_(effort.depth_) {
      constexpr std::size_t deepest = 500;
      effort.spend(depth_ == deepest ? SIZE_MAX : 1);
      ++depth_;
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --depth_; }

   private:
    std::size_t& depth_;
  };

 private:
  std::size_t left_;
  std::size_t depth_ = 0;
};

}  // namespace wavecl::detail
