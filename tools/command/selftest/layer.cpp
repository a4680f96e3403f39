// The parts that `wavecl adapt` takes over from a program. Each runs itself again under that command, and then makes
// its own OpenCL calls.

#include "command/process.hpp"
#include "command/selftest/part.hpp"
#include "layer/exchange/protocol.hpp"
#include "tooling/driver.hpp"

namespace wavecl::selftest {
namespace {

using tooling::check;
using Words = std::vector<std::uint32_t>;

constexpr std::size_t word_count = 3'000'001;
constexpr std::size_t buffer_bytes = word_count * sizeof(std::uint32_t);

Words read_words(const cl::CommandQueue& queue, const cl::Buffer& buffer) {
  Words words = poison<std::uint32_t>(word_count);
  check(queue.enqueueReadBuffer(buffer, CL_TRUE, 0, buffer_bytes, words.data()), "read");
  return words;
}

/// A buffer is released while one queue is still busy with it, and the next of its size goes to another queue.
void check_reuse(const Context& ctx) {
  const std::array queues{cl::CommandQueue(ctx.native()), cl::CommandQueue(ctx.native())};
  const cl::Buffer kept(ctx.native(), 0, buffer_bytes);
  for (std::uint32_t round = 1; round <= 8; ++round) {
    const cl::CommandQueue& first = queues.at(round % 2);
    const cl::CommandQueue& second = queues.at(round / 2 % 2);
    cl::Buffer buffer(ctx.native(), 0, buffer_bytes);
    for (int i = 0; i < 8; ++i) check(first.enqueueFillBuffer(buffer, round, 0, buffer_bytes), "fill");
    check(first.enqueueCopyBuffer(buffer, kept, 0, 0, buffer_bytes), "copy");
    buffer = cl::Buffer();
    buffer = cl::Buffer(ctx.native(), 0, buffer_bytes);
    check(second.enqueueFillBuffer(buffer, ~round, 0, buffer_bytes - 4096), "fill");
    const Words words = read_words(second, buffer);
    expect({words.begin(), words.end() - 1024}, Words(word_count - 1024, ~round), "The fill of a reused buffer");
    if (ctx.profile().kind != DeviceKind::cpu && ctx.profile().vendor == "nvidia" &&
        !tooling::is_avoided("reuse", tooling::avoid_setting.get()))
      expect({words.end() - 1024, words.end()}, Words(1024), "The unwritten end of a reused buffer");
    expect(read_words(first, kept), Words(word_count, round), "A copy from a buffer that was released meanwhile");
  }
}

/// Data goes round through the host, with no wait between a read and the write that takes its result.
void check_staging(const Context& ctx) {
  const cl::CommandQueue queue(ctx.native());
  for (std::uint64_t round = 0; round < 3; ++round) {
    Words values = random_numbers<std::uint32_t>(word_count, 0, round);
    Words between = poison<std::uint32_t>(word_count);
    const cl::Buffer source(ctx.native(), CL_MEM_COPY_HOST_PTR, buffer_bytes, values.data());
    const cl::Buffer target(ctx.native(), 0, buffer_bytes);
    check(queue.enqueueReadBuffer(source, CL_FALSE, 0, buffer_bytes, between.data()), "read");
    check(queue.enqueueWriteBuffer(target, CL_FALSE, 0, buffer_bytes, between.data()), "write");
    expect(read_words(queue, target), values, "A write of what an unfinished read gives");

    constexpr std::size_t rows = 2000;
    const Words patch = random_numbers<std::uint32_t>(rows * 1001, 0, round);
    check(queue.enqueueWriteBufferRect(target, CL_TRUE, {8, 0, 0}, {4, 0, 0}, {4000, rows, 1}, 6000, 0, 4004, 0,
                                       patch.data()),
          "write");
    for (std::size_t y = 0; y < rows; ++y) std::copy_n(&patch[y * 1001 + 1], 1000, &values[y * 1500 + 2]);
    expect(read_words(queue, target), values, "A write of a rectangle");
  }
}

Part under_adapt(const std::string& name, void (*check_calls)(const Context&), const std::string& remedy) {
  const auto run = [=](const Context& ctx) {
    if (!layer::mode_setting.get().empty()) return check_calls(ctx);
    const cli::ScratchFolder folder;
    const std::string self = std::filesystem::read_symlink("/proc/self/exe");
    cli::Spawn spawn{{self, "adapt", "--report", folder.path() / "report", "--", self, "selftest", "--in-process",
                      "--device", ctx.device().index, name},
                     {{tooling::cache_dir_setting.name, folder.path()}}};
    if (name == "connection" && !tooling::is_avoided(remedy, tooling::avoid_setting.get()))
      spawn.environment["CUDA_DEVICE_MAX_CONNECTIONS"] = "1";
    spawn.errors = folder.path() / "errors";
    if (const int status = cli::run_process(spawn); status != 0) {
      throw Error(fmt::format("Under `wavecl adapt` it ended with status {}. {}", status,
                              tooling::read_file(spawn.errors, tooling::max_source_bytes)));
    }
  };
  return {name, run, {"WAVECL_AVOID=" + remedy}};
}

}  // namespace

std::vector<Part> layer_parts() {
  return {under_adapt("reuse", check_reuse, "reuse"), under_adapt("staging", check_staging, "pinned"),
          under_adapt("connection", check_staging, "quick-start")};
}

}  // namespace wavecl::selftest
