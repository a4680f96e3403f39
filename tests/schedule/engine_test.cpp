#include <malloc.h>

#include <future>
#include <thread>

#include "testing.hpp"

using namespace testing;

namespace {

struct Saxpy {
  Context ctx;
  Kernel kernel = ctx.compile(saxpy_source).kernel("saxpy");

  Buffer<float> filled(float value) const { return ctx.buffer(std::vector<float>(256, value)); }
  template <class... Rest>
  Event add(const Buffer<float>& x, const Buffer<float>& y, const Rest&... rest) const {
    return ctx.launch(kernel, {256}, x, y, 1, rest...);
  }
};

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("one kernel runs at several sizes and offsets at once, on two contexts too") {
    // PoCL before 6 aborts if a wider launch starts while a narrower one runs.
    constexpr const char* source = R"(
      kernel void linger(global uint* x, uint rounds) {
        uint value = get_global_id(0);
        for (uint r = 0; r < (get_global_id(0) % 64 == 0 ? rounds : 0); ++r) value ^= value * value + r;
        x[get_global_id(0)] = value;
      })";
    constexpr std::uint32_t rounds = 5'000'000;
    std::uint32_t expected = 64;
    for (std::uint32_t r = 0; r < rounds; ++r) expected ^= expected * expected + r;
    const std::array<Context, 2> contexts;
    const std::array kernels{contexts[0].compile(source).kernel("linger"),
                             contexts[1].compile(source).kernel("linger")};
    std::vector<Buffer<std::uint32_t>> outputs;
    for (std::size_t i = 0; i < 12; ++i) {
      const std::size_t which = i < 6 ? 0 : i % 2;
      outputs.push_back(poisoned<std::uint32_t>(contexts[which], 256));
      contexts[which].launch(kernels[which], Range{68 + 4 * i}.local(4).offset(i % 3 == 2 ? 1 : 0), outputs.back(),
                             rounds);
    }
    for (const auto& output : outputs) CHECK(output.read()[64] == expected);
  }

  TEST_CASE("a slow host task holds up only what depends on it") {
    const Saxpy s;
    const auto one = s.filled(1);
    const auto slow = s.filled(0);
    std::promise<void> go;
    s.ctx.host_task(read(one), write(slow),
                    [gate = go.get_future().share()](std::span<const float> in, std::span<float> out) {
                      gate.wait();
                      std::ranges::fill(out, 10 * in[0]);
                    });
    const Event behind = s.add(one, slow);
    for (int i = 0; i < 8; ++i) {
      const auto other = s.filled(2);
      s.add(one, other);
      s.ctx.host_task(read_write(other), [](std::span<float> data) { data[0] += 1; });
      CHECK(other.read()[0] == 4);
    }
    // This write waits for the task's read, and has captured its data without blocking.
    one.write(std::vector<float>(256, 5));
    CHECK_FALSE(behind.done());
    go.set_value();
    CHECK(slow.read()[7] == 11);
    CHECK(one.read()[7] == 5);
  }

  TEST_CASE("a failure reaches what needs its result, with the first cause, and nothing else") {
    const Saxpy s;
    const auto input = s.filled(1);
    const auto broken = s.filled(0);
    const auto derived = s.filled(0);
    const auto independent = s.filled(0);
    s.ctx.host_task(read(input), write(broken), [](auto, auto) { throw std::runtime_error("first cause"); });
    const Event second = s.add(broken, derived);
    bool ran = false;
    const Event third = s.ctx.host_task([&] { ran = true; }, after(second));
    s.add(input, independent);
    check_error<CommandError>([&] { third.wait(); }, {"host task", "first cause"});
    check_error<CommandError>([&] { derived.read(); }, {"first cause"});
    CHECK_FALSE(ran);
    s.add(independent, input);
    CHECK(input.read()[0] == 2);
    s.ctx.fill(broken, 9);
    CHECK(broken.read()[0] == 9);
    CHECK_NOTHROW(s.ctx.finish());

    s.ctx.host_task([] { throw 42; });
    check_error<CommandError>([&] { s.ctx.finish(); }, {"not a std::exception"});
    CHECK_NOTHROW(s.ctx.finish());
  }

  TEST_CASE("a wait that could never end is an error") {
    const Saxpy s;
    const auto data = s.filled(1);
    check_error<CommandError>([&] { s.ctx.host_task([&] { s.ctx.finish(); }).wait(); }, {"its own context"});
    {
      const auto host = data.host_access();
      const Event held = s.add(data, data);
      check_error<ArgumentError>([&] { held.wait(); }, {"host access"});
      check_error<ArgumentError>([&] { data.read(); }, {"host access"});
      check_error<ArgumentError>([&] { s.ctx.finish(); }, {"host access"});
      host[0] = 4;
    }
    CHECK(data.read()[0] == 8);
  }

  TEST_CASE("a host access may be handed to another thread, and its first thread then waits for it") {
    const auto data = shared_context().buffer(std::vector<int>(8, 1));
    const std::jthread other([access = data.host_access()]() mutable {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      access[0] = 5;
      access = {};
    });
    CHECK(data.read()[0] == 5);
  }

  TEST_CASE("an external call that blocks holds up no other thread") {
    const Saxpy s;
    const auto data = s.filled(1);
    std::promise<void> inside;
    std::promise<void> go;
    const std::jthread other([&] {
      s.ctx.external(read_write(s.filled(0)), [&](cl::CommandQueue&, cl::Buffer&) {
        inside.set_value();
        go.get_future().wait();
      });
    });
    inside.get_future().wait();
    s.add(data, data);
    CHECK(data.read()[0] == 2);
    go.set_value();
  }

  TEST_CASE("an algorithm follows every after(), and refuses two operations") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector<int>{3, 4});
    check_error<ArgumentError>([&] { reduce(ctx, in, maximum, "a + b", 0); }, {"two operations"});
    check_error<ArgumentError>([&] { reduce(ctx, in, maximum, minimum); }, {"two operations"});
    check_error<ArgumentError>([&] { sort(ctx, in, ascending, descending); }, {"two sort orders"});
    const Event failed = ctx.host_task([] { throw std::runtime_error("the first event"); });
    check_error<CommandError>([&] { reduce(ctx, in, after(failed), after(ctx.host_task([] {}))); },
                              {"the first event"});
  }

  TEST_CASE("events go to and from plain OpenCL and other contexts") {
    const Saxpy s;
    const Saxpy other;
    const auto data = s.filled(1);
    cl::UserEvent gate(s.ctx.native());
    const Event held = s.add(data, data, after(s.ctx.adopt(gate)));
    const cl::Event stand_in = held.native();
    const auto later = other.filled(3);
    const Event foreign = other.add(later, later, after(held));
    CHECK((stand_in.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE && !foreign.done()));
    gate.setStatus(CL_COMPLETE);
    CHECK(stand_in.wait() == CL_SUCCESS);
    CHECK(s.add(data, data).native().wait() == CL_SUCCESS);
    CHECK(data.read()[0] + later.read()[0] == 4 + 6);

    cl::UserEvent failed(s.ctx.native());
    failed.setStatus(CL_OUT_OF_RESOURCES);
    check_error<CommandError>([&] { s.add(data, data, after(s.ctx.adopt(failed))).wait(); }, {"CL_OUT_OF_RESOURCES"});
  }

  TEST_CASE("a context ends although an event that it awaits never does") {
    const Warnings warnings;
    Event event;
    {
      const Context ctx;
      event = ctx.adopt(cl::UserEvent(ctx.native()));
    }
    check_error<CommandError>([&] { event.wait(); }, {"context ended"});
    CHECK(warnings.has("never waited for"));
  }

  TEST_CASE("threads launch one kernel on their own and on shared buffers") {
    const Saxpy s;
    const auto one = s.filled(1);
    const auto shared = s.filled(0);
    const auto work = [&](float start) {
      const auto own = s.filled(start);
      for (int i = 0; i < 300; ++i) s.add(one, own), s.add(one, shared);
      return own.read() == std::vector<float>(256, start + 300);
    };
    std::array threads{std::async(std::launch::async, work, 1), std::async(std::launch::async, work, 2),
                       std::async(std::launch::async, work, 3)};
    for (auto& thread : threads) CHECK(thread.get());
    CHECK_SAME(shared.read(), std::vector<float>(256, 900));
  }

  TEST_CASE("a buffer may outlive its context, or die while in use") {
    Buffer<float> survivor;
    Event event;
    {
      const Saxpy s;
      survivor = s.filled(0);
      std::promise<void> go;
      const Event gate =
          s.ctx.host_task([wait = go.get_future().share(), copy = s.ctx, held = survivor] { wait.wait(); });
      for (int i = 1; i <= 20; ++i) event = s.add(s.filled(static_cast<float>(i)), survivor, after(gate));
      go.set_value();
    }
    event.wait();
    CHECK_SAME(survivor.read(), std::vector<float>(256, 210));
  }

  TEST_CASE("a context and a kernel may be static, with work pending at exit") {
    static const Saxpy s;
    static const auto data = s.filled(1);
    s.add(data, data);
    CHECK(data.read()[0] == 2);
    s.ctx.launch(s.kernel, Range{255}.local(5), data, data, 1);
  }
}

TEST_SUITE("large") {
  TEST_CASE("a million launches without a wait take flat memory") {
    const Saxpy s;
    const auto one = s.filled(1);
    const auto total = s.filled(0);
    std::size_t early = 0;
    for (int i = 0; i < 1'000'000; ++i) {
      s.add(one, total);
      if (i == 100'000) early = mallinfo2().uordblks;
    }
    CHECK(mallinfo2().uordblks < early + (32 << 20));
    CHECK(total.read()[0] == 1e6F);
  }

  TEST_CASE("short-lived views leave nothing behind") {
    const auto values = random_values<int>(200'000);
    const auto data = shared_context().buffer(values);
    const std::size_t before = mallinfo2().uordblks + mallinfo2().hblkhd;
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < values.size(); ++i) wrong += data.view(i, 1).read()[0] != values[i];
    CHECK(mallinfo2().uordblks + mallinfo2().hblkhd < before + (1 << 20));
    CHECK(wrong == 0);
  }
}
