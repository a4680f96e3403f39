#pragma once

#include <algorithm>
#include <cstddef>

namespace wavecl::detail {

/// When one variant is next compared with the kernel as written. It counts launches, and the `cost` of a comparison is
/// in launches too. By default one is due at once.
class ComparisonSchedule {
 public:
  bool is_due() const { return wait_ == 0; }
  /// The launches that may go by before one is due.
  std::size_t wait() const { return wait_; }
  /// How many have given no evidence.
  std::size_t retries() const { return retries_; }

  void note_launches(std::size_t count) { wait_ -= std::min(wait_, count); }
  /// The variant is in use. Comparing it takes 1% of the time at first, and ever less.
  void repeat(double cost) {
    factor_ = std::clamp(2 * factor_, narrowest, widest);
    put_off(cost * factor_);
  }
  /// It has given no evidence. If it is urgent, the first retry comes at once, since a program's first launch is often
  /// on zeros.
  void retry(double cost, bool is_urgent) {
    ++retries_;
    if (!is_urgent) return repeat(cost);
    put_off(cost * factor_);
    factor_ = std::min(4 * factor_ + 3, widest);
  }

 private:
  static constexpr double narrowest = 100;
  /// So data that turns bad is still found in bounded time.
  static constexpr double widest = 1600;

  void put_off(double launches) { wait_ = static_cast<std::size_t>(std::min(launches, 1e15)); }

  std::size_t wait_ = 0;
  std::size_t retries_ = 0;
  double factor_ = 0;
};

}  // namespace wavecl::detail
