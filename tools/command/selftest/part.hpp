#pragma once

// What the parts of `wavecl selftest` share. A part compares the device's results with the host's, and throws at the
// first difference.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include <wavecl/wavecl.hpp>

namespace wavecl::selftest {

struct Part {
  std::string name;
  std::function<void(const Context&)> run;
  /// Settings, as NAME=VALUE, that take a safer path through it. The one that costs least speed is first.
  std::vector<std::string> remedies;
};

std::vector<Part> launch_parts();
std::vector<Part> wave_parts();
std::vector<Part> algorithm_parts();
std::vector<Part> data_flow_parts();
std::vector<Part> layer_parts();

std::optional<std::string_view> selftest_file(std::string_view name);
inline Kernel launch_kernel(const Context& ctx, std::string_view name) {
  return ctx.compile(selftest_file("launches.cl").value()).kernel(name);
}

/// Whether the device is a real GPU, which needs long inputs to have many groups in flight.
inline bool is_card(const Context& ctx) {
  return ctx.profile().kind != DeviceKind::cpu && ctx.profile().emulated.empty();
}

/// Random whole numbers below `limit`, or without one over all of an integer's range.
template <class T>
std::vector<T> random_numbers(std::size_t n, std::uint64_t limit = 0, std::uint64_t seed = 0) {
  std::mt19937_64 engine(n + 1000003 * seed);
  std::vector<T> values(n);
  for (T& value : values) value = static_cast<T>(limit == 0 ? engine() : engine() % limit);
  return values;
}

template <class T>
std::vector<T> poison(std::size_t n) {
  std::vector<T> values(n);
  std::ranges::fill(std::as_writable_bytes(std::span(values)), std::byte{0xDB});
  return values;
}

template <class T>
void expect(const std::vector<T>& got, const std::vector<T>& expected, std::string_view what) {
  const auto [wrong, right] = std::mismatch(got.begin(), got.end(), expected.begin(), expected.end());
  if (wrong == got.end() && right == expected.end()) return;
  if (wrong == got.end() || right == expected.end())
    throw Error(fmt::format("{} gave {} elements, not {}.", what, got.size(), expected.size()));
  throw Error(fmt::format("{}: element {} of {} {} values is {}, not {}.", what, wrong - got.begin(), got.size(),
                          type_of<T>().name(), *wrong, *right));
}

inline void expect(std::size_t got, std::size_t expected, std::string_view what) {
  if (got != expected) throw Error(fmt::format("{} is {}, not {}.", what, got, expected));
}

}  // namespace wavecl::selftest
