#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

namespace wavecl::detail {

/// What a context may spend on adapting, in seconds of the program's time: a small share of what its kernels use, and
/// half of what adapting has saved. Any thread may use it.
class Budget {
 public:
  void note_used(double seconds) { used_ += seconds; }
  /// A kernel has used this much in the last process, and so probably will in this one.
  void note_expected(double seconds) { expected_ += seconds; }
  void note_saved(double seconds) { saved_ += seconds; }
  void note_spent(double seconds) { spent_ += seconds; }
  void note_compared(double seconds) {
    note_spent(seconds);
    compared_ += seconds;
  }
  /// What comparisons have taken of all that was spent.
  double compared() const { return compared_; }

  /// A step that is likely to gain much may borrow, as if the program were sure to run several times as long.
  bool allows(double seconds, bool may_borrow) const { return shortfall(seconds, may_borrow) == 0; }
  /// The further use after which it allows that.
  double shortfall(double seconds, bool may_borrow) const {
    return std::max(0.0, (seconds + spent_ - saved_ / 2) / rate(may_borrow) - std::max(used_.load(), expected_.load()));
  }
  /// Whether a build may begin. It costs its whole time if the process ends just then, and so has to wait for it.
  bool allows_risk(double seconds, bool may_borrow) const {
    const std::chrono::duration<double> age = std::chrono::steady_clock::now() - process_start;
    return seconds <= std::max({age.count(), used_.load(), expected_.load()}) * rate(may_borrow) + saved_ / 2;
  }

  double share = 0.04;

 private:
  static inline const auto process_start = std::chrono::steady_clock::now();

  double rate(bool may_borrow) const { return may_borrow ? 5 * share : share; }

  std::atomic<double> used_{0};
  std::atomic<double> expected_{0};
  std::atomic<double> saved_{0};
  std::atomic<double> spent_{0};
  std::atomic<double> compared_{0};
};

}  // namespace wavecl::detail
