#include <cmath>

#include "algorithms/cases.hpp"

using namespace testing;

namespace {

/// Runs `body(bins, count)` on bins that are even, all one, skewed, and partly outside.
template <class Body>
void for_bins(const Body& body) {
  for (const std::size_t n : few_lengths("histogram")) {
    for (const unsigned count : {2U, 300U, 5000U, simulated() ? 9000U : 300'000U}) {
      auto skewed = small_values<std::int32_t>(n, count);
      for (std::size_t i = 0; i < n; ++i) skewed[i] >>= i * 7 % 20;
      auto partly_outside = small_values<std::int32_t>(n, 2 * count);
      for (std::int32_t& bin : partly_outside) bin -= static_cast<std::int32_t>(count / 2);
      for (const auto& bins : {partly_outside, skewed, std::vector<std::int32_t>(n, static_cast<int>(count) - 1)}) {
        INFO(n, " elements in ", count, " bins");
        body(bins, count);
      }
    }
  }
}

template <class T, class Combine>
std::vector<T> folds_by_bin(const std::vector<std::int32_t>& bins, const std::vector<T>& values, std::size_t count,
                            T start, const Combine& combine) {
  std::vector<T> folds(count, start);
  for (std::size_t i = 0; i < bins.size(); ++i) {
    if (static_cast<std::size_t>(bins[i]) < count) folds[bins[i]] = combine(folds[bins[i]], values[i]);
  }
  return folds;
}

WAVECL_STRUCT(Reach, int low, high;);

}  // namespace

TEST_SUITE("keyed") {
  TEST_CASE("histogram agrees with a loop, and drops other bins") {
    const Context& ctx = shared_context();
    for_bins([&](const std::vector<std::int32_t>& bins, std::size_t count) {
      const Fenced<std::uint32_t> counts(count);
      histogram(ctx, ctx.buffer(bins), counts.inside);
      CHECK_SAME(counts.inside.read(), folds_by_bin(bins, std::vector(bins.size(), 1U), count, 0U, std::plus()));
      CHECK(counts.is_intact());
    });
  }

  TEST_CASE("reduce_by_index agrees with a loop, and folds its start value in once") {
    const Context& ctx = shared_context();
    const auto check_sums = [&]<class T>() {
      for_bins([&](const std::vector<std::int32_t>& bins, std::size_t count) {
        const auto values = summable<T>(bins.size());
        const auto out = poisoned<T>(ctx, count);
        reduce_by_index(ctx, ctx.buffer(bins), ctx.buffer(values), out, 7);
        CHECK_SAME(out.read(), folds_by_bin(bins, values, count, T{7}, add<T>));
      });
    };
    check_sums.operator()<float>();
    if (environment("WAVECL_TEST_TYPES") != "one") for_types(check_sums);
  }

  TEST_CASE("scatter agrees with a loop, drops wild positions, and leaves the rest") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for (const std::size_t n : few_lengths("scatter")) {
        const auto values = random_values<T>(n);
        std::vector<std::int64_t> positions(n);
        std::iota(positions.begin(), positions.end(), -static_cast<std::int64_t>(n / 8));
        std::ranges::shuffle(positions, std::mt19937(7));
        for (std::size_t i = 0; i < n; i += 5) positions[i] += std::int64_t{1} << 32;
        auto expected = poison<T>(n - n / 4);
        for (std::size_t i = 0; i < n; ++i) {
          if (static_cast<std::size_t>(positions[i]) < expected.size()) expected[positions[i]] = values[i];
        }
        const Fenced<T> out(expected.size());
        scatter(ctx, ctx.buffer(values), ctx.buffer(positions), out.inside);
        CHECK_SAME(out.inside.read(), expected);
        CHECK(out.is_intact());
      }
    });
  }
}

