#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <wavecl/type.hpp>

namespace wavecl::detail {

/// An output of the reference configuration, with which the candidates' are compared. It calls no OpenCL.
class Expected {
 public:
  /// `tolerance` is as in `TuneOptions`.
  Expected(std::span<const std::byte> bytes, Scalar scalar, double tolerance);

  std::span<const std::byte> bytes() const { return bytes_; }
  /// The first byte at which `got` differs by more than the tolerance.
  std::optional<std::size_t> first_difference(std::span<const std::byte> got) const;

 private:
  std::vector<std::byte> bytes_;
  Scalar scalar_;
  double tolerance_;
  double typical_ = 0;
};

}  // namespace wavecl::detail
