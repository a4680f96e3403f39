#include <iostream>
#include <numeric>

#include <wavecl/wavecl.hpp>

int main() try {
  const wavecl::Context ctx;
  const wavecl::Kernel kernel = ctx.load("group_sums.cl").kernel("group_sums");
  const int n = 1'000'003;
  const auto in = ctx.buffer(std::vector<int>(n, 2));

  const auto tile = wavecl::local_per_item<int>();
  const wavecl::Plan plan = ctx.plan(kernel, wavecl::Range{n}.padded(), tile);
  const auto sums = ctx.buffer<int>(plan.group_count());
  ctx.launch(kernel, plan, in, sums, tile, n);

  const std::vector<int> parts = sums.read();
  std::cout << plan.group_count() << " groups of " << plan.group_size() << ": " << plan.reason << '\n'
            << "The sum is " << std::accumulate(parts.begin(), parts.end(), 0) << ".\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
