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
constexpr std::array process_kernels{"matrix_product", "wide_triad"};

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

Workload workload_named(const Bench& bench, std::string_view name) {
  const std::vector<Workload> all = workloads(bench.on_cpu());
  return *std::ranges::find(all, name, &Workload::name);
}

struct Gains {
  double first = 1;  ///< Of the first variant that is built, or 1 if that is no faster.
  double last = 1;
  double over_intel = 0;  ///< Zero if that runtime is not there.
};

std::vector<Contender> contenders(const Context& ctx, const OurLaunch& ours, const PlainLaunch& plain) {
  return {{"WaveCL", [&] { ours.run(); }, [&] { ctx.finish(); }},
          {"plain OpenCL", [&] { plain.run(); }, [&] { plain.finish(); }}};
}

cl::Program program_for(const Context& ctx, const Workload& workload) {
  cl::Program program(ctx.native(), std::string(*kernel_file(workload.file)));
  tooling::check(program.build(), "build");
  return program;
}

/// Intel's runtime, if it is a second driver of the same processor.
std::optional<Context> intel_beside(const Bench& bench) {
  for (const Device& device : devices()) {
    if (bench.on_cpu() && device.profile.vendor == "intel" && device.profile.kind == DeviceKind::cpu &&
        device.id != bench.ctx.device().id)
      return Context({.device = device.index, .adapt = "off"});
  }
  return std::nullopt;
}

/// Over plain OpenCL. `eager` is a context that may spend nothing, and so stays with its first variant.
Gains measure_kernel(Bench& bench, const Context& ctx, const Context& eager, const Workload& workload,
                     const std::string& name) {
  const std::vector<Workload::Value> values = workload.arguments();
  const PlainLaunch plain(ctx, program_for(ctx, workload), workload, values);
  const std::vector<Workload::Bytes> expected = plain.results(values);
  const std::size_t launches = bench.on_cpu() ? 4 : 20;

  const OurLaunch first(eager, workload, values);
  verify(first.results(values) == expected, name);
  const std::vector<double> seconds = Bench::race(contenders(eager, first, plain), launches, 9);

  const OurLaunch ours(ctx, workload, values);
  const Clock::time_point start = Clock::now();
  do {
    for (int i = 0; i < 32; ++i) ours.run();
    ctx.finish();
  } while (tooling::is_adapting(ctx, ours.kernel) && Clock::now() - start < 60s);
  const double warming = seconds_since(start);
  verify(ours.results(values) == expected, name);
  bench.compare({.name = name,
                 .note = fmt::format("{:.2f} at first; after {:.1f} s, {}", seconds[1] / seconds[0], warming,
                                     ctx.plan(ours.kernel, ours.range).adaptation)},
                contenders(ctx, ours, plain), launches);
  Gains gains{std::max(seconds[1] / seconds[0], 1.0), bench.rows.back().peers[0].second / bench.rows.back().value};
  if (const std::optional<Context> intel = intel_beside(bench)) {
    const PlainLaunch other(*intel, program_for(*intel, workload), workload, values);
    // Its functions round otherwise, so its outputs are not compared. Its threads spin, so it has a race of its own.
    other.results(values);
    gains.over_intel = Bench::race({contenders(ctx, ours, other)[1]}, launches, 9)[0] / (bench.rows.back().value / 1e3);
  }
  return gains;
}

void measure_adapting(Bench& bench, Sizes sizes) {
  const cli::ScratchFolder folder;
  const Context ctx(bench.ctx.native(), {.cache_dir = folder.path(), .adapt = "auto"});
  // As in a program that has been running for a long time. Each kernel still has to pay for its own builds.
  tooling::credit_adapting(ctx, 1e6);
  const Context eager(bench.ctx.native(), {.cache_dir = "", .adapt = "eager"});
  tooling::credit_adapting(eager, -1e6);
  std::vector<Workload> all = workloads(bench.on_cpu(), sizes);
  std::ranges::copy(varied_workloads(bench.on_cpu(), sizes, ctx.profile().doubles), std::back_inserter(all));
  const std::string_view suffix = sizes == Sizes::odd ? ", odd sizes" : "";
  std::map<std::string, std::vector<double>> gains;
  for (const Workload& workload : all) {
    const Gains gain = measure_kernel(bench, ctx, eager, workload, fmt::format("{}{}", workload.name, suffix));
    for (const std::string& set : {std::string("all"), workload.file}) gains[set].push_back(gain.last);
    if (workload.file == all[0].file)
      gains[workload.accumulates ? "sums in memory" : "the others"].push_back(gain.last);
    gains["first variants"].push_back(gain.first);
    if (gain.over_intel != 0) gains["beside Intel's runtime"].push_back(gain.over_intel);
  }
  for (const auto& [name, list] : gains) {
    double logarithms = 0;
    for (const double gain : list) logarithms += std::log(gain);
    bench.add({fmt::format("mean, {}{}", name, suffix), list.size(),
               std::exp(logarithms / static_cast<double>(list.size())), "x"});
  }
  bench.add({fmt::format("worst{}", suffix), 0, std::ranges::min(gains["all"]), "x"});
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

void measure_adapting(Bench& bench) { measure_adapting(bench, Sizes::round); }
void measure_adapting_at_odd_sizes(Bench& bench) { measure_adapting(bench, Sizes::odd); }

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
