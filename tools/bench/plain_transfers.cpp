// What a plain OpenCL program pays for transfers and allocation, under `wavecl adapt` and alone.

#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <numeric>

#include "bench/harness.hpp"
#include "command/process.hpp"
#include "tooling/driver.hpp"

namespace wavecl::bench {
namespace {

using tooling::check;

/// Each call waits for its end, and is checked on other data than it was timed on.
class PlainTransfers {
 public:
  PlainTransfers(Bench& bench, std::size_t bytes)
      : bench_(bench), bytes_(bytes), words_(random_words(bytes / 4)), back_(words_.size()) {
    const cl::Program program(context_, "kernel void add(global uint* x) { x[0] += 1; }");
    check(program.build(), "build");
    add_ = cl::Kernel(program, "add");
  }

  void measure() {
    const cl::Buffer buffer(context_, 0, bytes_);
    for (const cl_bool blocks : {CL_TRUE, CL_FALSE}) {
      pair(
          blocks != 0 ? "" : ", not blocking",
          [&] { return queue_.enqueueWriteBuffer(buffer, blocks, 0, bytes_, words_.data()); },
          [&] { return queue_.enqueueReadBuffer(buffer, blocks, 0, bytes_, back_.data()); });
    }
    const cl::Buffer pinned(context_, CL_MEM_ALLOC_HOST_PTR, bytes_);
    void* mapped = queue_.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes_);
    // The speed of the link, which staging cannot pass.
    time("read to pinned memory", [&] { return queue_.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes_, mapped); });
    verify(std::memcmp(mapped, words_.data(), bytes_) == 0, "a pinned read");
    check(queue_.enqueueUnmapMemObject(pinned, mapped), "unmap");
    constexpr std::size_t row = 16384;
    const cl::Buffer padded(context_, 0, bytes_ / row * (row + 512));
    const cl::array<std::size_t, 3> origin{};
    const cl::array<std::size_t, 3> box{row, bytes_ / row, 1};
    pair(
        " of a rectangle",
        [&] {
          return queue_.enqueueWriteBufferRect(padded, CL_TRUE, origin, origin, box, row + 512, 0, 0, 0, words_.data());
        },
        [&] {
          return queue_.enqueueReadBufferRect(padded, CL_TRUE, origin, origin, box, row + 512, 0, 0, 0, back_.data());
        });
    if (bench_.ctx.profile().images && box[1] <= 8192) {
      const cl::array<std::size_t, 3> pixels{row / 4, box[1], 1};
      const cl::Image2D image(context_, 0, {CL_RGBA, CL_UNSIGNED_INT8}, pixels[0], pixels[1]);
      pair(
          " of an image", [&] { return queue_.enqueueWriteImage(image, CL_TRUE, origin, pixels, 0, 0, words_.data()); },
          [&] { return queue_.enqueueReadImage(image, CL_TRUE, origin, pixels, 0, 0, back_.data()); });
    }
    time("create, use, release", [&] { return use(cl::Buffer(context_, 0, bytes_)); });
    const auto copied = [&] { return cl::Buffer(context_, CL_MEM_COPY_HOST_PTR, bytes_, words_.data()); };
    time("the same, COPY_HOST_PTR", [&] { return use(copied()); });
    round_trip([] { return CL_SUCCESS; },
               [&] { return queue_.enqueueReadBuffer(copied(), CL_TRUE, 0, bytes_, back_.data()); });
  }

 private:
  using Call = std::function<cl_int()>;

  cl_int use(const cl::Buffer& buffer) {
    add_.setArg(0, buffer);
    check(queue_.enqueueNDRangeKernel(add_, cl::NullRange, 1, 1), "launch");
    return queue_.finish();
  }

  void time(const std::string& name, const Call& call) {
    Trial trial;
    while (trial.times.size() < 3 ||
           (trial.times.size() < 25 && std::reduce(trial.times.begin(), trial.times.end()) < 0.3e6)) {
      const auto start = std::chrono::steady_clock::now();
      check(call(), name);
      check(queue_.finish(), name);
      trial.times.push_back(
          std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    }
    bench_.add({name, bytes_, trial.seconds(), "us"});
  }

  void round_trip(const Call& write, const Call& read) {
    for (cl_uint& word : words_) word = word * 5 + 1;
    for (const Call& call : {write, read}) check(call(), "transfer data");
    verify(queue_.finish() == CL_SUCCESS && back_ == words_, "a plain transfer");
  }

  void pair(const std::string& kind, const Call& write, const Call& read) {
    time("write" + kind, write);
    time("read" + kind, read);
    round_trip(write, read);
  }

  Bench& bench_;
  std::size_t bytes_;
  Words words_;
  Words back_;
  const cl::Context context_ = bench_.ctx.native();
  const cl::CommandQueue queue_{context_};
  cl::Kernel add_;
};

}  // namespace

void measure_plain_transfers(Bench& bench, std::size_t most_mebibytes) {
  for (const std::size_t mebibytes : {1U, 4U, 16U, 64U, 256U}) {
    if (mebibytes <= most_mebibytes) PlainTransfers(bench, mebibytes << 20).measure();
  }
}

void measure_layer_transfers(Bench& bench) {
  const cli::ScratchFolder caches;
  const auto rows_under = [&](const char* command) {
    const std::size_t most = bench.on_cpu() ? 16 : 256;
    return nlohmann::json::parse(run_apart(bench, "one-plain-transfers", most, caches.path(), {}, command)).at("rows");
  };
  const nlohmann::json alone = rows_under("");
  const nlohmann::json under = rows_under("adapt");
  for (std::size_t i = 0; i < alone.size(); ++i)
    bench.add({under[i]["name"], under[i]["size"], under[i]["value"], "us", {{"alone", alone[i]["value"]}}});
}

}  // namespace wavecl::bench
