// What a call of an algorithm costs apart from its work: returning a value, and being the first of its kind.

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "bench/harness.hpp"
#include "command/process.hpp"

namespace wavecl::bench {

void measure_one_first_call(Bench& bench, std::string_view algorithm, std::size_t n) {
  Words expected = random_words(n);
  const auto data = bench.ctx.buffer(expected);
  const auto start = std::chrono::steady_clock::now();
  algorithm == "sort" ? sort(bench.ctx, data) : inclusive_scan(bench.ctx, data, data);
  bench.ctx.finish();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  if (algorithm == "sort") {
    std::ranges::sort(expected);
  } else {
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
  }
  verify(data.read() == expected, algorithm);
  bench.add({.name = "first call", .size = n, .value = time.count()});
}

void measure_calls(Bench& bench) {
  measure_own_time(bench);
  const Words words = random_words(1 << 12);
  const auto in = bench.ctx.buffer(words);
  const auto out = bench.ctx.buffer<std::uint32_t>(1);
  const Kernel idle = bench.ctx.compile("kernel void idle(global uint* out) { *out = 1; }").kernel("idle");
  std::uint32_t total = 0;
  bench.compare({.name = "reduce that returns", .size = words.size(), .unit = "us"},
                {bench.ours([&] { total = reduce(bench.ctx, in); }),
                 bench.ours([&] { bench.ctx.launch(idle, {1}, out).wait(); }, "a launch and a wait")},
                50);
  verify(total == std::reduce(words.begin(), words.end()), "reduce");

  for (const std::string algorithm : {"sort", "scan"}) {
    constexpr std::size_t n = 1 << 20;
    Trial sample;
    for (int round = 0; round < 3; ++round) {
      const cli::ScratchFolder caches;
      const auto report = nlohmann::json::parse(run_apart(bench, "one-first-" + algorithm, n, caches.path()));
      sample.times.push_back(report.at("rows").at(0).at("value"));
    }
    bench.add({.name = "first " + algorithm, .size = n, .value = sample.seconds(), .note = "with empty caches"});
  }
}

}  // namespace wavecl::bench
