// On Mesa's rusticl with llvmpipe, whose loops end early.

#include "command/command.hpp"

using namespace testing;

namespace {

constexpr const char* counting_source =
    "kernel void count(global uint* x, uint turns) { for (uint i = 0; i < turns; ++i) *x = *x * 3 + 1; }";

}  // namespace

TEST_SUITE("rusticl") {
  TEST_CASE("kernels without loops, their variants and the data flow are right") {
    const TempDir dir;
    const Outcome outcome = command(dir, "selftest launches variants binaries transfers pointers ordering");
    CHECK_MESSAGE((outcome.status == 0 && contains(outcome.out, "llvmpipe")), outcome.out);
  }

  TEST_CASE("a kernel with a loop, and every algorithm, is refused with the cause before data changes") {
    const Context ctx;
    const auto values = random_values<unsigned>(200'000);
    const auto data = ctx.buffer(values);
    const Kernel count = ctx.compile(counting_source).kernel("count");
    check_error<DeviceError>([&] { ctx.launch(count, {1}, data, 100'000); }, {"'count'", "65,535", "PoCL"});
    check_error<DeviceError>([&] { sort(ctx, data); }, {"sort", "65,535"});
    check_error<DeviceError>([&] { quicksort(ctx, data, "a < b"); }, {"quicksort", "65,535"});
    check_error<DeviceError>([&] { inclusive_scan(ctx, data, data); }, {"65,535"});
    check_error<DeviceError>([&] { reduce(ctx, data); }, {"65,535"});
    CHECK_SAME(data.read(), values);
  }

  TEST_CASE("a caller may promise short loops; the self-test shows that long ones are wrong") {
    const ScopedVariable promise("WAVECL_SHORT_LOOPS", "1");
    const Context ctx;
    const auto data = ctx.buffer(std::vector<unsigned>{0});
    ctx.launch(ctx.compile(counting_source).kernel("count"), {1}, data, 4);
    CHECK(data.read()[0] == 40);
    const TempDir dir;
    const Outcome outcome = command(dir, "selftest loops");
    CHECK((outcome.status == 1 && contains(outcome.out, "A loop of 200,000 turns")));
  }
}
