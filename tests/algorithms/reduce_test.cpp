#include <cmath>

#include "algorithms/cases.hpp"

using namespace testing;

TEST_SUITE("algorithms") {
  TEST_CASE("reduce sums the example to 25") {
    CHECK(reduce(shared_context(), shared_context().buffer(std::vector{4, 2, 5, 6, 1, 2, 4, 1})) == 25);
  }

  TEST_CASE("reduce agrees with std::accumulate") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for (const std::size_t n : lengths("reduce", sizeof(T))) {
        CAPTURE(n);
        const auto values = summable<T>(n);
        CHECK(reduce(ctx, ctx.buffer(values)) == std::accumulate(values.begin(), values.end(), T{0}, add<T>));
      }
    });
  }

  TEST_CASE("minimum, argmax and argmin find the first extreme") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for (const std::size_t n : lengths("reduce", sizeof(T))) {
        if (n == 0) continue;
        CAPTURE(n);
        const auto values = random_values<T>(n);
        const auto in = ctx.buffer(values);
        CHECK(reduce(ctx, in, minimum) == std::ranges::min(values));
        CHECK(argmax(ctx, in) == static_cast<std::size_t>(std::ranges::max_element(values) - values.begin()));
        const auto tied = small_values<T>(n, 100 + 900 * (sizeof(T) > 1));
        CHECK(argmax(ctx, ctx.buffer(tied)) == static_cast<std::size_t>(std::ranges::max_element(tied) - tied.begin()));
      }
    });
    CHECK(argmin(ctx, ctx.buffer(std::vector{NAN, 3.0F, -1.0F, NAN, -1.0F})) == 2);
    CHECK(argmin(ctx, ctx.buffer(std::vector{NAN, NAN})) == 0);
    CHECK(argmin(ctx, ctx.buffer<float>(0)) == 0);
  }

  TEST_CASE("a maximum is found at each position of a wave") {
    const Context& ctx = shared_context();
    for (std::size_t position = 0; position < (simulated() ? 8 : 256); ++position) {
      std::vector<int> values(256, -7);
      values[position] = -3;
      CHECK(reduce(ctx, ctx.buffer(values), maximum) == -3);
    }
  }

  TEST_CASE("reduce takes a custom operation, and leaves a result anywhere in a buffer") {
    const Context& ctx = shared_context();
    auto values = random_values<std::uint32_t>(simulated() ? 300 : 70'001);
    for (auto& value : values) value |= 1;
    const auto results = poisoned<std::uint32_t>(ctx, 3);
    reduce_into(ctx, ctx.buffer(values), results.view(1, 1), "a * b", 1);
    CHECK_SAME(results.read(),
               {0xDBDBDBDB, std::accumulate(values.begin(), values.end(), 1U, std::multiplies{}), 0xDBDBDBDB});
    CHECK(reduce(ctx, ctx.buffer<std::uint32_t>(0), "a * b", 1) == 1);
  }

  TEST_CASE("floats are summed as a tree, to the same bits each time") {
    const Context& ctx = shared_context();
    const std::size_t n = simulated() ? 5000 : (1 << 22) + 3;
    auto values = random_values<float>(n);
    for (float& value : values) value = 1 + value / 4;
    const auto in = ctx.buffer(values);
    const float first = reduce(ctx, in);
    CHECK(first == doctest::Approx(std::accumulate(values.begin(), values.end(), 0.0)).epsilon(1e-6));
    for (int run = 0; run < 3; ++run) CHECK(reduce(ctx, in) == first);
  }

  TEST_CASE("reduce_axis folds any axis of any shape") {
    const Context& ctx = shared_context();
    std::vector<std::vector<std::size_t>> shapes{{5, 7, 3}, {1, 1, 1}, {4, 0, 3}, {2, 300, 2}};
    if (!simulated())
      shapes.insert(shapes.end(), {{3, 70'001, 1}, {1, 513, 300}, {1000, 33, 1}, {2, 5, 17'000}, {1, 40'000, 3}});
    for_types([&]<class T>() {
      for (const auto& shape : shapes) {
        const auto values = summable<T>(shape[0] * shape[1] * shape[2]);
        for (std::size_t axis = 0; axis < 3; ++axis) {
          INFO(shape[0], "x", shape[1], "x", shape[2], " axis ", axis);
          auto kept = shape;
          kept[axis] = 1;
          std::vector<T> expected(kept[0] * kept[1] * kept[2]);
          for (std::size_t i = 0; i < values.size(); ++i) {
            std::array index{i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]};
            index[axis] = 0;
            T& total = expected[(index[0] * kept[1] + index[1]) * kept[2] + index[2]];
            total = add(total, values[i]);
          }
          const auto out = poisoned<T>(ctx, expected.size());
          reduce_axis(ctx, ctx.buffer(values), out, shape, axis);
          CHECK_SAME(out.read(), expected);
        }
      }
    });
  }
}
