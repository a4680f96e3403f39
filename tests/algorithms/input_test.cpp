#include "algorithms/cases.hpp"

using namespace testing;

TEST_SUITE("runtime") {
  TEST_CASE("algorithms refuse bad input in the caller's terms, and leave the data") {
    const Context& ctx = shared_context();
    const auto values = random_values<float>(1024);
    const auto in = ctx.buffer(values);
    const auto out = poisoned<float>(ctx, 1024);
    const auto shorter = out.view(0, 1000);
    const auto mask = Weights::five_point_mean();
    check_error<ArgumentError>([&] { transform(ctx, in, shorter, "x"); }, {"transform", "1,000 elements", "1,024"});
    check_error<ArgumentError>([&] { inclusive_scan(ctx, in, shorter); }, {"inclusive_scan", "longer"});
    check_error<ArgumentError>([&] { partition(ctx, in, shorter, "x < 0"); }, {"partition", "longer"});
    check_error<ArgumentError>([&] { copy_if(ctx, in, in, "x < 0"); }, {"copy_if", "overlap"});
    check_error<ArgumentError>([&] { reverse(ctx, in.view(0, 512), in.view(256, 512)); }, {"reverse", "overlap"});
    check_error<ArgumentError>([&] { sliding_mean(ctx, in, out, 0); }, {"sliding_mean", "window is 0"});
    check_error<ArgumentError>([&] { sort_by_key(ctx, in, shorter); }, {"1024 keys and 1000 values"});
    check_error<ArgumentError>([&] { reduce(ctx, in, "a * b"); }, {"identity"});
    check_error<ArgumentError>([&] { reduce(ctx, in.as<int>(), "a * b", 0.5); }, {"identity does not fit int"});
    check_error<ArgumentError>([&] { reduce_axis(ctx, in, out, {32, 33}, 0); }, {"32x33", "1024"});
    check_error<ArgumentError>([&] { reduce_axis(ctx, in, out, {32, 32}, 2); }, {"axis 2"});
    check_error<ArgumentError>([&] { stencil(ctx, in, out, {33, 32}, mask, Boundary::clamp); }, {"33x32"});
    check_error<ArgumentError>([&] { stencil(ctx, in, out, {32, 32}, {1, 2, 3, 4}, Boundary::clamp); }, {"odd"});
    check_error<ArgumentError>([&] { stencil(ctx, in, out, {32, 32}, mask, Boundary::clamp, -1); }, {"steps"});
    check_error<ArgumentError>([&] { quicksort(ctx, in.as<std::array<int, 2>>(), "a.k < b.k"); }, {"OpenCL C type"});
    check_error<BuildError>([&] { transform(ctx, in, out, "y + 1"); }, {"transform", "`y + 1`", "float", "'y'"});
    check_error<BuildError>([&] { quicksort(ctx, in, "a <"); }, {"quicksort", "`a <`"});
    CHECK_SAME(in.read(), values);
    CHECK_SAME(out.read(), poison<float>(1024));
  }

  TEST_CASE("algorithms that return no value do not block, and honour after()") {
    const Context& ctx = shared_context();
    cl::UserEvent gate(ctx.native());
    const auto keys = ctx.buffer(std::vector{3, 1, 2});
    const auto total = poisoned<int>(ctx, 1);
    sort(ctx, keys, after(ctx.adopt(gate)));
    inclusive_scan(ctx, keys, keys);
    const Event last = reduce_into(ctx, keys, total);
    CHECK_FALSE(last.done());
    gate.setStatus(CL_COMPLETE);
    CHECK(total.read()[0] == 1 + 3 + 6);
  }
}

TEST_SUITE("large") {
  TEST_CASE("the last of 2^24+1, 2^31+1 and 2^32+1 elements counts") {
    const Context& ctx = shared_context();
    for (const int bits : {24, 31, 32}) {
      const std::size_t n = (std::size_t{1} << bits) + 1;
      CAPTURE(n);
      if (n > ctx.profile().max_buffer_bytes || 4 * n > ctx.profile().global_bytes)
        return skip("the device is too small for " + std::to_string(n) + " elements");
      const auto in = ctx.buffer<std::uint8_t>(n);
      const auto out = ctx.buffer<std::uint8_t>(n);
      const auto at = [](const Buffer<std::uint8_t>& buffer, std::size_t i) {
        return int{buffer.view(i, 1).read()[0]};
      };
      ctx.fill(in, 1);
      ctx.fill(in.view(n - 1, 1), 7);
      ctx.fill(out, 0xDB);
      CHECK(reduce(ctx, in) == 7);
      CHECK(argmax(ctx, in) == n - 1);
      inclusive_scan(ctx, in, out);
      CHECK(at(out, n - 1) == 7);
      CHECK(at(out, n - 3) == 255);
      CHECK(copy_if(ctx, in, out, "x > 0") == n);
      CHECK(partition(ctx, in, out, "x == 7") == 1);
      CHECK(at(out, 0) + 10 * at(out, n - 1) == 17);
      transform(ctx, in, out, "x + 2");
      CHECK(at(out, n - 1) == 9);
      reverse(ctx, out, out);
      CHECK(at(out, 0) + 10 * at(out, n - 1) == 39);
      sort(ctx, out);
      CHECK(at(out, 0) + 10 * at(out, n - 2) + 100 * at(out, n - 1) == 933);
      if (bits > 24 && !real_gpu()) continue;
      quicksort(ctx, in, "a > b");
      CHECK(at(in, 0) + 10 * at(in, n - 1) == 17);
      if (4 * n > ctx.profile().max_buffer_bytes) continue;
      const auto reals = ctx.buffer<float>(n);
      const auto sums = ctx.buffer<float>(n);
      ctx.fill(reals, 1);
      ctx.fill(reals.view(n - 1, 1), 7);
      sliding_sum(ctx, reals, sums, 5);
      CHECK(sums.view(n - 5, 1).read()[0] == 11);
      stencil(ctx, reals, sums, {1, n}, {0, 1, 0, 0, 1, 0, 0, 1, 0}, Boundary::clamp);
      CHECK(sums.view(n - 1, 1).read()[0] == 15);
      reduce_axis(ctx, reals, sums, {n}, 0, maximum);
      CHECK(sums.view(0, 1).read()[0] == 7);
    }
  }
}
