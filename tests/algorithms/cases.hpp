#pragma once

#include <set>

#include "algorithms/samples/samples.hpp"
#include "support/internals.hpp"
#include "testing.hpp"
#include "tune/tunings.hpp"

namespace testing {

/// Calls `body.template operator()<T>()` for the types that WAVECL_TEST_TYPES asks: "one", "all", or by default three.
template <class Body>
void for_types(const Body& body) {
  const std::string wanted = environment("WAVECL_TEST_TYPES");
  const auto run = [&]<class... T>() {
    const auto one = [&]<class U>() {
      INFO("type ", type_of<U>().name());
      if (!std::is_same_v<U, double> || shared_context().profile().doubles) body.template operator()<U>();
    };
    (one.template operator()<T>(), ...);
  };
  run.template operator()<std::int32_t>();
  if (wanted != "one") run.template operator()<std::uint8_t, double>();
  if (wanted != "all") return;
  run.template
  operator()<std::int8_t, std::int16_t, std::uint16_t, std::uint32_t, std::int64_t, std::uint64_t, float>();
}

template <class Body>
void for_float_types(const Body& body) {
  body.template operator()<float>();
  if (environment("WAVECL_TEST_TYPES") == "all" && shared_context().profile().doubles)
    body.template operator()<double>();
}

/// The parameters that are in force for the algorithm of this name.
inline Configuration parameters_of(const Context& ctx, std::string_view name, std::size_t n = 1) {
  const auto all = detail::all_algorithms();
  const auto found = std::ranges::find(all, name, &detail::SampledAlgorithm::name);
  REQUIRE(found != all.end());
  return found->parameters(detail::tunings_of(ctx), ctx.profile(), detail::length_of(ctx.profile(), n));
}

/// The length of an algorithm's tiles of 4-byte elements, unless the device's limits shrink them.
inline std::size_t algorithm_tile(std::string_view algorithm) {
  const Context& ctx = shared_context();
  const Configuration parameters = parameters_of(ctx, algorithm);
  const auto value = [&](const char* name) { return static_cast<std::size_t>(parameters.at(name)); };
  if (ctx.profile().kind == DeviceKind::cpu) return value("CHUNK");
  return std::min(value("GROUP"), std::max<std::size_t>(ctx.profile().max_group_size, 64)) * value("ITEMS");
}

/// Fewer than `lengths`, for a test that runs many cases at each. The last is the longest.
inline std::vector<std::size_t> few_lengths(std::string_view algorithm) {
  const std::size_t tile = algorithm_tile(algorithm);
  if (simulated()) return {tile + 5};
  if (real_gpu()) return {0, 1, 65, tile - 1, tile, tile + 1, 5 * tile, 100'003, 5'000'011};
  // An emulated card searches by a launch of its own from 8 tiles a compute unit on.
  const std::size_t many =
      tile > 30'000 ? 3 : 8 * std::min<std::size_t>(shared_context().profile().compute_units, 4) + 3;
  return {0, 1, 65, tile, tile + 1, many * tile - 7};
}

/// Lengths around a wave, around one, two and many of the algorithm's tiles, and at random.
inline std::vector<std::size_t> lengths(std::string_view algorithm, std::size_t element_bytes) {
  const std::size_t tile = algorithm_tile(algorithm);
  if (simulated()) return {1, 77, tile + 5};
  std::set<std::size_t> sizes{0, 1, 2, 3, 31, 32, 33, 63, 64, 65, 255, 257};
  // Wide elements and tight limits shrink the tile, by steps of a group.
  for (const std::size_t edge :
       {tile * 4 / std::max<std::size_t>(element_bytes, 4), tile / 2, tile, 2 * tile, 5 * tile})
    sizes.insert({edge - 1, edge, edge + 1});
  for (const std::uint32_t size : small_values<std::uint32_t>(3, real_gpu() ? 3'000'000 : 150'000, tile))
    sizes.insert(size);
  return {sizes.begin(), sizes.end()};
}

/// A poisoned view, with poison around it that shows a stray write.
template <class T>
struct Fenced {
  static constexpr std::size_t margin = 64;

  explicit Fenced(std::size_t n)
      : whole(poisoned<T>(shared_context(), n + 2 * margin)), inside(whole.view(margin, n)) {}
  bool is_intact() const {
    const auto is_poison = [&](std::size_t first) {
      return compare(whole.view(first, margin).read(), poison<T>(margin)) == "same";
    };
    return is_poison(0) && is_poison(margin + inside.size());
  }

  Buffer<T> whole;
  Buffer<T> inside;
};

template <class T>
std::vector<T> gathered(const std::vector<T>& values, const std::vector<std::uint32_t>& positions) {
  std::vector<T> result(positions.size());
  std::ranges::transform(positions, result.begin(), [&](std::uint32_t position) { return values[position]; });
  return result;
}

/// Wraps as the device does.
template <class T>
T add(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  } else {
    return a + b;
  }
}

/// Random values whose sums are exact in any order.
template <class T>
std::vector<T> summable(std::size_t n) {
  return std::is_integral_v<T> ? random_values<T>(n) : small_values<T>(n, 5);
}

}  // namespace testing
