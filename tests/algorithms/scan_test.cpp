#include "algorithms/cases.hpp"

using namespace testing;

TEST_SUITE("algorithms") {
  TEST_CASE("scans agree with the standard library, in place too") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for (const std::size_t n : lengths("scan", sizeof(T))) {
        const auto values = summable<T>(n);
        const auto in = ctx.buffer(values);
        const auto out = poisoned<T>(ctx, n + 1);
        auto expected = poison<T>(n + 1);
        std::inclusive_scan(values.begin(), values.end(), expected.begin(), add<T>);
        inclusive_scan(ctx, in, out);
        CHECK_SAME(out.read(), expected);
        expected.resize(n);
        std::exclusive_scan(values.begin(), values.end(), expected.begin(), T{7}, add<T>);
        exclusive_scan(ctx, in, in, 7);
        CHECK_SAME(in.read(), expected);
      }
    });
  }

  TEST_CASE("a scan keeps the order of an operation that is not commutative") {
    // Composes maps x -> m * x + c on 16 bits, with m in the high half.
    const auto compose = [](std::uint32_t a, std::uint32_t b) {
      return ((a >> 16) * (b >> 16)) << 16 | (((b >> 16) * a + b) & 0xFFFF);
    };
    const char* expression = "((a >> 16) * (b >> 16)) << 16 | (((b >> 16) * a + b) & 0xFFFF)";
    const Context& ctx = shared_context();
    for (const std::size_t n : lengths("scan", 4)) {
      auto values = random_values<std::uint32_t>(n);
      for (auto& value : values) value |= 0x10000;
      std::vector<std::uint32_t> expected(n);
      std::uint32_t total = 0x30005;
      for (std::size_t i = 0; i < n; ++i) expected[i] = std::exchange(total, compose(total, values[i]));
      const auto out = poisoned<std::uint32_t>(ctx, n);
      exclusive_scan(ctx, ctx.buffer(values), out, 0x30005, expression);
      CHECK_SAME(out.read(), expected);
    }
  }

  TEST_CASE("a scan of doubles from the integer 0 keeps its fractions") {
    const Context& ctx = shared_context();
    if (!ctx.profile().doubles) return skip("the device has no doubles");
    const auto out = poisoned<double>(ctx, 3);
    exclusive_scan(ctx, ctx.buffer(std::vector{0.5, 0.5, 0.5}), out, 0);
    CHECK_SAME(out.read(), {0, 0.5, 1.0});
  }

  TEST_CASE("a reproducible scan of floats gives the same bits each time") {
    const Context& ctx = shared_context();
    const auto values = random_values<float>(lengths("scan", 4).back() * (simulated() ? 1 : 3));
    const auto in = ctx.buffer(values);
    const auto out = poisoned<float>(ctx, values.size());
    inclusive_scan(ctx, in, out, reproducible);
    const auto first = out.read();
    double total = 0;
    double worst = 0;
    for (std::size_t i = 0; i < values.size(); ++i) worst = std::max(worst, std::abs(first[i] - (total += values[i])));
    CHECK(worst < 0.02);
    for (int run = 0; run < (real_gpu() ? 50 : 1); ++run) {
      inclusive_scan(ctx, in, out, reproducible);
      CHECK_SAME(out.read(), first);
    }
  }

  TEST_CASE("a many-group scan of uneven data is right every time") {
    const Context& ctx = shared_context();
    if (simulated()) return skip("a simulator is too slow");
    auto values = random_values<std::uint64_t>(real_gpu() ? 6'000'011 : 100'003);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] >>= i / 1000 % 64;
    const auto in = ctx.buffer(values);
    std::inclusive_scan(values.begin(), values.end(), values.begin());
    const auto expected = ctx.buffer(values);
    const auto out = ctx.buffer<std::uint64_t>(values.size());
    std::uint64_t wrong = 0;
    for (int run = 0; run < (real_gpu() ? 1000 : 3); ++run) {
      ctx.fill(out, 0xDB);
      inclusive_scan(ctx, in, out);
      transform(ctx, out, expected, out, "a != b");
      wrong += reduce(ctx, out);
    }
    CHECK(wrong == 0);
  }

  TEST_CASE("look-back folds many predecessors in order, back to the first whole prefix") {
    // A CPU never looks back more than a tile or two, so the deep states are seeded.
    const Context& ctx = shared_context();
    if (!ctx.profile().forward_progress || ctx.profile().max_group_size < 64)
      return skip("it needs forward progress and groups of 64");
    const auto kernel = ctx.compile(R"(
      #define TILE_GROUP 64
      #define TILE_ITEMS 1
      #define WAVE_GROUP_SIZE 64
      #define TILE_NAME rotating
      #define TILE_TYPE uint
      #define TILE_COMBINE(a, b) (((a >> 16) + (b >> 16)) << 16 | ((rotate((ushort)a, (ushort)(b >> 16)) ^ b) & 0xFFFF))
      #include <wavecl/tile/look_back.cl>
      TILE_KERNEL probe(global ulong* state, uint tile, global uint* out) {
        local uint shared;
        const uint prefix = tile_look_back_rotating(state, tile, 1 << 16, &shared);
        if (tile_item() == 63) *out = prefix;
      })")
                            .kernel("probe");
    constexpr std::uint32_t tile = 150;
    for (const std::uint32_t whole : {0, 1, 21, 85, 86, 117, 118, 119, 149}) {
      const auto payloads = random_values<std::uint16_t>(tile, whole);
      std::vector<std::uint64_t> state(tile + 2);
      std::uint16_t expected = 0;
      for (std::uint32_t t = 0; t < tile; ++t) {
        state[t + 1] = std::uint64_t{t == whole || t == 0 ? 2U : 1U} << 62 | 1 << 16 | payloads[t];
        if (t >= whole) expected = std::rotl(expected, 1) ^ payloads[t];
      }
      const auto out = poisoned<std::uint32_t>(ctx, 1);
      ctx.launch(kernel, Range{64}.local(64), ctx.buffer(state), tile, out);
      CHECK(out.read()[0] == ((tile - whole) << 16 | expected));
    }
  }

  TEST_CASE("copy_if and partition agree with std::stable_partition") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for (const std::size_t n : lengths("select", sizeof(T))) {
        CAPTURE(n);
        auto values = small_values<T>(n, 120);
        // Long stretches where all, or none, are kept.
        for (std::size_t i = n / 4; i < n / 2; ++i) values[i] = static_cast<T>(i < n / 3 ? i % 40 : 40 + i % 40);
        auto expected = values;
        const std::span rejected(std::stable_partition(expected.begin(), expected.end(), [](T x) { return x < 40; }),
                                 expected.end());
        const auto kept = static_cast<std::ptrdiff_t>(n - rejected.size());
        const auto in = ctx.buffer(values);
        auto out = poisoned<T>(ctx, n);
        CHECK(partition(ctx, in, out, "x < 40") == n - rejected.size());
        CHECK_SAME(out.read(), expected);

        if constexpr (std::is_same_v<T, std::int32_t>) {
          out = poisoned<T>(ctx, n);
          const auto count = poisoned<std::uint64_t>(ctx, 1);
          partition_into(ctx, in, out, count, "x < 40", unordered);
          auto got = out.read();
          std::sort(got.begin() + kept, got.end());
          std::ranges::sort(rejected);
          CHECK_SAME(got, expected);
          CHECK(count.read()[0] == n - rejected.size());
        }

        out = poisoned<T>(ctx, n);
        std::ranges::copy(poison<T>(rejected.size()), rejected.begin());
        CHECK(copy_if(ctx, in, out, "x < 40") == n - rejected.size());
        CHECK_SAME(out.read(), expected);
      }
    });
  }

  TEST_CASE("copy_if takes an output that only holds the result") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector{50, 1, 60, 2, 3});
    const auto exact = poisoned<int>(ctx, 3);
    CHECK(copy_if(ctx, in, exact, "x < 40") == 3);
    CHECK_SAME(exact.read(), {1, 2, 3});
    const auto tight = poisoned<int>(ctx, 2);
    check_error<ArgumentError>([&] { copy_if(ctx, in, tight, "x < 40"); }, {"copy_if", "2 elements", "3 are needed"});
    CHECK_SAME(tight.read(), poison<int>(2));
  }
}
