#include "testing.hpp"

using namespace testing;

namespace {

Kernel view_kernel(const char* name) {
  return shared_context()
      .compile(R"(
    typedef global float* Floats;
    kernel void add(global const float* const restrict x, Floats y, constant float z[]) {
      #pragma OPENCL FP_CONTRACT OFF
      #pragma unroll 2
      for (int i = 0; i < 1; ++i) y[get_global_id(0)] += x[get_global_id(0)] + z[0];
    }
    kernel void mirror(global float* y);
    kernel void mirror(global float* y) {
      local float t[32];
      t[get_local_id(0)] = y[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      y[get_global_id(0)] = t[31 - get_local_id(0)];
    }
    kernel void wide(global const float* x, global float* y) {
      ((global float4*)y)[get_global_id(0)] += ((global const float4*)x)[get_global_id(0)];
    })")
      .kernel(name);
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("a view may start at any element, and the kernel touches nothing else") {
    const Context& ctx = shared_context();
    const auto xs = small_values<float>(3000, 1000, 1);
    const auto x = ctx.buffer(xs);
    const auto table = ctx.buffer(small_values<float>(100'000, 1000, 3));
    const auto small_table = ctx.buffer(table.view(0, 1200).read());
    for (const std::size_t first : {0, 1, 3, 4, 128, 1025}) {
      auto ys = small_values<float>(3000, 1000, 2);
      const auto y = ctx.buffer(ys);
      const auto z = (first % 2 == 0 ? small_table : table).view(first, 1);
      ctx.launch(view_kernel("add"), {1009}, x.view(2 * first % 7, 1009), y.view(first, 1009), z);
      for (std::size_t i = 0; i < 1009; ++i) ys[first + i] += xs[2 * first % 7 + i] + z.read()[0];
      ctx.launch(view_kernel("mirror"), Range{32}.local(32), y.view(first, 32));
      std::ranges::reverse(std::span(ys).subspan(first, 32));
      // This kernel needs 16 bytes of alignment, so some of these views reach it as copies.
      ctx.launch(view_kernel("wide"), {64}, x.view(5, 256), y.view(first, 256));
      for (std::size_t i = 0; i < 256; ++i) ys[first + i] += xs[5 + i];
      ctx.launch(view_kernel("wide"), {8}, y.view(first, 32), y.view(first, 32));
      for (std::size_t i = 0; i < 32; ++i) ys[first + i] *= 2;
      CHECK_SAME(y.read(), ys);
    }
  }

  TEST_CASE("a view that needs a copy is refused if the kernel could tell, and nothing changes") {
    const Context& ctx = shared_context();
    const auto values = random_values<float>(64);
    const auto y = ctx.buffer(values);
    check_error<ArgumentError>([&] { ctx.launch(view_kernel("wide"), {4}, y.view(1, 16), y.view(8, 16)); },
                               {"'x'", "byte 4", "overlaps argument 1", "multiple of"});
    CHECK_SAME(y.read(), values);
  }

  TEST_CASE("a launch that touches none of a buffer keeps its contents") {
    const Context& ctx = shared_context();
    const auto values = random_values<float>(64);
    const auto y = ctx.buffer(values);
    const Kernel idle = ctx.compile("kernel void k(global float* y, int n) { if (n) y[n] = 0; }").kernel("k");
    ctx.launch(idle, {1}, write(y).only(10, 0), 0);
    CHECK_SAME(y.read(), values);
  }

  TEST_CASE("the algorithms take views that start anywhere") {
    const Context& ctx = shared_context();
    auto values = random_values<std::uint32_t>(1000);
    const auto data = ctx.buffer(values);
    const auto out = poisoned<std::uint32_t>(ctx, 999);
    transform(ctx, data.view(1, 999), data.view(0, 999), out, "a - b");
    std::vector<std::uint32_t> differences(1000);
    std::adjacent_difference(values.begin(), values.end(), differences.begin());
    CHECK_SAME(out.read(), {differences.begin() + 1, differences.end()});
    reverse(ctx, data.view(3, 500), data.view(3, 500));
    std::ranges::reverse(std::span(values).subspan(3, 500));
    CHECK_SAME(data.read(), values);
  }
}
