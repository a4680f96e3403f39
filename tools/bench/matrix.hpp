#pragma once

#include "bench/harness.hpp"

namespace wavecl::bench {

/// WaveCL's speed over its first peer's, for one algorithm and distribution, type and size.
struct MatrixRatio {
  std::string work;
  std::string type;
  std::size_t size = 0;
  double ratio = 0;
  std::string distribution{};  ///< Of a sort's keys, unless they are random.
};

struct Matrix {
  std::string peer;
  std::vector<MatrixRatio> cells;

  /// The cells of one distribution. The headline is of the random ones.
  Matrix on(std::string_view distribution = {}) const;
  double geometric_mean() const;
  const MatrixRatio& worst() const;
};

/// Which cells to measure. Of algorithms, types and distributions, `only` keeps those that it names, or all of a kind
/// of which it names none. Without `sizes`, the device's usual ones are taken.
struct MatrixChoice {
  std::vector<std::size_t> sizes;
  std::vector<std::string> only;

  bool wants(std::string_view word, std::span<const std::string_view> kind) const;
  std::vector<std::size_t> sizes_on(const Bench& bench, std::vector<std::size_t> usual) const;
};

/// The words that `MatrixChoice::only` can hold.
std::vector<std::string> matrix_words();
std::vector<std::string> keyed_matrix_words();

/// Adds a row for each cell, and rows that sum up each distribution. Throws `Error` if there is no peer, or
/// if an output differs from a peer's.
Matrix measure_matrix(Bench& bench, const MatrixChoice& choice);
/// The same for the algorithms of keyed.hpp and sorted.hpp, and for scans and sorts of segments.
Matrix measure_keyed_matrix(Bench& bench, const MatrixChoice& choice);

/// As SVG.
std::string draw_heat_map(const Matrix& matrix, const std::string& device);

}  // namespace wavecl::bench
