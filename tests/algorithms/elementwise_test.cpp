#include <cmath>

#include "algorithms/cases.hpp"

using namespace testing;

namespace {

template <class T>
std::vector<T> stencil_reference(const std::vector<T>& in, long width, long height, const Weights& weights,
                                 Boundary boundary) {
  const auto columns = static_cast<long>(weights.width != 0 ? weights.width : 3);
  const long rx = columns / 2;
  const long ry = static_cast<long>(weights.values.size()) / columns / 2;
  const auto at = [&](long x, long y) -> double {
    if (boundary.kind == Boundary::Kind::wrap)
      return in[(y % height + height) % height * width + (x % width + width) % width];
    const bool outside = x < 0 || y < 0 || x >= width || y >= height;
    if (outside && boundary.kind == Boundary::Kind::constant) return boundary.value;
    return in[std::clamp(y, 0L, height - 1) * width + std::clamp(x, 0L, width - 1)];
  };
  std::vector<T> out = in;
  for (long i = 0; i < width * height; ++i) {
    const long x = i % width;
    const long y = i / width;
    if (boundary.kind == Boundary::Kind::keep && (x < rx || y < ry || x >= width - rx || y >= height - ry)) continue;
    double total = 0;
    for (long k = 0; k < static_cast<long>(weights.values.size()); ++k)
      total += weights.values[k] * at(x + k % columns - rx, y + k / columns - ry);
    out[i] = static_cast<T>(total);
  }
  return out;
}

template <class T>
double largest_error(const std::vector<T>& got, const std::vector<T>& expected) {
  REQUIRE(got.size() == expected.size());
  double worst = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double error = std::abs(static_cast<double>(got[i]) - expected[i]);
    worst = error <= worst ? worst : std::isnan(error) ? INFINITY : error;
  }
  return worst;
}

}  // namespace

