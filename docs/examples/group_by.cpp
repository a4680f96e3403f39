// The count, mean and variance of the measurements of each sensor, from a table whose rows are in any order.

#include <cmath>
#include <iostream>

#include <wavecl/wavecl.hpp>

WAVECL_STRUCT(Stats, float n, mean, m2;);

// Joins the statistics of two sets without a sum of squares, which would lose most of its digits.
constexpr const char* join = R"(
  Stats join(Stats a, Stats b) {
    const float n = a.n + b.n, gap = b.mean - a.mean, share = b.n / fmax(n, 1.0f);
    return (Stats){n, a.mean + gap * share, a.m2 + b.m2 + gap * gap * a.n * share};
  })";

int main() try {
  using wavecl::lazy;
  constexpr std::size_t rows = 500'000;
  const wavecl::Context ctx;
  const auto sensors = ctx.buffer<int>(rows);
  const auto readings = ctx.buffer<float>(rows);
  // Sensor s, from 1 to 5, reads 100 * s on average, with a variance of s * s.
  wavecl::store(ctx, lazy<int>(rows, "1 + random_bits4(1, i).x % 5"), sensors);
  wavecl::transform(ctx, sensors, readings, "x * (100 + random_normal4(2, i).x)");

  wavecl::sort_by_key(ctx, sensors, readings);
  const auto names = ctx.buffer<int>(rows);
  const auto stats = ctx.buffer<Stats>(rows);
  const std::size_t groups = wavecl::reduce_by_key(ctx, sensors, lazy<Stats>(readings, "(Stats){1, x, 0}"), names,
                                                   stats, "join(a, b)", Stats{}, wavecl::code(join));

  const std::vector<int> name = names.view(0, groups).read();
  const std::vector<Stats> found = stats.view(0, groups).read();
  bool right = groups == 5;
  for (std::size_t g = 0; g < groups; ++g) {
    const float variance = found[g].m2 / (found[g].n - 1);
    std::cout << "Sensor " << name[g] << ": " << found[g].n << " readings, mean " << found[g].mean << ", variance "
              << variance << '\n';
    right =
        right && std::abs(found[g].mean / name[g] - 100) < 0.02 && std::abs(std::sqrt(variance) / name[g] - 1) < 0.02;
  }
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
