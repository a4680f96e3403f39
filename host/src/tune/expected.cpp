#include "tune/expected.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace wavecl::detail {
namespace {

template <class T>
double real_at(std::span<const std::byte> bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, &bytes[offset], sizeof(T));
  return value;
}

/// The geometric mean, so that a few huge values do not excuse errors in all the others.
template <class T>
double typical_magnitude(std::span<const std::byte> bytes) {
  double exponents = 0;
  double normal = 0;
  for (std::size_t at = 0; at + sizeof(T) <= bytes.size(); at += sizeof(T)) {
    if (!std::isnormal(real_at<T>(bytes, at))) continue;
    exponents += std::ilogb(real_at<T>(bytes, at));
    ++normal;
  }
  return normal > 0 ? std::exp2(exponents / normal) : 0;
}

template <class T>
std::optional<std::size_t> first_far(std::span<const std::byte> got, std::span<const std::byte> expected,
                                     double tolerance, double typical) {
  for (std::size_t at = 0; at + sizeof(T) <= got.size(); at += sizeof(T)) {
    const double a = real_at<T>(got, at);
    const double b = real_at<T>(expected, at);
    if (std::isfinite(b) && std::abs(a - b) <= tolerance * (std::abs(b) + typical)) continue;
    if (a != b && !(std::isnan(a) && std::isnan(b))) return at;
  }
  return std::nullopt;
}

}  // namespace

Expected::Expected(std::span<const std::byte> bytes, Scalar scalar, double tolerance)
    : bytes_(bytes.begin(), bytes.end()), scalar_(scalar), tolerance_(tolerance) {
  if (scalar == Scalar::f32) typical_ = typical_magnitude<float>(bytes);
  if (scalar == Scalar::f64) typical_ = typical_magnitude<double>(bytes);
}

std::optional<std::size_t> Expected::first_difference(std::span<const std::byte> got) const {
  if (got.size() != bytes_.size()) return std::min(got.size(), bytes_.size());
  if (std::memcmp(got.data(), bytes_.data(), got.size()) == 0) return std::nullopt;
  if (scalar_ == Scalar::f32) return first_far<float>(got, bytes_, tolerance_, typical_);
  if (scalar_ == Scalar::f64) return first_far<double>(got, bytes_, tolerance_, typical_);
  return static_cast<std::size_t>(std::ranges::mismatch(got, bytes_).in1 - got.begin());
}

}  // namespace wavecl::detail
