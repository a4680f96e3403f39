#pragma once

#include <atomic>
#include <cstddef>

namespace wavecl::layer {

/// The time that a process may spend on building a program's sources a second time, to study them and to cache them.
/// Such builds run in the background, but a driver may hold the program's own builds up behind them.
class Allowance {
 public:
  /// Whether a build may begin for a source that has been launched so often, in a process of this age.
  bool covers(std::size_t launches, double age_seconds) const {
    constexpr double credit_seconds = 1;
    constexpr std::size_t often = 16;
    return spent_ <= credit_seconds + age_seconds * (launches >= often ? 0.25 : 0.04);
  }
  void note_spent(double seconds) { spent_ += seconds; }

 private:
  std::atomic<double> spent_{0};
};

}  // namespace wavecl::layer
