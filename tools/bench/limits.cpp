// The device's own limits, and whether what `wavecl check` flags is slower on it.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "bench/harness.hpp"

namespace wavecl::bench {
namespace {

constexpr int steps = 1024;
constexpr int short_steps = 128;
constexpr int chains = 12;

struct LimitKernels {
  Program program;
  std::size_t lanes;  ///< Of REAL.
  std::size_t pack_words;
  std::size_t packs;
  std::size_t group;
};

template <class T>
LimitKernels limit_kernels(const Bench& bench) {
  const bool cpu = bench.on_cpu();
  const std::size_t lanes = cpu ? 64 / sizeof(T) : 1;
  const std::size_t packs = cpu ? 1024 : 2;
  const BuildOptions options{.defines = {{"PACK", cpu ? "uint16" : "uint4"},
                                         {"PACKS", packs},
                                         {"SCALAR", type_of<T>().name()},
                                         {"REAL", type_of<T>().name() + (cpu ? std::to_string(lanes) : "")},
                                         {"WIDEST", type_of<T>().name() + (cpu ? "16" : "")},
                                         {"CHAINS", chains},
                                         {"STEPS", steps},
                                         {"SHORT_STEPS", short_steps}}};
  return {bench.program("limits.cl", options), lanes, cpu ? 16U : 4U, packs, cpu ? 1U : 256U};
}

/// The group that clpeak uses, where the kernel can run it.
std::size_t clpeak_group(const Kernel& kernel) {
  return std::bit_floor(std::min<std::size_t>(kernel.signature().max_group_size, 256));
}

template <class T>
void measure_peak(Bench& bench) {
  const LimitKernels kernels = limit_kernels<T>(bench);
  const std::size_t items = bench.ctx.profile().compute_units * (bench.on_cpu() ? 4096 : 32768);
  const auto measure = [&](const char* name, int count, int length, std::size_t lanes, std::size_t group) {
    const Kernel kernel = kernels.program.kernel(name);
    const auto out = bench.ctx.buffer(std::vector<T>(items * lanes, 3));
    const double seconds =
        Bench::race({bench.ours([&] { bench.ctx.launch(kernel, Range{items}.local(group), out.as(Type{}), 0.5); })},
                    4 * steps / length)[0];
    // x / 2 + 1 / 2 converges on 1.
    verify(std::ranges::count(out.read(), static_cast<T>(count)) == static_cast<std::ptrdiff_t>(out.size()), name);
    return 2e-9 * length * count * static_cast<double>(out.size()) / seconds;
  };
  bench.add(
      {"peak " + type_of<T>().name(), 0, measure("peak", chains, steps, kernels.lanes, kernels.group), "GFLOP/s"});
  bench.add({.name = "one chain of " + type_of<T>().name(),
             .value = measure("one_chain", 1, short_steps, bench.on_cpu() ? 16 : 1,
                              clpeak_group(kernels.program.kernel("one_chain"))),
             .unit = "GFLOP/s",
             .note = "as clpeak measures"});
}

void measure_gather(Bench& bench, const LimitKernels& kernels, const Buffer<std::uint32_t>& in, const Words& source) {
  const Kernel gather = kernels.program.kernel("gather");
  const auto sums = bench.ctx.buffer(Words(in.size() / kernels.pack_words / 16));
  const Range range = Range{sums.size()}.local(clpeak_group(gather));
  const double seconds = Bench::race({bench.ours([&] { bench.ctx.launch(gather, range, in.as(Type{}), sums); })},
                                     bench.on_cpu() ? 1 : 10)[0];
  const Words got = sums.read();
  verify(std::accumulate(got.begin(), got.end(), 0U) == std::accumulate(source.begin(), source.end(), 0U), "gather");
  bench.add({.name = "read in 16 streams",
             .size = in.size(),
             .value = 1e-9 * static_cast<double>(in.size_bytes()) / seconds,
             .unit = "GB/s",
             .note = "as clpeak measures"});
}

double measure_latency(Bench& bench, const Kernel& chase, std::size_t words) {
  constexpr std::size_t line = 32;
  constexpr std::size_t hops = 20'000;
  Words order(words / line);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin() + 1, order.end(), std::mt19937(1));
  Words next(words);
  for (std::size_t i = 0; i < order.size(); ++i) next[order[i] * line] = order[(i + 1) % order.size()] * line;
  const auto table = bench.ctx.buffer(next);
  const auto position = bench.ctx.buffer(Words{0});
  std::size_t launches = 0;
  const double seconds =
      Bench::race({bench.ours([&] { bench.ctx.launch(chase, {1}, table, hops, position), ++launches; })})[0] / hops;
  verify(position.read()[0] == order[launches * hops % order.size()] * line, "the pointer chase");
  bench.add({"memory latency", words, seconds * 1e9, "ns"});
  return seconds;
}

void measure_transfers(Bench& bench, const Buffer<std::uint32_t>& buffer) {
  const Words source = random_words(buffer.size());
  Words pageable = source;
  const auto pinned = bench.ctx.pinned<std::uint32_t>(buffer.size());
  std::ranges::copy(source, pinned.begin());
  for (const std::span<std::uint32_t> host : {std::span(pageable), std::span(pinned)}) {
    const auto seconds =
        Bench::race({bench.ours([&] { buffer.write(host); }), bench.ours([&] { buffer.read(host); })}, 1, 5);
    std::ranges::fill(host, 0);
    buffer.read(host);
    verify(std::ranges::equal(host, source), "a transfer");
    for (const std::size_t i : {0, 1}) {
      bench.add({fmt::format("{}, {}", i == 0 ? "upload" : "download",
                             host.data() == pageable.data() ? "pageable" : "pinned"),
                 buffer.size(), 1e-9 * static_cast<double>(buffer.size_bytes()) / seconds[i], "GB/s"});
    }
  }
}

}  // namespace

