#include "support/text.hpp"
#include "testing.hpp"

using namespace testing;

namespace {

constexpr const char* counted_source = R"(
size_t own_id(void) { return get_global_id(0); }
kernel void plain(global uint* out, uint step) { out[get_global_id(0)] += get_global_id(0) + step + get_global_id(1); }
kernel void changes(global uint* out, uint step) {
  out += get_global_id(0);
  for (size_t k = 0; k < 9; ++k) {
    if (k == get_global_id(0) % 5) { *out += get_global_id(0) + step - k; return; }
    ++step;
  }
  *out = 0;
}
kernel void by_groups(global uint* out, uint step) {
  const size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
  out[i] += i + step;
}
kernel void helped(global uint* out, uint step) { out[own_id()] += own_id() + step; }
kernel void tabled(global uint* out, uint step) {
  constant uint zeros[2] = {0, 0};
  out[get_global_id(0)] += get_global_id(0) + step + zeros[step % 2];
}
kernel void append(global uint* out, global uint* count) { out[atomic_inc(count)] = 1; }
kernel void sized(global uint* out) { out[get_global_id(0)] = get_global_size(0); }
kernel void waits(global uint* out) { barrier(CLK_GLOBAL_MEM_FENCE); })";

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("a counted range runs each id below the count once, on a CPU and on a card") {
    for (const Context& ctx : {shared_context(), cpu_context("nvidia")}) {
      const Program program = ctx.compile(counted_source);
      const std::size_t capacity = real_gpu() ? 3'000'001 : 100'001;
      const auto count = ctx.buffer<std::uint64_t>(3).view(2, 1);
      const Range range = Range::counted(count, capacity);
      for (const std::string name : {"plain", "changes", "by_groups", "helped", "tabled"}) {
        const Kernel kernel = program.kernel(name);
        const Plan plan = ctx.plan(kernel, range);
        CHECK((plan.group_count() * plan.group_size() >= capacity) == (name == "helped" || name == "tabled"));
        for (const std::uint64_t n :
             {std::uint64_t{0}, std::uint64_t{1}, std::uint64_t{777}, capacity - 2, UINT64_MAX}) {
          INFO(name, " for ", n, " on ", ctx.profile().name);
          auto expected = random_values<std::uint32_t>(capacity + 70);
          const auto out = ctx.buffer(expected);
          ctx.fill(count, n);
          // The odd counts go by the plan, and on a view.
          const std::size_t lead = n % 2 * 3;
          ctx.launch(kernel, lead == 0 ? range : plan, out.view(lead, capacity), 5);
          for (std::uint32_t i = 0; i < std::min<std::uint64_t>(n, capacity); ++i) expected[lead + i] += i + 5;
          CHECK_SAME(out.read(), expected);
        }
      }
    }
  }

  TEST_CASE("a kernel that adds to its own count runs for the count that it started with") {
    const Context& ctx = shared_context();
    const auto count = ctx.buffer(std::vector<std::uint64_t>{200'000});
    const auto out = ctx.buffer<std::uint32_t>(1'000'000);
    ctx.launch(ctx.compile(counted_source).kernel("append"), Range::counted(count, out.size() / 2), out.first(count),
               count.as<std::uint32_t>());
    CHECK(count.read()[0] == 400'000);
    CHECK(reduce(ctx, out) == 200'000);
  }

  TEST_CASE("a kept plan does not keep the count of its first launch") {
    const Context ctx = cpu_context();
    const Kernel kernel = ctx.compile(counted_source).kernel("plain");
    const auto out = ctx.buffer<std::uint32_t>(4);
    for (const std::uint64_t n : {3, 1}) ctx.launch(kernel, Range::counted(ctx.buffer(std::vector{n}), 4), out, 10);
    CHECK_SAME(out.read(), std::vector<std::uint32_t>{20, 11, 12, 0});
  }

  TEST_CASE("a counted range refuses what it cannot run") {
    const Context& ctx = shared_context();
    const Program program = ctx.compile(counted_source);
    const auto out = ctx.buffer<std::uint32_t>(64);
    const Range range = Range::counted(ctx.buffer<std::uint64_t>(1), 64);
    check_error<ArgumentError>([&] { ctx.launch(program.kernel("sized"), range, out); },
                               {"needs a free kernel", "indexed"});
    check_error<ArgumentError>([&] { ctx.launch(program.kernel("waits"), range.local(64), out); }, {"cooperative"});
    check_error<ArgumentError>([&] { ctx.launch(program.kernel("plain"), range.offset(1), out, 1); }, {"offset"});
    check_error<ArgumentError>([&] { ctx.launch(program.kernel("plain"), range, out.view(0, 63), 1); }, {"'out'"});
    const Range foreign = Range::counted(cpu_context().buffer<std::uint64_t>(1), 64);
    check_error<ArgumentError>([&] { ctx.launch(program.kernel("plain"), foreign, out, 1); },
                               {"another wavecl::Context"});
    check_error<ArgumentError>([&] { Range::counted({}, 64); }, {"count is empty"});
  }
}
