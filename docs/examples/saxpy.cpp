// Loads an ordinary kernel, launches it at a prime size, and sums the result.

#include <iostream>

#include <wavecl/wavecl.hpp>

int main() try {
  const std::size_t n = 1'000'003;
  const wavecl::Context ctx;
  const auto saxpy = ctx.load(KERNELS "/saxpy.cl").kernel("saxpy");
  const auto x = ctx.buffer(std::vector<float>(n, 1));
  const auto y = ctx.buffer(std::vector<float>(n, 2));
  ctx.launch(saxpy, {n}, x, y, 3.0);
  const auto total = static_cast<std::size_t>(wavecl::reduce(ctx, y));

  const wavecl::Plan plan = ctx.plan(saxpy, {n});
  std::cout << ctx.profile().name << ": " << plan.group_count() << " groups of " << plan.group_size() << " ("
            << plan.reason << ")\n"
            << "The sum of 2 + 3 * 1 over " << n << " elements is " << total << ".\n";
  return total == 5 * n ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
