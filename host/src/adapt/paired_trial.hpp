#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace wavecl::detail {

/// Compares a challenger with the incumbent, on launches that a program makes anyway. They go in pairs of neighbours,
/// and who is first alternates, so that neither a trend nor a rhythm in the program's work favours one.
class PairedTrial {
 public:
  enum class Verdict : std::uint8_t { open, won, lost };
  struct Entry {
    std::size_t pair;
    bool challenger;
  };

  /// With `noisy`, one pair decides nothing unless it is far out, and the first pair does not count.
  explicit PairedTrial(bool noisy) : noisy_(noisy) {}

  /// Who runs the next launch, to be timed. Nothing while too many times are still to come.
  std::optional<Entry> next();
  /// A launch that had no time counts as endlessly slow.
  void tell(Entry turn, double seconds);
  Verdict verdict() const;
  /// The median of the challenger's times over the incumbent's.
  double ratio() const;

 private:
  bool noisy_;
  std::size_t turns_ = 0;
  std::vector<std::array<double, 2>> pairs_;
  std::size_t answered_ = 0;
  std::vector<double> ratios_;  ///< Sorted.
};

}  // namespace wavecl::detail
