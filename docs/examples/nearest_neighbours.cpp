// The five points of a million that are nearest to a query. The distances are never stored.

#include <algorithm>
#include <cmath>
#include <iostream>

#include <wavecl/wavecl.hpp>

int main() try {
  constexpr std::size_t n = 1'000'000;
  constexpr std::size_t k = 5;
  const wavecl::Context ctx;
  const auto points = ctx.buffer<cl_float4>(n);
  wavecl::store(ctx, wavecl::lazy<cl_float4>(n, "random_uniform4(1, i)"), points);

  const cl_float4 query{{0.1F, 0.2F, 0.3F, 0.4F}};
  const auto distances = ctx.buffer<float>(k);
  const auto positions = ctx.buffer<std::uint32_t>(k);
  wavecl::top_k(ctx, wavecl::lazy<float>(points, "distance(x, query)", wavecl::let("query", query)), k, distances,
                positions, wavecl::ascending);

  // On the host, neighbour j must have j points that are nearer.
  std::vector<double> all;
  for (const cl_float4& point : points.read()) {
    const auto gap = [&](int lane) { return point.s[lane] - query.s[lane]; };
    all.push_back(std::hypot(std::hypot(gap(0), gap(1)), std::hypot(gap(2), gap(3))));
  }
  const std::vector<float> distance = distances.read();
  std::ptrdiff_t j = 0;
  bool right = true;
  for (const std::uint32_t position : positions.read()) {
    std::cout << "Point " << position << " is at a distance of " << distance[j] << '\n';
    right = std::ranges::count_if(all, [&](double other) { return other < all.at(position); }) == j++ && right;
  }
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
