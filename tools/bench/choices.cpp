// How good the untuned group size is, and how good and how quick the tuner is, beside exhaustive searches.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/samples.hpp"
#include "tooling/arguments.hpp"
#include "tooling/measuring.hpp"

namespace wavecl::bench {
namespace {

std::string describe(const Trial& trial, std::size_t dimensions) {
  std::string text = trial.group[0] != 0 ? tooling::shape_text(trial.group, dimensions) : "";
  for (const auto& [name, value] : trial.parameters)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  return text;
}

Contender contender_for(const Bench& bench, const Sample& sample, const Trial& trial, const std::string& name) {
  Launch launch = sample.launch(trial.parameters);
  if (trial.group[0] != 0) launch.range = launch.range.local(trial.group[0], trial.group[1], trial.group[2]);
  const Kernel kernel = bench.program("samples.cl", {.defines = to_defines(trial.parameters)}).kernel(sample.name);
  return bench.ours([&bench, kernel, launch] { bench.ctx.launch_list(kernel, launch.range, launch.arguments); }, name);
}

Contender driver_choice(const Bench& bench, const Kernel& kernel, const Launch& launch) {
  return bench.ours([&bench, kernel, launch] { tooling::launch_unsized(bench.ctx, kernel, launch); },
                    "driver's choice");
}

TuneResult search(const Bench& bench, const Sample& sample, bool exhaustive) {
  TuneOptions options = sample.space;
  options.store = false;
  options.budget = std::chrono::hours(1);
  if (exhaustive) options.max_trials = SIZE_MAX;
  return tune(bench.ctx, bench.program("samples.cl").kernel(sample.name), sample.launch, options);
}

Trial untuned(const Sample& sample) {
  Trial trial;
  for (const auto& [name, values] : sample.space.parameters) trial.parameters[name] = values[0];
  return trial;
}

/// A prime size beside the next power of two, and views that start at their second element beside whole buffers.
void measure_odd_launches(Bench& bench, const Kernel& saxpy) {
  const Context& ctx = bench.ctx;
  for (const auto& [prime, power] :
       {std::pair<std::size_t, std::size_t>{65'521, 1 << 16}, {1'048'573, 1 << 20}, {16'777'213, 1 << 24}}) {
    const auto x = ctx.buffer(std::vector<float>(power + 1, 1));
    const auto y = ctx.buffer(std::vector<float>(power + 1, 0));
    const auto from = [&](std::size_t first, std::size_t n, const std::string& name) {
      return bench.ours([&, n, a = x.view(first, n), b = y.view(first, n)] { ctx.launch(saxpy, {n}, a, b, 1); }, name);
    };
    from(0, prime, "").run();
    verify(
        y.read() ==
            [&, n = prime] {
              std::vector<float> ones(n, 1);
              ones.resize(y.size());
              return ones;
            }(),
        "saxpy");
    from(1, power, "").run();
    verify(y.view(0, 2).read() == std::vector<float>{1, 2} && y.view(power, 1).read()[0] == 1, "saxpy on views");
    const std::size_t batch = bench.on_cpu() ? std::max<std::size_t>((1 << 22) / power, 2) : power < 1 << 24 ? 200 : 20;
    bench.compare(
        {"saxpy, prime size", prime},
        {from(0, prime, "WaveCL"), from(0, power, "a power of two"), driver_choice(bench, saxpy, {{prime}, {x, y, 1}})},
        batch);
    bench.compare({"saxpy, misaligned views", power}, {from(1, power, "WaveCL"), from(0, power, "aligned")}, batch);
  }
}

}  // namespace

void measure_edges(Bench& bench) { measure_odd_launches(bench, bench.program("samples.cl").kernel("saxpy")); }

void measure_groups(Bench& bench) {
  const Program program = bench.program("samples.cl");
  const std::size_t batch = bench.on_cpu() ? 1 : 10;
  for (const std::string name : {"saxpy", "five_point", "transpose"}) {
    const Sample sample = make_sample(bench, name);
    verify(sample.right(), name);
    const Launch launch = sample.launch({});
    const std::size_t dimensions = launch.range.dimensions();
    const TuneResult sweep = search(bench, sample, true);
    const Plan plan = bench.ctx.plan(program.kernel(name), launch.range);
    bench.compare({.name = name + ", chosen",
                   .size = plan.group_size() * plan.group_count(),
                   .note = fmt::format("{}; the best of {} is {}", tooling::shape_text(plan.group, dimensions),
                                       sweep.space, describe(sweep.best(), dimensions))},
                  {contender_for(bench, sample, {}, "WaveCL"), contender_for(bench, sample, sweep.best(), "best"),
                   driver_choice(bench, program.kernel(name), launch)},
                  batch);
  }
}

void measure_tuner(Bench& bench) {
  double log_gain = 0;
  double compared = 0;
  for (const std::string name : {"saxpy", "transpose", "convolve", "product", "total", "attract"}) {
    const Sample sample = make_sample(bench, name);
    verify(sample.right(), name);
    const TuneResult guided = search(bench, sample, false);
    const TuneResult whole = search(bench, sample, true);
    const Trial start = untuned(sample);
    const Launch launch = sample.launch(start.parameters);
    std::vector contenders{contender_for(bench, sample, guided.best(), "WaveCL"),
                           contender_for(bench, sample, whole.best(), "exhaustive"),
                           contender_for(bench, sample, start, "untuned")};
    if (guided.driver_seconds)
      contenders.push_back(driver_choice(bench, bench.program("samples.cl").kernel(name), launch));
    const std::size_t dimensions = launch.range.dimensions();
    bench.compare({.name = name + ", tuned",
                   .note = fmt::format("{} of {} tried: {}; exhaustive: {}", guided.trials.size(), guided.space,
                                       describe(guided.best(), dimensions), describe(whole.best(), dimensions))},
                  contenders, bench.on_cpu() ? 1 : 10);
    if (!guided.driver_seconds) continue;
    const auto& peers = bench.rows.back().peers;
    log_gain += std::log(peers[2].second / peers[1].second);
    ++compared;
  }
  bench.add(
      {.name = "untuned over driver's", .value = std::exp(log_gain / compared), .unit = "x", .note = "geometric mean"});
}

}  // namespace wavecl::bench
