// Buffers that wrap the same memory are ordered with each other, like views of one buffer.

#include <future>

#include "testing.hpp"

using namespace testing;

TEST_SUITE("runtime") {
  TEST_CASE("a read through one wrap waits for a write through another") {
    const Context& ctx = shared_context();
    std::vector<int> memory(64);
    const auto first = ctx.wrap(std::span(memory).subspan(8));
    const auto second = ctx.wrap(memory);
    std::promise<void> go;
    ctx.host_task(read_write(first), [released = go.get_future().share()](std::span<int> data) {
      released.wait();
      data[0] = 5;
    });
    std::vector<int> got(64);
    const Event read = second.read_async(got);
    // What they do not share is not held up.
    CHECK_SAME(second.view(0, 8).read(), std::vector<int>(8));
    CHECK_FALSE(read.done());
    go.set_value();
    read.wait();
    CHECK(got[8] == 5);
  }

  TEST_CASE("random commands on overlapping wraps give what they would one at a time") {
    for (const Context& ctx : {shared_context(), cpu_context("nvidia")}) {
      const Kernel step =
          ctx.compile("kernel void k(global uint* a, uint v) { a[get_global_id(0)] = 3 * a[get_global_id(0)] + v; }")
              .kernel("k");
      std::mt19937 random(3);
      std::vector<std::uint32_t> memory = random_values<std::uint32_t>(256);
      std::vector<std::uint32_t> expected = memory;
      {
        std::array<std::pair<std::size_t, Buffer<std::uint32_t>>, 4> wraps;
        for (std::uint32_t turn = 0; turn < 400; ++turn) {
          auto& [first, buffer] = wraps.at(random() % wraps.size());
          if (buffer.empty() || random() % 8 == 0) {
            first = 32 * (random() % 5);
            buffer = ctx.wrap(std::span(memory).subspan(first, 32 * (1 + random() % 4)));
          }
          const auto own = std::span(expected).subspan(first, buffer.size());
          const auto action = random() % 4;
          if (action == 0) {
            REQUIRE(std::ranges::equal(buffer.read(), own));
          } else if (action == 1) {
            ctx.fill(buffer, turn);
            std::ranges::fill(own, turn);
          } else {
            ctx.launch(step, {buffer.size()}, buffer, turn);
            for (std::uint32_t& value : own) value = 3 * value + turn;
          }
        }
      }
      CHECK_SAME(memory, expected);
    }
  }

  TEST_CASE("wraps overlap as views do, and two that a card would both write are refused") {
    const Context& ctx = shared_context();
    std::vector<int> memory(1001, 1);
    const auto front = std::span(memory).first(1000);
    const auto back = std::span(memory).subspan(1);
    check_error<ArgumentError>([&] { transform(ctx, ctx.wrap(front), ctx.wrap(back), "x"); }, {"overlaps"});
    transform(ctx, ctx.wrap(back), ctx.wrap(back), "x + 1");
    CHECK(reduce(ctx, lazy<int>(ctx.wrap(front), ctx.wrap(back), "a * b")) == 3998);

    const Context card = cpu_context("nvidia");
    const Kernel both = card.compile("kernel void k(global int* a, global int* b) { a[0] = b[0] = 7; }").kernel("k");
    check_error<ArgumentError>([&] { card.launch(both, {1}, card.wrap(front), card.wrap(back)); },
                               {"Wrap the memory once"});
  }
}
