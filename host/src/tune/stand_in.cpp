#include "tune/stand_in.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace wavecl::detail {
namespace {

/// Beyond this, a measured group is no better a guess than the model's.
constexpr std::size_t most_doublings = 4;

/// A free kernel's group, and an algorithm's parameters, give the same results whatever they are.
bool is_always_right(const Tuning& tuning) { return !tuning.exact_size; }

std::optional<Distance::Hardware> hardware_distance(const Tuning& wanted, const Tuning& stored) {
  if (stored.device == wanted.device)
    return stored.driver == wanted.driver ? Distance::Hardware::same : Distance::Hardware::other_driver;
  // Cards of one architecture have the same waves and limits. Processors need not.
  const bool is_alike = !stored.architecture.empty() && stored.architecture == wanted.architecture &&
                        stored.vendor == wanted.vendor && (stored.architecture != "cpu" || is_always_right(stored));
  return is_alike ? std::optional(Distance::Hardware::other_card) : std::nullopt;
}

std::optional<std::size_t> size_distance(const Tuning& wanted, const Tuning& stored) {
  if (stored.size.size() != wanted.size.size() || stored.exact_size != wanted.exact_size) return std::nullopt;
  if (!is_always_right(stored)) return stored.size == wanted.size ? std::optional<std::size_t>(0) : std::nullopt;
  std::size_t doublings = 0;
  for (std::size_t d = 0; d < stored.size.size(); ++d) {
    const auto [less, more] = std::minmax(stored.size[d], wanted.size[d]);
    doublings += static_cast<std::size_t>(std::bit_width(more) - std::bit_width(less));
  }
  return doublings <= most_doublings ? std::optional(doublings) : std::nullopt;
}

}  // namespace

std::optional<Distance> distance_to(const Tuning& wanted, const Tuning& stored) {
  const auto hardware = hardware_distance(wanted, stored);
  const auto doublings = size_distance(wanted, stored);
  if (!hardware || !doublings) return std::nullopt;
  const Distance distance{*doublings, *hardware};
  return stored.is_shipped || distance == Distance{} ? std::optional(distance) : std::nullopt;
}

std::string origin_of(const Tuning& tuning) {
  return fmt::format("{}, driver {}, at {}", tuning.device, tuning.driver, fmt::join(tuning.size, "x"));
}

std::string why_unused(const Tuning& wanted, const Tuning& stored) {
  const std::string result = "the result for " + origin_of(stored);
  if (stored.content != wanted.content) return result + " is for other code, defines or local memory";
  if (!hardware_distance(wanted, stored)) return result + " is for hardware that is not known to be like this";
  if (!size_distance(wanted, stored))
    return result + (is_always_right(stored) ? " is for a size too far from this" : " was checked at that size alone");
  return result + " is in the cache, where it holds only for its own device, driver and size; ship it to use it here";
}

}  // namespace wavecl::detail
