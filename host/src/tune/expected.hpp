#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <wavecl/type.hpp>

namespace wavecl::detail {

/// Where an element has floating-point numbers.
struct Reals {
  struct Field {
    std::size_t offset;
    Scalar scalar;
  };

  /// For elements that are made of one kind of scalar.
  Reals(Scalar scalar);
  Reals(std::size_t bytes, std::vector<Field> floats) : element_bytes(bytes), fields(std::move(floats)) {}

  std::size_t element_bytes = 1;
  std::vector<Field> fields;  ///< In order.
};

/// A right output, with which others are compared. It calls no OpenCL.
class Expected {
 public:
  /// `tolerance` is as in `TuneOptions`, and applies to the `reals`. All other bytes must be equal.
  Expected(std::span<const std::byte> bytes, Reals reals, double tolerance);

  std::span<const std::byte> bytes() const { return bytes_; }
  /// The first byte at which `got` differs by more than the tolerance.
  std::optional<std::size_t> first_difference(std::span<const std::byte> got) const;

 private:
  std::vector<std::byte> bytes_;
  Reals reals_;
  double tolerance_;
  std::vector<double> typical_;  ///< For each field.
};

}  // namespace wavecl::detail