TEST_SUITE("keyed-once") {
  TEST_CASE("long sums of floats by bins are as accurate as reduce's, however the bins collide") {
    const Context& ctx = shared_context();
    const std::size_t n = simulated() ? 1 << 10 : 1 << 22;
    const auto values = ctx.buffer(std::vector<float>(n, 0.1F));
    // The number of bins, and how many of them, far apart, take turns.
    for (const auto& shape : {std::pair<std::size_t, int>{n / 4, 1}, {n / 4, 2}, {3, 3}}) {
      const auto out = poisoned<float>(ctx, shape.first);
      const std::size_t apart = shape.first / shape.second;
      const auto bins = lazy<int>(n, "i % turns * apart", let("turns", shape.second), let("apart", apart));
      const double expected = 5 + double{0.1F} * std::ceil(static_cast<double>(n) / shape.second);
      reduce_by_index(ctx, bins, values, out, 5);
      CHECK(out.read()[0] == doctest::Approx(expected).epsilon(1e-7));
      if (apart > 1) CHECK(out.read()[1] == 5);
      if (shape.second != 2) continue;
      reduce_by_index(ctx, bins, values, out, "a + b", 5);
      CHECK(out.read()[0] == doctest::Approx(expected).epsilon(2e-5));
      const auto pairs = poisoned<cl_float2>(ctx, shape.first);
      reduce_by_index(ctx, bins, lazy<cl_float2>(values, "(float2)(1, x)"), pairs, 5);
      CHECK(pairs.read()[0].s[1] == doctest::Approx(expected).epsilon(2e-5));
    }
  }

  TEST_CASE("reduce_by_index takes structs with an expression, and gives empty bins the start value") {
    const Context& ctx = shared_context();
    for_bins([&](const std::vector<std::int32_t>& bins, std::size_t count) {
      std::vector<Reach> values;
      for (const int x : random_values<int>(bins.size())) values.push_back({x, x});
      const auto out = poisoned<Reach>(ctx, count);
      reduce_by_index(ctx, ctx.buffer(bins), ctx.buffer(values), out, "(Reach){min(a.low, b.low), max(a.high, b.high)}",
                      Reach{9, -9});
      CHECK_SAME(out.read(), folds_by_bin(bins, values, count, Reach{9, -9}, [](Reach a, Reach b) {
                   return Reach{std::min(a.low, b.low), std::max(a.high, b.high)};
                 }));
    });
  }

  TEST_CASE("the maximum of a bin passes over NaN, and starts from the identity") {
    const Context& ctx = shared_context();
    const auto out = poisoned<float>(ctx, 4);
    reduce_by_index(ctx, ctx.buffer(std::vector<std::uint8_t>{0, 1, 0, 3, 0, 200}),
                    ctx.buffer(std::vector<float>{-2, NAN, NAN, 4, -3, 9}), out, maximum);
    CHECK_SAME(out.read(), {-2, -INFINITY, -INFINITY, 4});
  }

  TEST_CASE("sums by bin keep subnormal numbers, and with `reproducible` their bits") {
    const Context& ctx = shared_context();
    const std::size_t n = few_lengths("histogram").back();
    const auto bins = ctx.buffer(small_values<std::int32_t>(n, 3));
    const auto out = poisoned<float>(ctx, 3);
    reduce_by_index(ctx, bins.view(0, 1), ctx.buffer(std::vector{1e-40F}), out);
    CHECK(std::ranges::max(out.read()) == 1e-40F);
    const auto values = ctx.buffer(random_values<float>(n));
    reduce_by_index(ctx, bins, values, out, reproducible);
    const auto first = out.read();
    CHECK(std::abs(first[1] - folds_by_bin(bins.read(), values.read(), 3, 0.0F, std::plus())[1]) < 0.05);
    for (int run = 0; run < (real_gpu() ? 50 : 1); ++run) {
      reduce_by_index(ctx, bins, values, out, reproducible);
      CHECK_SAME(out.read(), first);
    }
  }

  TEST_CASE("bins and positions that the host can see to be wrong are refused") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector{3, 1, 2, 0});
    const auto out = poisoned<int>(ctx, 4);
    check_error<ArgumentError>([&] { histogram(ctx, lazy<int>(300, "0"), out.as<std::uint8_t>()); }, {"300", "wider"});
    check_error<ArgumentError>([&] { histogram(ctx, out, out); }, {"histogram", "overlaps"});
    check_error<ArgumentError>([&] { reduce_by_index(ctx, in, in.view(0, 3), out); }, {"4 bins and 3 values"});
    check_error<BuildError>([&] { reduce_by_index(ctx, in, in, out, "a + c", 0); }, {"reduce_by_index", "a + c"});
    check_error<ArgumentError>([&] { scatter(ctx, in, in.view(0, 3), out); }, {"4 elements and 3 positions"});
    check_error<ArgumentError>([&] { scatter(ctx, in, out, out); }, {"scatter", "overlaps"});
    CHECK_SAME(out.read(), poison<int>(4));
  }
}