void measure_limits(Bench& bench) {
  const Context& ctx = bench.ctx;
  const std::size_t words =
      std::bit_floor(std::min<std::size_t>(bench.on_cpu() ? 1 << 27 : 1 << 28, ctx.profile().global_bytes / 32));
  const LimitKernels kernels = limit_kernels<float>(bench);
  const Words source = random_words(words);
  const auto in = ctx.buffer(source);
  const auto out = ctx.buffer<std::uint32_t>(words);
  const auto stream = [&](const char* name) {
    return bench.ours([&, kernel = kernels.program.kernel(name)] {
      ctx.launch(kernel, Range{words / kernels.pack_words / kernels.packs}.local(kernels.group), in.as(Type{}),
                 out.as(Type{}));
    });
  };
  const auto seconds = Bench::race({stream("read_all"), stream("copy")}, bench.on_cpu() ? 1 : 10);
  verify(out.read() == source, "copy");
  const double copy_rate = 8 * static_cast<double>(words) / seconds[1];
  bench.add({"copy bandwidth", words, copy_rate * 1e-9, "GB/s"});
  bench.add({"read bandwidth", words, 4e-9 * static_cast<double>(words) / seconds[0], "GB/s"});
  measure_gather(bench, kernels, in, source);
  measure_transfers(bench, out);
  measure_peak<float>(bench);
  if (ctx.profile().doubles) measure_peak<double>(bench);
  const Kernel chase = kernels.program.kernel("chase");
  const double in_flight = copy_rate * measure_latency(bench, chase, words / 2) / 1024;
  bench.add({"bytes in flight",
             0,
             in_flight,
             "KiB",
             {},
             {},
             fmt::format("Little's law; {:.1f} for each compute unit",
                         in_flight / static_cast<double>(ctx.profile().compute_units))});
  const Contender launch = bench.ours([&] { ctx.launch(chase, {1}, in, 0, out); });
  bench.compare({.name = "launch", .unit = "us"}, {launch}, 1000);
  bench.compare({.name = "launch and wait", .unit = "us"}, {launch});
}

void measure_predictions(Bench& bench) {
  const std::size_t n = bench.on_cpu() ? 1 << 18 : 1 << 24;
  const Program program = bench.program("pairs.cl");
  const auto in = bench.ctx.buffer(random_reals(n));
  const auto out = bench.ctx.buffer<float>(n);
  for (const std::string pair : {"divergence", "coalescing", "banks"}) {
    const auto contender = [&](const std::string& side) {
      return bench.ours([&, kernel = program.kernel(fmt::format(
                                "{}_{}", pair, side))] { bench.ctx.launch(kernel, Range{n}.local(256), in, out, 256); },
                        side);
    };
    // The two move values to different places, but the same values.
    std::vector<float> totals;
    for (const char* side : {"clean", "flagged"}) {
      bench.ctx.fill(out, NAN);
      contender(side).run();
      totals.push_back(reduce(bench.ctx, out));
    }
    verify(std::abs(totals[0] - totals[1]) < 1e-4F * totals[0], pair);
    bench.compare({pair + ", clean", n}, {contender("clean"), contender("flagged")}, 5);
  }
}

}  // namespace wavecl::bench
