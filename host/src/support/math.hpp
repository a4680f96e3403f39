#pragma once

#include <cstddef>
#include <cstdint>

#include <wavecl/device.hpp>

namespace wavecl::detail {

constexpr std::size_t divide_up(std::size_t a, std::size_t b) { return a / b + (a % b != 0 ? 1 : 0); }

/// These stop at SIZE_MAX, so that an absurd size fails the limit check that follows instead of wrapping past it.
constexpr std::size_t saturating_product(std::size_t a, std::size_t b) {
  std::size_t result = 0;
  return __builtin_mul_overflow(a, b, &result) ? SIZE_MAX : result;
}
constexpr std::size_t saturating_sum(std::size_t a, std::size_t b) { return a > SIZE_MAX - b ? SIZE_MAX : a + b; }
constexpr std::size_t round_up(std::size_t a, std::size_t unit) { return saturating_product(divide_up(a, unit), unit); }
/// Sets of parameters are words, and hold none past the 64th.
constexpr bool has_bit(std::uint64_t set, std::size_t position) { return position < 64 && (set >> position & 1) != 0; }
constexpr std::uint64_t bit_at(std::size_t position) { return position < 64 ? std::uint64_t{1} << position : 0; }
constexpr std::size_t volume(const Size3& size) {
  return saturating_product(saturating_product(size[0], size[1]), size[2]);
}

}  // namespace wavecl::detail
