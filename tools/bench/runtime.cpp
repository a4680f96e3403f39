// The runtime's own costs and gains, beside plain OpenCL calls that do the same work.

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <ctime>
#include <thread>

#include "bench/harness.hpp"
#include "command/process.hpp"
#include "tooling/driver.hpp"

namespace wavecl::bench {
namespace {

using tooling::check;

/// An in-order queue of its own on the device.
struct Raw {
  cl::Context context;
  cl::CommandQueue queue;

  explicit Raw(const Context& ctx) : context(ctx.native()), queue(context, ctx.device().native()) {}

  cl::Buffer buffer(std::size_t bytes) const {
    cl::Buffer made(context, CL_MEM_READ_WRITE, bytes);
    check(queue.enqueueWriteBuffer(made, CL_TRUE, 0, bytes, std::vector<char>(bytes).data()), "fill a buffer");
    return made;
  }
  template <class... Args>
  void launch(const cl::Kernel& kernel, std::size_t global, std::size_t group, const Args&... args) const {
    cl_uint index = 0;
    (check(clSetKernelArg(kernel(), index++, sizeof args, &args), "set an argument"), ...);
    check(clEnqueueNDRangeKernel(queue(), kernel(), 1, nullptr, &global, &group, 0, nullptr, nullptr), "launch");
  }
  Contender contender(std::string name, std::function<void()> run) const {
    return {std::move(name), std::move(run), [this] { queue.finish(); }};
  }
};

std::uint32_t churned(std::uint32_t value, std::size_t rounds) {
  while (rounds-- > 0) value = value * 1664525 + 1013904223;
  return value;
}

void measure_launches(Bench& bench, const Raw& raw) {
  constexpr std::size_t n = 256;
  for (const std::string name : {"checked launch", "dependent chain", "tuned launch", "adapted launch"}) {
    const bool adapted = name == "adapted launch";
    // In the user's cache, an earlier run may have stored that this kernel is best as written.
    const cli::ScratchFolder folder;
    const Context ctx = name == "tuned launch" ? Context(raw.context, {.cache_dir = folder.path()})
                        : adapted              ? Context(raw.context, {.cache_dir = folder.path(), .adapt = "eager"})
                                               : bench.ctx;
    const Kernel kernel = ctx.compile(*kernel_file("samples.cl")).kernel("axpby");
    const std::array ours{ctx.buffer(std::vector<float>(n, 0)), ctx.buffer(std::vector<float>(n, 0))};
    if (name == "tuned launch") tune(ctx, kernel, {{n}, {ours[0], ours[1], 1, 1}});
    const Plan plan = ctx.plan(kernel, {n});
    verify(plan.tuned == (name == "tuned launch"), name);
    const std::array theirs{raw.buffer(4 * n), raw.buffer(4 * n)};
    const cl::Kernel native = kernel.native();
    // In the chain, each launch reads what the last one wrote, and every argument changes.
    const std::size_t swap = name == "dependent chain" ? 1 : 0;
    const std::size_t count = swap ? 10'000 : 2'000;
    ctx.fill(ours[0], 1);
    const Contender tracked{"WaveCL",
                            [&] {
                              for (std::size_t i = 0; i < count; ++i)
                                ctx.launch(kernel, {n}, ours[i & swap], ours[1 - (i & swap)], 1 + (i & swap),
                                           -static_cast<float>(i & swap));
                            },
                            [&] { ctx.finish(); }};
    const Contender plain = raw.contender("raw calls", [&] {
      for (std::size_t i = 0; i < count; ++i) {
        raw.launch(native, n, plan.group[0], theirs[i & swap](), theirs[1 - (i & swap)](),
                   static_cast<float>(1 + (i & swap)), -static_cast<float>(i & swap));
      }
    });
    tracked.run();
    verify(ours[1].read() == std::vector<float>(n, 1), name);
    if (const Plan last = ctx.plan(kernel, {n}); adapted && !last.adapted)
      throw Error(fmt::format("The {} is not timed, since it ran {}.", name, last.adaptation));
    bench.compare({.name = name, .size = count, .unit = "us"}, {tracked, plain}, 1, count);
  }
}

void measure_threads(Bench& bench, const Kernel& churn) {
  constexpr std::size_t threads = 4;
  constexpr std::size_t count = 5000;
  const Context& ctx = bench.ctx;
  std::vector<Buffer<std::uint32_t>> ours;
  std::vector<Raw> raws;
  std::vector<std::pair<cl::Kernel, cl::Buffer>> theirs;
  for (std::size_t t = 0; t < threads; ++t) {
    ours.push_back(ctx.buffer(Words(64, 1)));
    theirs.emplace_back(churn.native(), raws.emplace_back(ctx).buffer(256));
  }
  const auto on_each_thread = [](const std::function<void(std::size_t)>& launch) {
    std::array<std::jthread, threads> running;
    for (std::size_t t = 0; t < threads; ++t) {
      running[t] = std::jthread([&, t] {
        for (std::size_t i = 0; i < count; ++i) launch(t);
      });
    }
  };
  const Contender tracked =
      bench.ours([&] { on_each_thread([&](std::size_t t) { ctx.launch(churn, Range{64}.local(64), ours[t], 1); }); });
  const Contender plain{
      "four raw queues",
      [&] {
        on_each_thread([&](std::size_t t) { raws[t].launch(theirs[t].first, 64, 64, theirs[t].second(), cl_uint{1}); });
      },
      [&] {
        for (const Raw& raw : raws) raw.queue.finish();
      }};
  tracked.run();
  for (const auto& buffer : ours) verify(buffer.read() == Words(64, churned(1, count)), "the threads' launches");
  bench.compare({.name = "four threads", .size = threads * count, .unit = "us"}, {tracked, plain}, 1, threads * count);
}

void measure_loading(Bench& bench, const Raw& raw) {
  const cli::ScratchFolder folder;
  const std::string source(*kernel_file("samples.cl"));
  std::optional<Context> fresh;
  bool cached = false;
  Contender ours{"WaveCL", [&] { cached = fresh->compile(source).kernel("saxpy").program().from_cache(); }};
  ours.reset = [&] { fresh.emplace(raw.context, ContextOptions{.cache_dir = folder.path()}); };
  const Contender plain = raw.contender("raw calls", [&] {
    const cl::Program program(raw.context, source);
    check(program.build(), "build");
    verify(cl::Kernel(program, "saxpy")() != nullptr, "the raw build");
  });
  bench.compare({"load from a warm cache"}, {ours, plain});
  verify(cached, "the cache");
}

void measure_overlap(Bench& bench, const Raw& raw, const Kernel& churn) {
  const Context& ctx = bench.ctx;
  const std::size_t rounds = bench.on_cpu() ? 20'000 : 2'000'000;
  const cl::Kernel native = churn.native();
  std::vector<Buffer<std::uint32_t>> ours;
  std::vector<cl::Buffer> theirs;
  for (int i = 0; i < 4; ++i) {
    ours.push_back(ctx.buffer(Words(64, 1)));
    theirs.push_back(raw.buffer(256));
  }
  const Contender tracked = bench.ours([&] {
    for (const auto& buffer : ours) ctx.launch(churn, Range{64}.local(64), buffer, rounds);
  });
  tracked.run();
  verify(ours[3].read() == Words(64, churned(1, rounds)), "the independent kernels");
  bench.compare({"four independent kernels"}, {tracked, raw.contender("one queue", [&] {
                                                 for (const auto& buffer : theirs)
                                                   raw.launch(native, 64, 64, buffer(), static_cast<cl_uint>(rounds));
                                               })});

  const auto thread_seconds = [] {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
  };
  const double busy = thread_seconds();
  const auto start = std::chrono::steady_clock::now();
  ctx.launch(churn, Range{64}.local(64), ours[0], 50 * rounds).wait();
  const double waited = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  bench.add({.name = "core held by a long wait",
             .value = 100 * (thread_seconds() - busy) / waited,
             .unit = "%",
             .note = fmt::format("over {:.0f} ms", waited * 1e3)});
}

/// `rounds` is the kernel's work on each element.
void measure_pipeline(Bench& bench, const Raw& raw, const Kernel& churn, const std::string& name, cl_uint rounds) {
  constexpr std::size_t chunks = 16;
  const Context& ctx = bench.ctx;
  const std::size_t chunk = bench.on_cpu() ? 1 << 18 : 1 << 22;
  const auto in = ctx.pinned<std::uint32_t>(chunks * chunk);
  const auto out = ctx.pinned<std::uint32_t>(chunks * chunk);
  std::ranges::copy(random_words(in.size()), in.begin());
  const auto data = ctx.buffer<std::uint32_t>(in.size());
  const Contender tracked = bench.ours([&] {
    for (std::size_t first = 0; first < in.size(); first += chunk) {
      const auto part = data.view(first, chunk);
      part.write_async(std::span(in).subspan(first, chunk));
      ctx.launch(churn, {chunk}, part, rounds);
      part.read_async(std::span(out).subspan(first, chunk));
    }
  });
  tracked.run();
  ctx.finish();
  for (std::size_t i = 0; i < in.size(); i += 4099) verify(out[i] == churned(in[i], rounds), "the pipeline");

  const std::array theirs{raw.buffer(4 * chunk), raw.buffer(4 * chunk)};
  const cl::Kernel native = churn.native();
  const Contender series = raw.contender("in series", [&] {
    for (std::size_t first = 0; first < in.size(); first += chunk) {
      raw.queue.enqueueWriteBuffer(theirs[0], CL_FALSE, 0, 4 * chunk, &in[first]);
      raw.launch(native, chunk, 256, theirs[0](), rounds);
      raw.queue.enqueueReadBuffer(theirs[0], CL_FALSE, 0, 4 * chunk, &out[first]);
    }
  });
  // No pipeline can beat this: the same bytes both ways at once, with no kernel and no order.
  const Raw back(ctx);
  const Contender link = raw.contender("the link alone", [&] {
    for (std::size_t first = 0; first < in.size(); first += chunk) {
      raw.queue.enqueueWriteBuffer(theirs[0], CL_FALSE, 0, 4 * chunk, &in[first]);
      back.queue.enqueueReadBuffer(theirs[1], CL_FALSE, 0, 4 * chunk, &out[first]);
      raw.queue.flush();
      back.queue.flush();
    }
    back.queue.finish();
  });
  bench.compare({name, in.size()}, {tracked, series, link});
}

void measure_upload(Bench& bench, const Raw& raw, const Kernel& churn) {
  const Context& ctx = bench.ctx;
  const Words source = random_words(bench.on_cpu() ? 1 << 26 : 1 << 28);
  auto buffer = ctx.buffer<std::uint32_t>(source.size());
  const cl::Buffer theirs = raw.buffer(buffer.size_bytes());
  const Contender plain = raw.contender("clEnqueueWriteBuffer", [&] {
    raw.queue.enqueueWriteBuffer(theirs, CL_TRUE, 0, 4 * source.size(), source.data());
  });
  bench.compare({"upload by write()", source.size()}, {bench.ours([&] { buffer.write(source); }), plain});
  verify(buffer.read() == source, "the upload");
  Contender made = bench.ours([&] { ctx.launch(churn, {1}, buffer = ctx.buffer(source), 0); });
  bench.compare({"upload by ctx.buffer()", source.size()}, {made, plain});
  verify(buffer.read() == source, "the upload");
  made.reset = [&] { ctx.release_pool(); };
  bench.compare({"the same, pool empty", source.size()}, {made, plain});
  verify(buffer.read() == source, "the upload");
}

double heap_mib() { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd) / (1 << 20); }

void measure_views(Bench& bench) {
  const Words words = random_words(1'000'000);
  const auto data = bench.ctx.buffer(words);
  const double before = heap_mib();
  for (std::size_t i = 0; i < words.size(); ++i) verify(data.view(i, 1).read()[0] == words[i], "a view");
  bench.add({.name = "heap after 10^6 views", .value = heap_mib() - before, .unit = "MiB"});
}

void measure_scaling(Bench& bench, const Kernel& churn) {
  const Context& ctx = bench.ctx;
  // Launches on each of `live` buffers in turn, with the most that they have added to the heap.
  struct Load {
    std::size_t launches;
    std::vector<Buffer<std::uint32_t>> buffers;
    std::size_t rounds = 0;
    double heap_mib = 0;
  };
  const auto contender = [&](Load& load) {
    for (auto& buffer : load.buffers) buffer = ctx.buffer(Words{1});
    return bench.ours([&] {
      const double before = heap_mib();
      for (std::size_t i = 0; i < load.launches; ++i) {
        ctx.launch(churn, {1}, load.buffers[i % load.buffers.size()], 1);
        if (i % 20'000 == 19'999) load.heap_mib = std::max(load.heap_mib, heap_mib() - before);
      }
      load.rounds += load.launches / load.buffers.size();
    });
  };
  const auto compare = [&](const std::string& name, Load large, const std::string& peer, Load small) {
    const std::vector<double> seconds = Bench::race({contender(large), contender(small)}, 1, 7);
    for (const Load* load : {&large, &small})
      verify(load->buffers.back().read()[0] == churned(1, load->rounds), "the launches");
    bench.add({.name = name,
               .value = seconds[0] * 1e6 / static_cast<double>(large.launches),
               .unit = "us",
               .peers = {{peer, seconds[1] * 1e6 / static_cast<double>(small.launches)}},
               .note = fmt::format("the heap grew by {:.1f} MiB, beside {:.1f}", large.heap_mib, small.heap_mib)});
  };
  const auto load = [](std::size_t launches, std::size_t live) {
    return Load{launches, std::vector<Buffer<std::uint32_t>>(live)};
  };
  compare("10^6 launches", load(1'000'000, 1), "10^5", load(100'000, 1));
  compare("10^4 live buffers", load(100'000, 10'000), "10^3", load(100'000, 1000));
}

}  // namespace

void measure_launching(Bench& bench) {
  const Kernel churn = bench.program("samples.cl").kernel("churn");
  measure_launches(bench, Raw(bench.ctx));
  measure_threads(bench, churn);
}

void measure_runtime(Bench& bench) {
  const Raw raw(bench.ctx);
  const Kernel churn = bench.program("samples.cl").kernel("churn");
  measure_launching(bench);
  measure_loading(bench, raw);
  measure_overlap(bench, raw, churn);
  measure_pipeline(bench, raw, churn, "pipeline, short kernel", bench.on_cpu() ? 4 : 500);
  // On an H100 this kernel takes about as long as a chunk's upload.
  measure_pipeline(bench, raw, churn, "pipeline, even stages", bench.on_cpu() ? 16 : 4000);
  measure_upload(bench, raw, churn);
  measure_scaling(bench, churn);
  measure_views(bench);
}

}  // namespace wavecl::bench
