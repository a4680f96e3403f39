// Estimates the volume of a ball in four dimensions, from the share of random points in a cube that fall inside it.
// The points are made, tested and counted in one pass, and take no memory.

#include <cmath>
#include <iostream>
#include <numbers>

#include <wavecl/wavecl.hpp>

int main() try {
  constexpr std::uint64_t n = 10'000'000;
  const wavecl::Context ctx;
  const auto points = wavecl::lazy<cl_float4>(n, "2 * random_uniform4(seed, i) - 1", wavecl::let("seed", 2026));
  const std::uint64_t inside = wavecl::reduce(ctx, wavecl::lazy<std::uint64_t>(points, "dot(x, x) < 1"));

  const double share = static_cast<double>(inside) / n;
  const double error = 16 * std::sqrt(share * (1 - share) / n);
  const double exact = std::numbers::pi * std::numbers::pi / 2;
  std::cout << "The volume is " << 16 * share << " +- " << error << ", and exactly " << exact << '\n';
  return std::abs(16 * share - exact) < 4 * error ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
