#include "tune/expected.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <wavecl/elements.hpp>

#include "support/types.hpp"

namespace wavecl::detail {
namespace {

template <class T>
double load_real(const std::byte* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));
  return value;
}

double real_at(const std::byte* bytes, Scalar scalar) {
  return scalar == Scalar::f32   ? load_real<float>(bytes)
         : scalar == Scalar::f64 ? load_real<double>(bytes)
                                 : load_real<Half>(bytes);
}

/// The geometric mean, so that a few huge values do not excuse errors in all the others.
double typical_magnitude(std::span<const std::byte> bytes, std::size_t element_bytes, const Reals::Field& field) {
  double exponents = 0;
  double counted = 0;
  for (std::size_t at = 0; at + element_bytes <= bytes.size(); at += element_bytes) {
    const double value = real_at(&bytes[at + field.offset], field.scalar);
    if (!std::isnormal(value)) continue;
    exponents += std::ilogb(value);
    ++counted;
  }
  return counted > 0 ? std::exp2(exponents / counted) : 0;
}

}  // namespace

Reals::Reals(Scalar scalar) {
  if (scalar >= Scalar::f16) *this = {scalar_size(scalar), {{0, scalar}}};
}

Expected::Expected(std::span<const std::byte> bytes, Reals reals, double tolerance)
    : bytes_(bytes.begin(), bytes.end()), reals_(std::move(reals)), tolerance_(tolerance) {
  for (const Reals::Field& field : reals_.fields)
    typical_.push_back(typical_magnitude(bytes, reals_.element_bytes, field));
}

std::optional<std::size_t> Expected::first_difference(std::span<const std::byte> got) const {
  if (got.size() != bytes_.size()) return std::min(got.size(), bytes_.size());
  if (got.empty() || std::memcmp(got.data(), bytes_.data(), got.size()) == 0) return std::nullopt;
  for (std::size_t at = 0; at < got.size(); ++at) {
    if (got[at] == bytes_[at]) continue;
    const std::size_t within = at % reals_.element_bytes;
    const auto field = std::ranges::partition_point(
        reals_.fields, [&](const Reals::Field& each) { return each.offset + scalar_size(each.scalar) <= within; });
    if (field == reals_.fields.end() || field->offset > within) return at;
    const std::size_t start = at - within + field->offset;
    const std::size_t end = start + scalar_size(field->scalar);
    if (end > got.size()) return at;
    const double a = real_at(&got[start], field->scalar);
    const double b = real_at(&bytes_[start], field->scalar);
    const double typical = typical_[static_cast<std::size_t>(field - reals_.fields.begin())];
    const bool is_near = std::isfinite(b) && std::abs(a - b) <= tolerance_ * (std::abs(b) + typical);
    if (!is_near && a != b && !(std::isnan(a) && std::isnan(b))) return start;
    at = end - 1;
  }
  return std::nullopt;
}

}  // namespace wavecl::detail
