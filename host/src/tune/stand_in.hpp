#pragma once

// When a shipped result may stand in for one that was never measured: on another driver, card or size.

#include <optional>

#include "tune/results.hpp"

namespace wavecl::detail {

/// How far a result is from the one that is wanted. The least is the best.
struct Distance {
  enum class Hardware : std::uint8_t { same, other_driver, other_card };
  std::size_t doublings = 0;  ///< Of the size.
  Hardware hardware = Hardware::same;

  auto operator<=>(const Distance&) const = default;
};

/// For a result for the same kernel and code as the key `wanted`. Nothing unless it is sure to be right there too.
std::optional<Distance> distance_to(const Tuning& wanted, const Tuning& stored);

/// For people, as in "NVIDIA H200, driver 580.178.04, at 1024x1024".
std::string origin_of(const Tuning& tuning);
/// For people: what keeps a result for a kernel of the same name from being used.
std::string why_unused(const Tuning& wanted, const Tuning& stored);

}  // namespace wavecl::detail
