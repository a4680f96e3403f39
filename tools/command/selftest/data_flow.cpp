// The parts that move data and order commands.

#include "command/selftest/part.hpp"

namespace wavecl::selftest {
namespace {

void check_transfers(const Context& ctx) {
  for (const std::size_t n : {std::size_t{1000}, std::size_t{is_card(ctx) ? 20'000'003U : 2'000'003U}}) {
    auto values = random_numbers<std::uint32_t>(n);
    const auto first = ctx.buffer(poison<std::uint32_t>(n));
    const auto second = ctx.buffer(poison<std::uint32_t>(n));
    first.write(values);
    ctx.copy(second, first);
    expect(second.read(), values, "A write, a copy and a read");

    const auto pinned = ctx.pinned<std::uint32_t>(n);
    std::ranges::copy(values, pinned.begin());
    ctx.fill(first, 0);
    first.write_async(pinned);
    ctx.fill(first.view(3, n - 10), 42);
    first.read_async(pinned).wait();
    std::fill(values.begin() + 3, values.end() - 7, 42);
    expect({pinned.begin(), pinned.end()}, values, "A fill between transfers of pinned memory");

    const auto source = random_numbers<std::uint32_t>(n, 0, 1);
    ctx.copy_rect(first, {{2, 1, 0}, 30}, ctx.buffer(source), {{1, 3, 0}, 25}, {20, 17});
    for (std::size_t y = 0; y < 17; ++y) std::copy_n(&source[(y + 3) * 25 + 1], 20, &values[(y + 1) * 30 + 2]);
    expect(first.read(), values, "A copy of a rectangle");
  }
}

/// One kernel takes device pointers and buffers in turn.
void check_pointers(const Context& ctx) {
  constexpr std::size_t n = 1 << 16;
  const Kernel kernel = launch_kernel(ctx, "mix_in");
  auto a = random_numbers<std::uint32_t>(n);
  auto b = random_numbers<std::uint32_t>(n, 0, 1);
  const auto pointer = ctx.malloc_device<std::uint32_t>(n + 256) + 256;
  const auto buffer = ctx.buffer(b);
  Event last = ctx.copy(pointer, a.data(), n);
  last.wait();
  for (std::uint32_t k = 0; k < 8; ++k) {
    last = ctx.launch(kernel, {n}, pointer, buffer, k, after(last));
    last = ctx.launch(kernel, {n}, buffer, pointer, k, after(last));
    for (std::size_t i = 0; i < n; ++i) {
      b[i] = b[i] * 31 + a[i] + k;
      a[i] = a[i] * 31 + b[i] + k;
    }
  }
  auto result = poison<std::uint32_t>(n);
  ctx.copy(result.data(), pointer, n, after(last)).wait();
  expect(result, a, "A device pointer after launches");
  expect(buffer.read(), b, "A buffer after launches with a device pointer");
}

/// Random commands on a few buffers, which spread over the queues; then a long run of small launches.
void check_ordering(const Context& ctx) {
  const std::size_t n = is_card(ctx) ? 1 << 22 : 1 << 17;
  const Kernel kernel = launch_kernel(ctx, "mix_in");
  std::vector<std::vector<std::uint32_t>> model;
  std::vector<Buffer<std::uint32_t>> buffers;
  buffers.reserve(8);
  for (std::size_t i = 0; i < 8; ++i)
    buffers.push_back(ctx.buffer(model.emplace_back(random_numbers<std::uint32_t>(n, 0, i))));
  const auto mix_in = [](std::span<const std::uint32_t> in, std::span<std::uint32_t> out, std::uint32_t k) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = out[i] * 31 + in[i] + k;
  };
  // The model follows afterwards, so that the device gets the commands faster than it can run them.
  struct Step {
    std::size_t from;
    std::size_t to;
    std::size_t count;
    std::uint32_t k;
    bool copies;
  };
  std::vector<Step> steps;
  for (const std::uint32_t k : random_numbers<std::uint32_t>(5400)) {
    const std::size_t to = k % 8;
    const std::size_t from = (to + 1 + k / 8 % 7) % 8;
    const bool is_small = steps.size() >= 400;
    const std::uint32_t kind = is_small ? 2 : k / 64 % 32;
    steps.push_back({from, to, is_small ? 256 : n, k, kind == 0});
    if (kind == 0) {
      ctx.copy(buffers[to], buffers[from]);
    } else if (kind == 1) {
      ctx.host_task(read(buffers[from]), read_write(buffers[to]), [=](auto in, auto out) { mix_in(in, out, k); });
    } else {
      ctx.launch(kernel, {steps.back().count}, buffers[from], buffers[to], k);
    }
  }
  for (const Step& step : steps) {
    if (step.copies) {
      model[step.to] = model[step.from];
    } else {
      mix_in(model[step.from], std::span(model[step.to]).first(step.count), step.k);
    }
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) expect(buffers[i].read(), model[i], "A graph of 5,400 commands");
}

}  // namespace

std::vector<Part> data_flow_parts() {
  return {{"transfers", check_transfers, {"WAVECL_AVOID=pinned", "WAVECL_AVOID=overlap"}},
          {"pointers", check_pointers, {"WAVECL_AVOID=svm", "WAVECL_AVOID=overlap"}},
          {"ordering", check_ordering, {"WAVECL_AVOID=overlap"}}};
}

}  // namespace wavecl::selftest
