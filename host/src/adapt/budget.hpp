#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>

namespace wavecl::detail {

/// What a step is likely to gain. One that promises much may borrow, as if the program were sure to run so many times
/// as long.
enum class Prospect : std::uint8_t { unknown = 1, good = 5, great = 10 };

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

  /// The further use after which it allows a step of this cost.
  double shortfall(double seconds, Prospect prospect) const {
    return std::max(0.0, (seconds + spent_ - saved_ / 2) / rate(prospect) - std::max(used_.load(), expected_.load()));
  }
  /// Whether a build may begin. It costs its whole time if the process ends just then, and so has to wait for it.
  bool allows_risk(double seconds, Prospect prospect) const {
    const std::chrono::duration<double> age = std::chrono::steady_clock::now() - process_start;
    return seconds <= std::max({age.count(), used_.load(), expected_.load()}) * rate(prospect) + saved_ / 2;
  }

  /// Half of a large saving would be most of what is left of a program's time. So steps that only refine a variant
  /// which has gained much may take no more than a fifth of the time that the kernels take now.
  bool allows_refining(double seconds) const { return seconds + refined_ <= used_ / 5; }
  void note_refining(double seconds) { refined_ += seconds; }

  double share = 0.04;

 private:
  static inline const auto process_start = std::chrono::steady_clock::now();

  double rate(Prospect prospect) const { return static_cast<int>(prospect) * share; }

  std::atomic<double> used_{0};
  std::atomic<double> expected_{0};
  std::atomic<double> saved_{0};
  std::atomic<double> spent_{0};
  std::atomic<double> compared_{0};
  std::atomic<double> refined_{0};
};

/// What a kernel's earlier processes have left of their share. It pays for a step that the budget of one short process
/// would never cover.
struct Savings {
  double use = 0;       ///< The kernel's seconds whose share has paid for nothing yet.
  double last_use = 0;  ///< Its seconds in the last process.

  /// The further use after which it covers a step. Infinity if that would take more than a quarter of a process.
  double shortfall(double seconds, double share) const {
    return seconds > last_use / 4 ? INFINITY : std::max(0.0, seconds / share - use);
  }
  /// Returns the use that the step has taken.
  double spend(double seconds, double share) {
    const double taken = std::min(seconds / share, use);
    use -= taken;
    return taken;
  }
};

}  // namespace wavecl::detail
