// Finds the centres of four clouds of points by k-means. The host waits only for the result.

#include <cmath>
#include <iostream>

#include <wavecl/wavecl.hpp>

constexpr const char* nearest = R"(
  int nearest(float2 point, global const float2* centres, int k) {
    int best = 0;
    for (int c = 1; c < k; ++c) best = distance(point, centres[c]) < distance(point, centres[best]) ? c : best;
    return best;
  })";

int main() try {
  using wavecl::lazy, wavecl::let;
  constexpr int n = 200'000;
  constexpr int k = 4;
  const wavecl::Context ctx;
  // The clouds lie on the corners of a square. The first guesses are the first points.
  const auto points = ctx.buffer<cl_float2>(n);
  wavecl::store(ctx, lazy<cl_float2>(n, "10 * (float2)(i % 2, i / 2 % 2) + random_normal4(1, i).xy"), points);
  const auto centres = ctx.buffer<cl_float2>(k);
  ctx.copy(centres, points.view(0, k));

  const auto clusters =
      lazy<int>(points, "nearest(x, centres, k)", let("centres", centres), let("k", k), wavecl::code(nearest));
  const auto sums = ctx.buffer<cl_float4>(k);
  for (int step = 0; step < 10; ++step) {
    wavecl::reduce_by_index(ctx, clusters, lazy<cl_float4>(points, "(float4)(x, 1, 0)"), sums);
    wavecl::transform(ctx, sums, centres, centres, "a.z > 0 ? a.xy / a.z : b");
  }

  const std::vector<cl_float2> found = centres.read();
  bool right = true;
  for (int c = 0; c < k; ++c) {
    std::cout << "Centre " << c << ": " << found[c].s[0] << ", " << found[c].s[1] << '\n';
    right = right && std::hypot(found[c].s[0] - (c % 2 == 0 ? 0 : 10), found[c].s[1] - (c < 2 ? 0 : 10)) < 0.05;
  }
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
