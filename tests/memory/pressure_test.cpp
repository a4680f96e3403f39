// Memory that commands hold on to: it is bounded, and waiting for it never deadlocks.

#include <future>
#include <thread>

#include "testing.hpp"

using namespace testing;

namespace {

/// A card of 64 MiB, and chunks of a quarter of that.
struct SmallCard {
  static constexpr std::size_t chunk = 4 << 20;

  Context ctx = cpu_context("nvidia,memory=67108864");
  Kernel kernel = ctx.compile("kernel void add(global const uint* a, global uint* s) { s[0] += a[0]; }").kernel("add");
  Buffer<unsigned> total = ctx.buffer(std::vector<unsigned>{0});
};

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("a program that writes row after row, and reads them all each time, keeps a short backlog") {
    const Context ctx;
    const Kernel last =
        ctx.compile("kernel void k(global const int* in, global int* out, int at) { *out += in[at]; }").kernel("k");
    constexpr int steps = 3000;
    const auto table = ctx.buffer(std::vector<int>(steps));
    const auto total = ctx.buffer<int>(1);
    std::vector<Event> events;
    for (int step = 0; step < steps; ++step) {
      table.view(step, 1).write(std::vector{1});
      events.push_back(ctx.launch(last, {1}, table, total, step));
    }
    // On a card these commands go straight to a queue, and cost nothing while they wait there.
    if (ctx.profile().shares_host_memory) CHECK(events[steps - 500].done());
    CHECK(total.read()[0] == steps);
  }

  TEST_CASE("the pool holds a small multiple of what was lately in use, and still serves a cycle of sizes") {
    const Context ctx;
    const auto use = [&](std::size_t bytes) {
      const auto buffer = ctx.buffer<char>(bytes);
      ctx.fill(buffer.view(0, 1), 1).wait();
    };
    std::size_t bytes = 400'000;
    for (int step = 0; step < 400; ++step) use(bytes += bytes / 100);
    CHECK(ctx.allocated_bytes() < 3 * bytes);
    for (int step = 0; step < 600; ++step) use(1000);
    CHECK(ctx.allocated_bytes() <= (17 << 20));

    for (int round = 0; round < 3; ++round) {
      for (const std::size_t mebibytes : {16, 20, 24, 28}) use(mebibytes << 20);
    }
    CHECK(ctx.allocated_bytes() >= (88 << 20));
  }

  TEST_CASE("a command that is declared to touch none of a buffer leaves its contents") {
    const Context& ctx = shared_context();
    const Kernel kernel = ctx.compile("kernel void idle(global int* a) {}").kernel("idle");
    const auto data = ctx.buffer(std::vector<int>(64, 7));
    ctx.launch(kernel, {1}, write(data).only(10, 0));
    ctx.launch(kernel, {1}, write(data.view(32, 0)));
    ctx.launch(kernel, {0}, write(data));
    ctx.host_task(write(data.view(5, 0)), [](std::span<int>) {});
    CHECK_SAME(data.read(), std::vector<int>(64, 7));
  }

  TEST_CASE_FIXTURE(SmallCard, "a loop streams ten times the device's memory, one chunk at a time") {
    std::vector<unsigned> data(chunk);
    for (unsigned i = 1; i <= 40; ++i) {
      data[0] = i;
      const auto piece = i % 4 < 2 ? ctx.buffer(data) : ctx.buffer<unsigned>(chunk);
      if (i % 4 >= 2) {
        ctx.host_task(write(piece), [i](std::span<unsigned> out) {
          std::this_thread::sleep_for(std::chrono::milliseconds(10));
          out[0] = i;
        });
      }
      ctx.launch(kernel, {1}, piece, total);
    }
    CHECK(total.read()[0] == 40 * 41 / 2);
  }

  TEST_CASE("a producer is kept from running far ahead of its consumer") {
    const Context ctx = cpu_context();
    const std::vector<char> data(8 << 20);
    std::atomic<int> consumed{0};
    const auto turn = ctx.buffer<int>(1);
    const auto reused = ctx.buffer(data);
    for (int i = 0; i < 120; ++i) {
      const auto piece = i < 60 ? ctx.buffer(data) : reused;
      if (i >= 60) reused.write(data);
      ctx.host_task(read(piece), read_write(turn), [&](auto, auto) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        ++consumed;
      });
      // 128 MiB may be in flight, and one piece is being made.
      CHECK(i - consumed <= 19);
    }
    ctx.finish();
  }

  TEST_CASE_FIXTURE(SmallCard,
                    "a producer is not held for good behind an event, a task or an access that waits for it") {
    cl::UserEvent event(ctx.native());
    std::promise<void> go;
    HostMemory<unsigned> access;
    Event gate;
    SUBCASE("a user event") { gate = ctx.adopt(event); }
    SUBCASE("a host task") {
      gate = ctx.host_task([wait = go.get_future().share()] { wait.wait(); });
    }
    SUBCASE("a host access") { access = total.host_access(); }
    for (unsigned i = 1; i <= 12; ++i)
      ctx.launch(kernel, {1}, ctx.buffer(std::vector<unsigned>(chunk / 4, i)), total, after(gate));
    event.setStatus(CL_COMPLETE);
    go.set_value();
    access = {};
    CHECK(total.read()[0] == 12 * 13 / 2);
  }

  TEST_CASE_FIXTURE(SmallCard, "memory that only the caller's own access holds up is reported, and nothing is lost") {
    unsigned launched = 0;
    {
      const auto access = total.host_access();
      const auto stream = [&] {
        for (; launched < 10; ++launched) ctx.launch(kernel, {1}, ctx.buffer(std::vector<unsigned>(chunk, 1)), total);
      };
      check_error<OutOfMemoryError>(stream, {"bytes asked"});
    }
    CHECK((launched >= 3 && total.read()[0] == launched));
  }
}
