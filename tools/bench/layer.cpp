// A plain OpenCL program under `wavecl adapt` and `wavecl profile`, beside the same program alone.

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "bench/workloads.hpp"
#include "command/process.hpp"
#include "tooling/driver.hpp"
#include "tooling/text.hpp"

namespace wavecl::bench {
namespace {

double resident_mebibytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(getpagesize()) / (1 << 20);
}

nlohmann::json rows_under(const Bench& bench, const std::string& command, const std::string& name, std::size_t size,
                          const cli::ScratchFolder& caches) {
  return nlohmann::json::parse(run_apart(bench, name, size, caches.path(), {}, command)).at("rows");
}

void finish_builds(const std::filesystem::path& caches) {
  cli::run_process({{cli::sibling_program("wavecl"), "cache", "finish"},
                    {{"WAVECL_CACHE_DIR", caches / "wavecl"}},
                    "/dev/null",
                    "/dev/null"});
}

}  // namespace

void measure_under_adapt(Bench& bench) {
  constexpr std::size_t learning_ms = 1000;
  constexpr std::size_t warming_ms = 100;
  const cli::ScratchFolder caches;
  const nlohmann::json learning = rows_under(bench, "adapt", "one-plain-workloads", learning_ms, caches);
  // Builds come between the runs, and each run takes the search a few steps further.
  for (int round = 0; round < 2; ++round) {
    finish_builds(caches.path());
    rows_under(bench, "adapt", "one-plain-workloads", learning_ms, caches);
  }
  finish_builds(caches.path());
  std::map<std::string, std::map<std::string, Trial>> times;
  // On a CPU, processes differ by more than adapting gains, so several of each take turns.
  for (int round = 0; round < (bench.on_cpu() ? 5 : 1); ++round) {
    for (const char* command : {"", "adapt"}) {
      const nlohmann::json rows = rows_under(bench, command, "one-plain-workloads", warming_ms, caches);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::string name = rows[i]["name"];
        verify(rows[i]["note"] == learning[i]["note"], name);
        times[name][command].times.push_back(rows[i]["value"]);
      }
    }
  }
  double logarithms = 0;
  for (auto& [name, of] : times) {
    bench.add({.name = name, .value = of["adapt"].seconds(), .peers = {{"alone", of[""].seconds()}}});
    logarithms += std::log(of[""].seconds() / of["adapt"].seconds());
  }
  bench.add({"mean under adapt", times.size(), std::exp(logarithms / static_cast<double>(times.size())), "x"});
}

void measure_layer_cost(Bench& bench) {
  constexpr std::size_t launches = 50'000;
  const cli::ScratchFolder caches;
  std::map<std::string, Trial> times;
  // Processes differ by more than the layer costs, so several of each take turns.
  for (int round = 0; round < (bench.on_cpu() ? 15 : 5); ++round) {
    for (const char* command : {"", "profile", "adapt"})
      times[command].times.push_back(rows_under(bench, command, "one-plain-launches", launches, caches)[0]["value"]);
  }
  for (const std::string command : {"profile", "adapt"})
    bench.add({"launch under " + command, 0, times[command].seconds(), "us", {{"alone", times[""].seconds()}}});
}

void measure_layer_memory(Bench& bench) {
  const cli::ScratchFolder caches;
  for (const auto& [what, count] :
       {std::pair<std::string, std::size_t>{"launches", 1'000'000}, {"programs", bench.on_cpu() ? 5000 : 100'000}}) {
    for (const std::string command : {"", "adapt"}) {
      bench.add({fmt::format("growth by {}, {}", what, command.empty() ? "alone" : "under adapt"), count,
                 rows_under(bench, command, "one-plain-" + what, count, caches).back()["value"], "MiB"});
    }
  }
}

void measure_plain_workloads(Bench& bench, std::size_t milliseconds) {
  const cl::Program program(bench.ctx.native(), std::string(*kernel_file("ordinary.cl")));
  tooling::check(program.build(), "build");
  for (const Workload& workload : workloads(bench.on_cpu())) {
    const std::vector<Workload::Value> values = workload.arguments();
    const PlainLaunch plain(bench.ctx, program, workload, values);
    plain.results(values);
    for (const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
         std::chrono::steady_clock::now() < end;) {
      for (int i = 0; i < 32; ++i) plain.run();
      plain.finish();
    }
    const double seconds =
        Bench::race({{"", [&] { plain.run(); }, [&] { plain.finish(); }}}, bench.on_cpu() ? 4 : 20, 15, 0.5)[0];
    std::string digests;
    for (const Workload::Bytes& bytes : plain.results(values))
      digests += tooling::digest({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    bench.add({.name = workload.name, .value = seconds * 1e3, .note = digests});
  }
}

void measure_plain_programs(Bench& bench, std::size_t programs) {
  const cl::Context context = bench.ctx.native();
  const cl::Device device = bench.ctx.device().native();
  const cl::CommandQueue queue(context, device);
  const cl::Program first(context, "kernel void add(global uint* x) { x[get_global_id(0)] += 1; }");
  tooling::check(first.build(), "build");
  // From a binary, since that many builds of a source would take hours.
  const cl::Program::Binaries binaries = first.getInfo<CL_PROGRAM_BINARIES>();
  Words sums(64);
  const cl::Buffer x(context, CL_MEM_COPY_HOST_PTR, sums.size() * sizeof(cl_uint), sums.data());
  double resident = 0;
  for (std::size_t done = 0; done < programs; ++done) {
    if (done == programs / 5) resident = resident_mebibytes();
    const cl::Program program(context, {device}, binaries);
    tooling::check(program.build(), "build");
    cl::Kernel kernel(program, "add");
    kernel.setArg(0, x);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, sums.size(), sums.size());
    tooling::check(queue.enqueueReadBuffer(x, CL_TRUE, 0, sums.size() * sizeof(cl_uint), sums.data()), "read");
  }
  verify(sums == Words(sums.size(), static_cast<cl_uint>(programs)), "the launches of many programs");
  bench.add({"growth", programs, resident_mebibytes() - resident, "MiB"});
}

void measure_plain_launches(Bench& bench, std::size_t launches) {
  constexpr std::size_t batch = 1000;
  constexpr std::size_t items = 256;
  const cl::Context context = bench.ctx.native();
  const cl::CommandQueue queue(context, bench.ctx.device().native());
  const cl::Program program(context, "kernel void add(global uint* x, uint a) { x[get_global_id(0)] += a; }");
  tooling::check(program.build(), "build");
  cl::Kernel kernel(program, "add");
  Words sums(items);
  const cl::Buffer x(context, CL_MEM_COPY_HOST_PTR, items * sizeof(cl_uint), sums.data());
  Trial batches;
  double resident = 0;
  cl_uint total = 0;
  for (std::size_t done = 0; done < launches; done += batch) {
    if (done <= launches / 5) resident = resident_mebibytes();
    const auto start = std::chrono::steady_clock::now();
    for (cl_uint i = 0; i < batch; total += i++) {
      kernel.setArg(0, x);
      kernel.setArg(1, i);
      clEnqueueNDRangeKernel(queue(), kernel(), 1, nullptr, &items, &items, 0, nullptr, nullptr);
    }
    queue.finish();
    batches.times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / batch);
  }
  tooling::check(queue.enqueueReadBuffer(x, CL_TRUE, 0, items * sizeof(cl_uint), sums.data()), "read");
  verify(sums == Words(items, total), "the tiny launches");
  bench.add({"launch", launches, batches.seconds(), "us"});
  bench.add({"growth", launches, resident_mebibytes() - resident, "MiB"});
}

}  // namespace wavecl::bench
