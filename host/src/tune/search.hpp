#pragma once

#include <functional>
#include <vector>

#include <wavecl/tune.hpp>

namespace wavecl::detail {

/// Suggests which point to try next, from a Gaussian process over the logarithm of the time. It calls no OpenCL.
class Guide {
 public:
  /// One row of coordinates for each point, in any units.
  explicit Guide(std::vector<std::vector<double>> points);

  /// An infinite time stands for a point that failed.
  void tell(std::size_t point, double seconds);
  /// A point not yet told. There must be one. `progress`, from 0 to 1, moves the choice from exploring to refining.
  std::size_t suggest(double progress);

 private:
  std::vector<std::size_t> shortlist();

  std::vector<std::vector<double>> points_;
  std::vector<bool> tried_;
  std::vector<std::pair<std::size_t, double>> results_;
  std::vector<double> weights_;  ///< How much each coordinate matters.
  std::uint64_t random_ = 1;
};

/// How the search runs a candidate.
struct Experiment {
  /// Builds, runs and checks it, and sets its outcome.
  std::function<void(Trial&)> verify;
  /// One more time of a correct candidate.
  std::function<double(const Trial&)> time;
  /// Told of each candidate that is the best so far, and of the final one.
  std::function<void(const Trial&)> improved;
};

/// Tries `space`, beginning with its first `seeds` candidates, of which the first is the reference.
/// Returns the trials fastest first, and the reference's time.
TuneResult search(std::vector<Trial> space, std::size_t seeds, const Experiment& experiment,
                  const TuneOptions& options);

}  // namespace wavecl::detail
