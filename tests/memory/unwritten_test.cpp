// What nothing has written reads as zeros, though the pool has just had the block back from another buffer.

#include <thread>

#include "testing.hpp"

namespace {

using namespace testing;

Buffer<std::uint8_t> over_old_data(const Context& ctx, std::size_t n) {
  ctx.fill(ctx.buffer<std::uint8_t>(n), 0xDB);
  ctx.finish();
  return ctx.buffer<std::uint8_t>(n);
}

TEST_SUITE("runtime") {
  TEST_CASE("a new buffer holds zeros for the host, an algorithm and any kernel") {
    for (const Context& ctx : {shared_context(), cpu_context("nvidia")}) {
      const Program program = ctx.compile(
          "kernel void get(global const uchar* in, global uchar* out) { out[get_global_id(0)] = in[get_global_id(0)]; }"
          "kernel void add(global uchar* out) { out[2 * get_global_id(0)] += 1; }");
      for (const std::size_t n : {std::size_t{64}, std::size_t{100'002}, (std::size_t{270} << 20) + 2}) {
        const std::vector<std::uint8_t> zeros(n);
        CHECK_SAME(over_old_data(ctx, n).read(), zeros);
        CHECK(reduce(ctx, over_old_data(ctx, n), maximum) == 0);
        if (n > 1 << 20) continue;
        CHECK(std::ranges::equal(over_old_data(ctx, n).host_read(), zeros));
        const auto out = poisoned<std::uint8_t>(ctx, n);
        ctx.launch(program.kernel("get"), {n}, over_old_data(ctx, n), out);
        CHECK_SAME(out.read(), zeros);

        const auto half_written = over_old_data(ctx, n);
        ctx.launch(program.kernel("add"), {n / 2}, half_written);
        std::vector<std::uint8_t> expected(n);
        for (std::size_t i = 0; i < n; i += 2) expected[i] = 1;
        CHECK_SAME(half_written.read(), expected);
      }
    }
  }

  TEST_CASE("zeros fill only what lies between the parts that were written, wherever those are") {
    for (const Context& ctx : {shared_context(), cpu_context("nvidia")}) {
      std::mt19937 random(5);
      for (int round = 0; round < 20; ++round) {
        const auto buffer = over_old_data(ctx, 1000);
        std::vector<std::uint8_t> expected(1000);
        for (std::uint8_t value = 1; value <= 6; ++value) {
          const std::size_t first = random() % 900;
          const std::size_t count = 1 + random() % 99;
          std::fill_n(expected.data() + first, count, value);
          if (random() % 2 == 0) {
            ctx.fill(buffer.view(first, count), value);
          } else {
            std::ranges::fill(buffer.view(first, count).host_access(), value);
          }
        }
        const auto copy = poisoned<std::uint8_t>(ctx, 1000);
        if (round % 2 == 0) ctx.copy(copy, buffer);
        CHECK_SAME((round % 2 == 0 ? copy : buffer).read(), expected);
      }
    }
  }

  TEST_CASE("threads that add to one new buffer lose nothing to its zeros") {
    const Context& ctx = shared_context();
    const Kernel count = ctx.compile("kernel void k(global int* n) { atomic_inc(n); }").kernel("k");
    for (int round = 0; round < 100; ++round) {
      const auto total = ctx.buffer<int>(1);
      const auto add = [&] { ctx.launch(count, {8}, total); };
      { const std::array threads{std::jthread(add), std::jthread(add), std::jthread(add)}; }
      REQUIRE(total.read()[0] == 24);
    }
  }
}

}  // namespace