TEST_SUITE("algorithms") {
  TEST_CASE("transform and reverse agree with the standard library, in place too") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      auto sizes = lengths("transform", sizeof(T));
      for (const std::size_t half : lengths("reverse", sizeof(T))) sizes.push_back(2 * half + half % 3 % 2);
      for (const std::size_t n : sizes) {
        auto values = small_values<T>(n, 100);
        const auto in = ctx.buffer(values);
        const auto out = poisoned<T>(ctx, n);
        transform(ctx, in, out, "x + 2");
        reverse(ctx, out, in);
        reverse(ctx, out, out);
        transform(ctx, out, out, "x + 2");
        std::ranges::reverse(values);
        for (T& value : values) value += 2;
        CHECK_SAME(in.read(), values);
        for (T& value : values) value += 2;
        CHECK_SAME(out.read(), values);
      }
    });
  }

  TEST_CASE("transform takes two inputs and converts") {
    const Context& ctx = shared_context();
    const std::size_t n = lengths("transform", 4).back();
    const auto first = random_values<std::int16_t>(n);
    const auto second = small_values<float>(n, 100);
    std::vector<std::int64_t> expected(n);
    std::ranges::transform(first, second, expected.begin(),
                           [](std::int16_t a, float b) { return a - static_cast<std::int64_t>(b); });
    const auto out = poisoned<std::int64_t>(ctx, n);
    transform(ctx, ctx.buffer(first), ctx.buffer(second), out, "a - b");
    CHECK_SAME(out.read(), expected);
  }

  TEST_CASE("sliding_mean gives the example") {
    const Context& ctx = shared_context();
    const auto out = poisoned<float>(ctx, 5);
    sliding_mean(ctx, ctx.buffer(std::vector<float>{4, 2, 5, 6, 2, 4}), out, 2);
    CHECK_SAME(out.read(), {3, 3.5, 5.5, 4, 3});
  }

  TEST_CASE("sliding sums agree with differences of prefix sums, for any window") {
    const Context& ctx = shared_context();
    for_float_types([&]<class T>() {
      const auto windows = simulated() ? std::vector<std::size_t>{32, 300}
                                       : std::vector<std::size_t>{1, 2, 3, 4, 7, 32, 33, 254, 256, 257, 1031, 5000};
      for (const std::size_t window : windows) {
        for (const std::size_t outputs : lengths("sliding", sizeof(T))) {
          INFO("window ", window);
          const auto values = small_values<T>(outputs + window - 1, 100);
          std::vector<double> prefix(values.size() + 1);
          std::inclusive_scan(values.begin(), values.end(), prefix.begin() + 1, std::plus{}, 0.0);
          auto expected = poison<T>(outputs + 1);
          for (std::size_t i = 0; i < outputs; ++i) expected[i] = static_cast<T>(prefix[i + window] - prefix[i]);
          const auto out = poisoned<T>(ctx, outputs + 1);
          sliding_sum(ctx, ctx.buffer(values), out, window);
          CHECK_SAME(out.read(), expected);
        }
      }
    });
  }

  TEST_CASE("a sliding mean depends on its own window alone") {
    const Context& ctx = shared_context();
    for (const std::size_t window : {3, 32, 301}) {
      std::vector<float> values(1500, 1);
      values[400] = NAN;
      values[900] = 1e30F;
      const auto out = poisoned<float>(ctx, values.size() - window + 1);
      sliding_mean(ctx, ctx.buffer(values), out, window);
      std::size_t wrong = 0;
      const auto got = out.read();
      for (std::size_t i = 0; i < got.size(); ++i) {
        const auto holds = [&](std::size_t position) { return i <= position && position < i + window; };
        wrong += !(holds(400) ? std::isnan(got[i]) : holds(900) ? got[i] > 1e27F : std::abs(got[i] - 1) < 1e-6F);
      }
      CHECK(wrong == 0);
    }
  }

  TEST_CASE("stencils agree with a direct sum, on any shape and boundary, for many steps") {
    const Context& ctx = shared_context();
    std::vector<std::pair<long, long>> shapes{{1, 1}, {2, 3}, {37, 19}};
    if (!simulated()) shapes.insert(shapes.end(), {{1, 700}, {700, 1}, {256, 16}, {257, 33}, {1025, 70}, {127, 600}});
    const Weights lopsided{{0.1, 0, -0.3, 0.05, 0.2}, {0, 0.25, 0.5, -0.125, 0}, {0.3, 0, 0, 0.1, -0.2}};
    for_float_types([&]<class T>() {
      for (const Weights& weights :
           {Weights::five_point_mean(), lopsided, Weights{{0.5, 0, 0, 0.25, 0, -0.125, 0.375}}}) {
        for (const Boundary boundary : {Boundary::clamp, Boundary::wrap, Boundary::keep, Boundary::constant(2.5)}) {
          for (const auto& shape : shapes) {
            INFO(shape.first, "x", shape.second, " boundary ", static_cast<int>(boundary.kind));
            const auto values = random_values<T>(static_cast<std::size_t>(shape.first * shape.second));
            const auto in = ctx.buffer(values);
            const auto out = poisoned<T>(ctx, values.size());
            const long steps = 1 + shape.second % 3;
            auto expected = values;
            for (long step = 0; step < steps; ++step)
              expected = stencil_reference(expected, shape.first, shape.second, weights, boundary);
            stencil(ctx, in, out, {shape.first, shape.second}, weights, boundary, steps);
            CHECK(largest_error(out.read(), expected) < (sizeof(T) == 4 ? 1e-5 : 1e-13));
            CHECK_SAME(in.read(), values);
          }
        }
      }
    });
  }

  TEST_CASE("many steps of a stencil in one call give the bits of single steps") {
    const Context& ctx = shared_context();
    if (simulated()) return skip("a simulator is too slow");
    const Weights lopsided{{0.1, 0, -0.3, 0.05, 0.2}, {0, 0.25, 0.5, -0.125, 0}, {0.3, 0, 0, 0.1, -0.2}};
    // Tall enough that a CPU takes several steps in a pass.
    const std::size_t height = ctx.profile().kind == DeviceKind::cpu ? 450 * ctx.profile().compute_units + 7 : 67;
    std::vector masks{Weights::five_point_mean(), lopsided, Weights{{0.5, 0, 0, 0.25, 0, -0.125, 0.375}}};
    if (ctx.profile().kind == DeviceKind::cpu) masks.push_back({{0.25}, {-0.5}, {0.125}, {0}, {0.625}});
    for_float_types([&]<class T>() {
      for (const Weights& weights : masks) {
        for (const Boundary boundary : {Boundary::clamp, Boundary::wrap, Boundary::keep, Boundary::constant(2.5)}) {
          for (const std::size_t width : {1, 17, 18, 22, 33, 83}) {
            INFO("width ", width, " boundary ", static_cast<int>(boundary.kind));
            const std::size_t steps = 2 + width % 19;
            auto single = ctx.buffer(random_values<T>(width * height));
            auto spare = poisoned<T>(ctx, single.size());
            const auto together = poisoned<T>(ctx, single.size());
            stencil(ctx, single, together, {width, height}, weights, boundary, steps);
            for (std::size_t step = 0; step < steps; ++step) {
              stencil(ctx, single, spare, {width, height}, weights, boundary);
              std::swap(single, spare);
            }
            CHECK_SAME(together.read(), single.read());
          }
        }
      }
    });
  }

  TEST_CASE("a stencil on some rows leaves the others") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(random_values<float>(std::size_t{33} * 40));
    const auto whole = poisoned<float>(ctx, in.size());
    const auto part = poisoned<float>(ctx, in.size());
    stencil(ctx, in, whole, {33, 40}, Weights::five_point_mean(), Boundary::clamp);
    stencil(ctx, in, part, {33, 40}, Weights::five_point_mean(), Boundary::clamp, Rows{5, 21});
    auto expected = poison<float>(in.size());
    whole.view(std::size_t{5} * 33, std::size_t{21} * 33)
        .read(std::span(expected).subspan(std::size_t{5} * 33, std::size_t{21} * 33));
    CHECK_SAME(part.read(), expected);
  }
}
