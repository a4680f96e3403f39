#include <cmath>

#include "testing.hpp"

using namespace testing;

TEST_SUITE("keyed-once") {
  // The answers are those that its authors publish with Random123.
  TEST_CASE("Philox4x32-10 gives its known answers, and a seed and a counter are its low words") {
    const Context& ctx = shared_context();
    const auto out = poisoned<std::uint32_t>(ctx, 20);
    const Program program = ctx.compile(R"(
      #include <wavecl/random.cl>
      kernel void answers(global uint4* out) {
        out[0] = random_bits4(0, 0);
        out[1] = random_philox((uint2)0xFFFFFFFF, (uint4)0xFFFFFFFF);
        out[2] = random_philox((uint2)(0xA4093822, 0x299F31D0), (uint4)(0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344));
        out[3] = random_philox((uint2)(1, 2), (uint4)(3, 4, 0, 0));
        out[4] = random_bits4(0x200000001, 0x400000003);
      })");
    ctx.launch(program.kernel("answers"), {1}, out.as<cl_uint4>());
    CHECK_SAME(out.view(0, 12).read(), {0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8, 0x408F276D, 0x41C83B0E,
                                        0xA20BC7C6, 0x6D5451FD, 0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1});
    CHECK_SAME(out.view(16, 4).read(), out.view(12, 4).read());
  }

  TEST_CASE("expressions see the random numbers, which have the distributions that they name") {
    const Context& ctx = shared_context();
    constexpr std::size_t n = 20'000;
    const auto out = poisoned<cl_float8>(ctx, n);
    store(ctx, lazy<cl_float8>(n, "(float8)(random_uniform4(seed, i), random_normal4(seed + 1, i))", let("seed", 5U)),
          out);
    const std::vector<cl_float8> drawn = out.read();
    for (std::size_t lane = 0; lane < 8; ++lane) {
      std::vector<double> quantiles(n);
      double with_next_lane = 0;
      for (std::size_t i = 0; i < n; ++i) {
        const double x = drawn[i].s[lane];
        quantiles[i] = lane < 4 ? x : std::erfc(-x / std::sqrt(2.0)) / 2;
        with_next_lane += (quantiles[i] - 0.5) * drawn[i].s[(lane + 2) % 8] / n;
      }
      std::ranges::sort(quantiles);
      double widest_gap = 0;
      for (std::size_t i = 0; i < n; ++i)
        widest_gap = std::max(widest_gap, std::abs(quantiles[i] - static_cast<double>(i) / n));
      INFO("lane ", lane);
      // Kolmogorov and Smirnov's bound, for one false alarm in a thousand seeds.
      CHECK(widest_gap < 1.95 / std::sqrt(n));
      CHECK((quantiles.front() >= 0 && quantiles.back() < 1 && std::abs(with_next_lane) < 0.01));
    }
  }
}
