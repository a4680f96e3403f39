#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/harness.hpp"

namespace wavecl::bench {

/// A kernel of samples.cl with its data.
struct Sample {
  std::string name;
  std::function<Launch(const Configuration&)> launch;
  TuneOptions space{};
  /// Runs the default launch on the device and compares some of its output with the host's.
  std::function<bool()> right{};
};

/// `name` is saxpy, five_point, transpose, convolve, product, total or attract.
Sample make_sample(const Bench& bench, const std::string& name);

}  // namespace wavecl::bench
