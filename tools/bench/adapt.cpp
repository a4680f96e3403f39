// Unmodified kernels through WaveCL beside plain OpenCL, and what adapting does to a whole process.

#include <fmt/core.h>

#include <cmath>

#include "bench/workloads.hpp"
#include "command/process.hpp"
#include "tooling/driver.hpp"
#include "tooling/measuring.hpp"

namespace wavecl::bench {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// One gains much, and the other nothing.
constexpr std::array process_kernels{"matrix_product", "tiled_product"};

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

Workload workload_named(const Bench& bench, std::string_view name) {
  const std::vector<Workload> all = workloads(bench.on_cpu());
  return *std::ranges::find(all, name, &Workload::name);
}

/// Returns the speed over plain OpenCL's.
double measure_kernel(Bench& bench, const Context& ctx, const cl::Program& program, const Workload& workload) {
  const std::vector<Workload::Value> values = workload.arguments();
  const OurLaunch ours(ctx, workload, values);
  const PlainLaunch plain(ctx, program, workload, values);
  const Clock::time_point start = Clock::now();
  do {
    for (int i = 0; i < 32; ++i) ours.run();
    ctx.finish();
  } while (tooling::is_adapting(ctx, ours.kernel) && Clock::now() - start < 60s);
  const double warming = seconds_since(start);
  verify(ours.results(values) == plain.results(values), workload.name);
  bench.compare({.name = workload.name,
                 .note = fmt::format("after {:.1f} s, {}", warming, ctx.plan(ours.kernel, ours.range).adaptation)},
                {{"WaveCL", [&] { ours.run(); }, [&] { ctx.finish(); }},
                 {"plain OpenCL", [&] { plain.run(); }, [&] { plain.finish(); }}},
                bench.on_cpu() ? 4 : 20);
  return bench.rows.back().peers[0].second / bench.rows.back().value;
}

/// The share of a long run that goes on comparisons, those of the search included.
void measure_comparing(Bench& bench, const Workload& workload) {
  const cli::ScratchFolder folder;
  const Context ctx(bench.ctx.native(), {.cache_dir = folder.path(), .adapt = "auto"});
  const OurLaunch ours(ctx, workload, workload.arguments());
  const Clock::time_point start = Clock::now();
  while (Clock::now() - start < (bench.on_cpu() ? 30s : 12s)) {
    for (int i = 0; i < 32; ++i) ours.run();
    ctx.finish();
  }
  const double seconds = seconds_since(start);
  bench.add({.name = fmt::format("comparing, {}", workload.name),
             .value = 100 * tooling::seconds_compared(ctx) / seconds,
             .unit = "%",
             .note = fmt::format("of {:.0f} s, {}", seconds, ctx.plan(ours.kernel, ours.range).adaptation)});
}

double time_process(const Bench& bench, std::string_view kernel, std::size_t launches, const std::string& mode) {
  const cli::ScratchFolder caches;
  const Clock::time_point start = Clock::now();
  run_apart(bench, fmt::format("one-run-of-{}", kernel), launches, caches.path(), {{"WAVECL_ADAPT", mode}});
  return seconds_since(start);
}

}  // namespace

void measure_adapting(Bench& bench) {
  const cli::ScratchFolder folder;
  const Context ctx(bench.ctx.native(), {.cache_dir = folder.path(), .adapt = "auto"});
  // As in a program that has been running for a long time. Each kernel still has to pay for its own builds.
  tooling::credit_adapting(ctx, 1e6);
  const cl::Program program(ctx.native(), std::string(*kernel_file("ordinary.cl")));
  tooling::check(program.build(), "build");
  std::map<std::string, std::vector<double>> gains;
  for (const Workload& workload : workloads(bench.on_cpu())) {
    const double gain = measure_kernel(bench, ctx, program, workload);
    gains["all"].push_back(gain);
    gains[workload.accumulates ? "sums in memory" : "the others"].push_back(gain);
  }
  for (const auto& [name, list] : gains) {
    double logarithms = 0;
    for (const double gain : list) logarithms += std::log(gain);
    bench.add({"mean, " + name, list.size(), std::exp(logarithms / static_cast<double>(list.size())), "x"});
  }
  bench.add({"worst", 0, std::ranges::min(gains["all"]), "x"});
}

void measure_comparisons(Bench& bench) {
  for (const char* kernel : {"matrix_product", "tiled_product", "wide_triad"})
    measure_comparing(bench, workload_named(bench, kernel));
}

void measure_one_run(Bench& bench, std::string_view kernel, std::size_t launches) {
  const Workload workload = workload_named(bench, kernel);
  const OurLaunch ours(bench.ctx, workload, workload.arguments());
  // All at once, which leaves the least chance to learn from the first.
  for (std::size_t i = 0; i < launches; ++i) ours.run();
  bench.ctx.finish();
}

void measure_processes(Bench& bench) {
  for (const char* kernel : process_kernels) {
    const Context ctx(bench.ctx.native(), {.adapt = "off"});
    const Workload workload = workload_named(bench, kernel);
    const OurLaunch ours(ctx, workload, workload.arguments());
    const double each = Bench::race({{"", [&] { ours.run(); }, [&] { ctx.finish(); }}}, 20, 5)[0];
    for (const auto& [length, rounds] : {std::pair{0.1, 3}, {1.0, 3}, {10.0, 1}}) {
      const auto launches = static_cast<std::size_t>(std::ceil(length / each));
      Trial adapted;
      Trial off;
      for (int round = 0; round < rounds; ++round) {
        adapted.times.push_back(time_process(bench, kernel, launches, "auto"));
        off.times.push_back(time_process(bench, kernel, launches, "off"));
      }
      bench.add(
          {fmt::format("{} s of {}", length, kernel), launches, adapted.seconds(), "s", {{"off", off.seconds()}}});
    }
  }
}

}  // namespace wavecl::bench
