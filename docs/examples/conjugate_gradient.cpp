// Solves a 2-D Poisson problem by conjugate gradients. The scalars stay on the device, so the host waits only when it
// looks at the residual, once in 25 steps.

#include <algorithm>
#include <cmath>
#include <iostream>

#include <wavecl/wavecl.hpp>

int main() try {
  constexpr int side = 100;
  constexpr int n = side * side;
  const auto solution = [](int i) { return std::sin(static_cast<float>(i)); };
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<float> values;
  std::vector<float> b(n);
  for (int row = 0; row < n; ++row) {
    for (const int column : {row - side, row % side ? row - 1 : -1, row, (row + 1) % side ? row + 1 : -1, row + side}) {
      if (column < 0 || column >= n) continue;
      columns.push_back(column);
      values.push_back(column == row ? 4 : -1);
      b[row] += values.back() * solution(column);
    }
    starts.push_back(static_cast<int>(columns.size()));
  }

  const wavecl::Context ctx;
  const auto multiply = ctx.load(KERNELS "/conjugate_gradient.cl").kernel("multiply");
  const auto [a_starts, a_columns, a_values] = std::tuple(ctx.buffer(starts), ctx.buffer(columns), ctx.buffer(values));
  const auto [x, r, p] = std::tuple(ctx.buffer(std::vector<float>(n)), ctx.buffer(b), ctx.buffer(b));
  const auto ap = ctx.buffer<float>(n);
  using Floats = wavecl::Buffer<float>;
  const auto dot = [&](const Floats& u, const Floats& v) {
    auto result = ctx.buffer<float>(1);
    wavecl::reduce_into(ctx, wavecl::lazy<float>(u, v, "a * b"), result);
    return result;
  };
  // out = u + sign * above / below * v. Once the residual is exactly zero, further steps change nothing.
  const auto add = [&](const Floats& out, const Floats& u, float sign, const Floats& above, const Floats& below,
                       const Floats& v) {
    wavecl::transform(ctx, u, v, out, "*below != 0 ? a + sign * *above / *below * b : a", wavecl::let("sign", sign),
                      wavecl::let("above", above), wavecl::let("below", below));
  };

  auto rr = dot(r, r);
  const float goal = 1e-13F * rr.read()[0];
  int steps = 0;
  for (; steps < 1000 && (steps % 25 != 0 || rr.read()[0] > goal); ++steps) {
    ctx.launch(multiply, {n}, a_starts, a_columns, a_values, p, ap);
    const auto pap = dot(p, ap);
    add(x, x, 1, rr, pap, p);
    add(r, r, -1, rr, pap, ap);
    const auto rr_next = dot(r, r);
    add(p, r, 1, rr_next, rr, p);
    rr = rr_next;
  }

  const std::vector<float> found = x.read();
  int wrong = 0;
  for (int i = 0; i < n; ++i) wrong += std::abs(found[i] - solution(i)) < 1e-3F ? 0 : 1;
  std::cout << steps << " steps; " << wrong << " of " << n << " unknowns are off by 0.001 or more\n";
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
