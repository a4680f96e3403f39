#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

namespace wavecl::detail {

/// What a context may spend on adapting, in seconds of the program's time: a small share of what its kernels have used,
/// and half of what adapting has saved. Any thread may use it.
class Budget {
 public:
  void note_used(double seconds) { used_ += seconds; }
  void note_saved(double seconds) { saved_ += seconds; }
  void note_spent(double seconds) { spent_ += seconds; }
  void note_compared(double seconds) {
    note_spent(seconds);
    compared_ += seconds;
  }
  /// What comparisons have taken of all that was spent.
  double compared() const { return compared_; }

  /// A step that is likely to gain much may borrow, as if the program were sure to run several times as long.
  bool allows(double seconds, bool may_borrow) const { return seconds + spent_ <= limit(used_, may_borrow); }
  /// Whether a build may begin. It costs its whole time if the process ends just then, and so has to wait for it.
  bool allows_risk(double seconds, bool may_borrow) const {
    const std::chrono::duration<double> age = std::chrono::steady_clock::now() - process_start;
    return seconds <= limit(std::max(age.count(), used_.load()), may_borrow);
  }

 private:
  static inline const auto process_start = std::chrono::steady_clock::now();

  double limit(double seconds, bool may_borrow) const {
    constexpr double share = 0.04;
    constexpr double borrowing = 5;
    return seconds * share * (may_borrow ? borrowing : 1) + saved_ / 2;
  }

  std::atomic<double> used_{0};
  std::atomic<double> saved_{0};
  std::atomic<double> spent_{0};
  std::atomic<double> compared_{0};
};

}  // namespace wavecl::detail
