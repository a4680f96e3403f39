// The samples of the stencil.

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {
namespace {

std::string five_point_fault(const Workspace& w, const Numbers& got) {
  const std::size_t cells = w.columns * w.rows();
  return got.real_difference(cells, 1e-5, [&](std::size_t i) {
    const std::size_t x = i & (w.columns - 1);
    return (static_cast<double>(w.real(i)) + w.real(i - (x > 0)) + w.real(i + (x + 1 < w.columns)) +
            w.real(i < w.columns ? i : i - w.columns) + w.real(i + w.columns < cells ? i + w.columns : i)) /
           5;
  });
}

Shape odd_grid(const Workspace& w) { return {w.columns + 1, w.n / (w.columns + 1)}; }

std::string wrapped_fault(const Workspace& w, const Numbers& got) {
  const Shape grid = odd_grid(w);
  return got.real_difference(grid.width * grid.height, 1e-5, [&](std::size_t i) {
    double total = 0;
    for (std::size_t tap = 0; tap < 9; ++tap) {
      const std::size_t x = (i + grid.width + tap % 3 - 1) % grid.width;
      const std::size_t y = (i / grid.width + grid.height + tap / 3 - 1) % grid.height;
      total += static_cast<double>(tap + 1) * w.real(y * grid.width + x);
    }
    return total;
  });
}

}  // namespace

std::vector<Sample> stencil_samples() {
  return {{.name = "stencil",
           .run =
               [](const Workspace& w) {
                 wavecl::stencil(w.ctx, w.reals, w.out.as<float>(), {w.columns, w.rows()}, Weights::five_point_mean(),
                                 Boundary::clamp);
                 return w.out;
               },
           .fault = five_point_fault,
           .words_moved = 2},
          {.name = "stencil on an odd grid that wraps",
           .run =
               [](const Workspace& w) {
                 wavecl::stencil(w.ctx, w.reals, w.out.as<float>(), odd_grid(w), {1, 2, 3, 4, 5, 6, 7, 8, 9},
                                 Boundary::wrap);
                 return w.out;
               },
           .fault = wrapped_fault}};
}

}  // namespace wavecl::detail
