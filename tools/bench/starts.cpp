// From a source of 60 kernels to the first result at a prime size. Each start is a process of its own, since a driver
// loads its compiler only once. The time begins when the device is open.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "bench/harness.hpp"
#include "command/process.hpp"
#include "tooling/driver.hpp"

namespace wavecl::bench {
namespace {

std::string sixty_kernels() {
  std::string source =
      "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\ntypedef float real;\n"
      "#define EACH(i) const size_t i = get_global_id(0)\n";
  for (int i = 0; i < 60; ++i) {
    source += fmt::format(
        "kernel void k{0}(global const real* x, global real* y) {{ EACH(i); y[i] = x[i] * {0} + 1; }}\n", i);
  }
  return source;
}

std::vector<float> first_result_plainly(const Context& ctx, std::vector<float> data) {
  const std::size_t bytes = data.size() * sizeof(float);
  const cl::Context context = ctx.native();
  const cl::CommandQueue queue(context, ctx.device().native());
  const cl::Program program(context, sixty_kernels());
  tooling::check(program.build(), "build");
  cl::Kernel kernel(program, "k7");
  const cl::Buffer x(context, CL_MEM_COPY_HOST_PTR, bytes, data.data());
  const cl::Buffer y(context, CL_MEM_READ_WRITE, bytes);
  kernel.setArg(0, x);
  kernel.setArg(1, y);
  tooling::check(queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(data.size())), "launch");
  tooling::check(queue.enqueueReadBuffer(y, CL_TRUE, 0, bytes, data.data()), "read");
  return data;
}

std::vector<float> first_result(const Context& ctx, const std::vector<float>& data) {
  const auto y = ctx.buffer<float>(data.size());
  ctx.launch(ctx.compile(sixty_kernels()).kernel("k7"), {data.size()}, ctx.buffer(data), write(y));
  return y.read();
}

}  // namespace

void measure_one_start(Bench& bench, bool plainly, std::size_t n) {
  const std::vector<float> data(n, 2);
  const auto start = std::chrono::steady_clock::now();
  const std::vector<float> result = plainly ? first_result_plainly(bench.ctx, data) : first_result(bench.ctx, data);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  verify(result == std::vector<float>(n, 15), "the first launch");
  bench.add({.name = "start", .size = n, .value = time.count()});
}

void measure_starts(Bench& bench) {
  for (const std::size_t n : {10'007, 1'000'003}) {
    // By side, then cold and warm.
    std::array<std::array<Trial, 2>, 2> samples;
    for (int round = 0; round < 5; ++round) {
      for (const int side : {0, 1}) {
        const cli::ScratchFolder caches;
        for (Trial& sample : samples.at(side))
          sample.times.push_back(
              nlohmann::json::parse(run_apart(bench, side == 0 ? "one-start" : "one-plain-start", n, caches.path()))
                  .at("rows")
                  .at(0)
                  .at("value"));
      }
    }
    for (const int warm : {0, 1}) {
      bench.add({.name = warm ? "warm start" : "cold start",
                 .size = n,
                 .value = samples[0].at(warm).seconds(),
                 .peers = {{"raw calls", samples[1].at(warm).seconds()}}});
    }
  }
}

}  // namespace wavecl::bench
