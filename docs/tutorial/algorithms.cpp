#include <climits>
#include <iostream>

#include <wavecl/wavecl.hpp>

WAVECL_STRUCT(Bounds, int low, high;);

int main() try {
  const wavecl::Context ctx;
  const auto prices = ctx.buffer(std::vector<int>{12, 5, 30, 8, 21, 5});
  const auto amounts = ctx.buffer(std::vector<int>{1, 10, 2, 3, 1, 4});

  const auto costs = wavecl::lazy<int>(prices, amounts, "a * b");
  std::cout << "The bill is " << wavecl::reduce(ctx, costs) << ".\n";

  const auto dear = ctx.buffer<int>(costs.size());
  for (const int limit : {20, 40}) {
    const auto found = dear.view(0, wavecl::copy_if(ctx, costs, dear, "x > limit", wavecl::let("limit", limit)));
    wavecl::sort(ctx, found, wavecl::descending);
    std::cout << "Above " << limit << ":";
    for (const int cost : found.read()) std::cout << ' ' << cost;
    std::cout << '\n';
  }

  const Bounds bounds = wavecl::reduce(ctx, wavecl::lazy<Bounds>(prices, "(Bounds){x, x}"),
                                       "(Bounds){min(a.low, b.low), max(a.high, b.high)}", Bounds{INT_MAX, INT_MIN});
  std::cout << "Prices go from " << bounds.low << " to " << bounds.high << ".\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
