// The parts that launch ordinary kernels: as written, as variants, adapted, and from the cache.

#include <numeric>

#include "command/process.hpp"
#include "command/selftest/part.hpp"
#include "tooling/measuring.hpp"
#include "tooling/text.hpp"

namespace wavecl::selftest {
namespace {

/// `mix_in` on `n` elements, between views that start this far into their buffers.
void check_mix_in(const Context& ctx, std::size_t n, std::size_t in_start, std::size_t out_start) {
  const auto in = random_numbers<std::uint32_t>(n + 1024);
  auto out = random_numbers<std::uint32_t>(n + 1024, 0, 1);
  const auto buffer = ctx.buffer(out);
  ctx.launch(launch_kernel(ctx, "mix_in"), {n}, ctx.buffer(in).view(in_start, n), buffer.view(out_start, n), 7);
  for (std::size_t i = 0; i < n; ++i) out[out_start + i] = out[out_start + i] * 31 + in[in_start + i] + 7;
  expect(buffer.read(), out, fmt::format("A launch of {} work-items, on views from {} and {}", n, in_start, out_start));
}

void check_launches(const Context& ctx) {
  constexpr std::size_t n = 1 << 18;
  check_mix_in(ctx, n, 0, 0);
  const auto in = random_numbers<std::uint32_t>(n);
  const Kernel mirror = launch_kernel(ctx, "mirror_and_sum");
  const std::size_t group = std::bit_floor(std::min<std::size_t>(256, mirror.signature().max_group_size));
  const auto out = ctx.buffer(poison<std::uint32_t>(n));
  const auto total = ctx.buffer(std::vector<std::uint32_t>{0});
  ctx.launch(mirror, Range{n}.local(group), ctx.buffer(in), out, local_per_item<std::uint32_t>(), total);
  std::vector<std::uint32_t> mirrored(n);
  for (std::size_t i = 0; i < n; ++i) mirrored[i] = in[i ^ (group - 1)];
  expect(out.read(), mirrored, "An exchange through local memory");
  expect(total.read(), {std::accumulate(in.begin(), in.end(), 0U)}, "A sum by atomics");
}

void check_loops(const Context& ctx) {
  constexpr std::uint32_t turns = 200'000;
  auto values = random_numbers<std::uint32_t>(64);
  const auto data = ctx.buffer(values);
  ctx.launch(launch_kernel(ctx, "churn"), {values.size()}, data, turns);
  for (std::uint32_t& x : values) {
    for (std::uint32_t turn = 0; turn < turns; ++turn) x = (x ^ x >> 13) * 1664525 + turn;
  }
  expect(data.read(), values, "A loop of 200,000 turns");
}

void check_variants(const Context& ctx) {
  check_mix_in(ctx, 100'003, 0, 0);
  check_mix_in(ctx, 100'003, 1, 3);
  check_mix_in(ctx, 4096, 512, 5);
  constexpr std::uint32_t width = 1031;
  auto expected = poison<std::uint32_t>(std::size_t{width} * 300);
  const auto out = ctx.buffer(expected);
  ctx.launch(launch_kernel(ctx, "label"), Range{1021, 251}.offset(3, 2), out, width);
  for (std::uint32_t y = 2; y < 2 + 251; ++y) {
    for (std::uint32_t x = 3; x < 3 + 1021; ++x) expected[y * width + x] = y << 16 | x;
  }
  expect(out.read(), expected, "A launch of 1021x251 work-items with an offset");
}

/// Launches until the search has tried its variants, and then breaks what they assume.
void check_adapting(const Context& plain) {
  const bool is_off = tooling::adapt_setting.get() == "off";
  const Context ctx({.device = plain.device().index, .cache_dir = "", .trace = "", .adapt = is_off ? "off" : "eager"});
  tooling::credit_adapting(ctx, is_card(ctx) ? 300 : 30);
  const Kernel kernel = launch_kernel(ctx, "sum_rows");
  const std::size_t rows = is_card(ctx) ? 100'003 : 10'007;
  const auto start = random_numbers<std::uint32_t>(rows * 64);
  const auto in = ctx.buffer(start);
  const auto out = ctx.buffer<std::uint32_t>(rows);
  const auto sums = [&](std::size_t count, std::size_t columns) {
    std::vector<std::uint32_t> expected(rows, 1);
    for (std::size_t i = 0; i < count * columns; ++i) expected[i / columns] += start[i] ^ (i % columns);
    return expected;
  };
  const auto check = [&](std::size_t count, std::size_t columns, const std::vector<std::uint32_t>& expected) {
    ctx.fill(out, 1);
    ctx.launch(kernel, {count}, in, out, columns, 1);
    expect(out.read(), expected, "A kernel, " + ctx.plan(kernel, {count}).adaptation);
  };
  const auto whole = sums(rows, 64);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  do {
    check(rows, 64, whole);
  } while (tooling::is_adapting(ctx, kernel) && std::chrono::steady_clock::now() < end);

  auto expected = start;
  ctx.launch(kernel, {rows}, in, in, 64, 64);
  for (std::size_t i = expected.size(); i-- > 0;) expected[i / 64 * 64] += expected[i] ^ (i % 64);
  expect(in.read(), expected, "An adapted kernel whose arguments then overlap");
  in.write(start);
  check(rows, 37, sums(rows, 37));
  check(rows - 5, 64, sums(rows - 5, 64));
}

void check_binaries(const Context& plain) {
  const cli::ScratchFolder cache;
  for (int run = 0; run < 2; ++run) {
    const Context ctx({.device = plain.device().index, .cache_dir = cache.path(), .trace = ""});
    check_mix_in(ctx, 4096, 0, 0);
    check_mix_in(ctx, 100'003, 1, 3);
  }
}

}  // namespace

std::vector<Part> launch_parts() {
  return {{"launches", check_launches, {"WAVECL_AVOID=pinned", "WAVECL_AVOID=overlap"}},
          {"loops", check_loops, {}},
          {"variants", check_variants, {"WAVECL_AVOID=variants"}},
          {"adapting", check_adapting, {"WAVECL_ADAPT=off", "WAVECL_AVOID=variants"}},
          {"binaries", check_binaries, {"WAVECL_CACHE_LIMIT=0", "WAVECL_AVOID=variants"}}};
}

}  // namespace wavecl::selftest
