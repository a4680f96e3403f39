// The scenes of a plain program that concern its memory.

#include <fstream>

#include "layer/plain.hpp"

namespace plain {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

/// On a CPU, the device's memory is the process's.
std::size_t mapped_mebibytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * static_cast<std::size_t>(getpagesize()) / mebibyte;
}

void use_once(const Stage& stage, std::size_t bytes) {
  stage.queue.enqueueFillBuffer(cl::Buffer(stage.context, 0, bytes), 7, 0, bytes);
  stage.queue.finish();
}

/// No size comes twice. Prints the MiB that it has grown by at most, at the end, and after a rest.
void growing() {
  const Stage stage;
  for (int i = 0; i < 20; ++i) use_once(stage, mebibyte);
  const std::size_t before = mapped_mebibytes();
  std::size_t most = before;
  for (std::size_t step = 0; step < 40; ++step) {
    use_once(stage, 16 * mebibyte + step * 4096);
    most = std::max(most, mapped_mebibytes());
  }
  const std::size_t last = mapped_mebibytes();
  for (int i = 0; i < 100 && mapped_mebibytes() > before + 8; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  const auto grown = [&](std::size_t now) { return now - std::min(now, before); };
  std::cout << grown(most) << ' ' << grown(last) << ' ' << grown(mapped_mebibytes()) << '\n';
}

/// On a card of 30 MiB, there is room for one of these at a time.
void cramped() {
  const Stage stage;
  for (const std::size_t size : {18U, 19U, 20U}) {
    const cl::Buffer buffer(stage.context, 0, size * mebibyte);
    stage.queue.enqueueFillBuffer(buffer, 7, 0, size * mebibyte);
    stage.queue.finish();
    // A driver lets go of a buffer just after its last command.
    while (buffer.getInfo<CL_MEM_REFERENCE_COUNT>() != 1) std::this_thread::yield();
  }
  std::cout << "all fitted\n" << std::flush;
  use_once(stage, 31 * mebibyte);
}

/// Frames of a video. It forks with a read in flight.
void frames() {
  const Stage stage;
  const cl::Program program = stage.build();
  Numbers frame = random_numbers(2'000'000);
  const std::size_t bytes = frame.size() * sizeof(int);
  for (int round = 0; round < 6; ++round) {
    const cl::Buffer buffer = stage.buffer(frame);
    const cl::Buffer copy(stage.context, 0, bytes);
    stage.queue.enqueueNDRangeKernel(kernel_with(program, "add", buffer), cl::NullRange, frame.size(), 64);
    stage.queue.enqueueCopyBuffer(buffer, copy, 0, 0, bytes);
    stage.queue.enqueueReadBuffer(copy, CL_FALSE, 0, bytes, frame.data());
    if (round == 3 && fork() == 0) std::exit(7);
    stage.queue.finish();
  }
  int status = 0;
  wait(&status);
  std::cout << frame.front() << ' ' << frame.back() << ' ' << WEXITSTATUS(status) << ' '
            << (std::getenv("CUDA_DEVICE_MAX_CONNECTIONS") != nullptr) << '\n';
}

/// It wrongly takes a release for a wait, which it is on NVIDIA's driver.
void careless() {
  const Stage stage;
  const Numbers values = random_numbers(3'000'000);
  for (int round = 0; round < 4; ++round) {
    Numbers back(values.size(), -1);
    stage.queue.enqueueReadBuffer(stage.buffer(values), CL_FALSE, 0, back.size() * sizeof(int), back.data());
    std::cout << (back.back() == values.back());
    stage.queue.finish();
  }
}

/// The first buffer is new, and the second may be the first again.
void references() {
  const Stage stage;
  const Numbers values = random_numbers(500'000);
  for (int round = 0; round < 2; ++round) std::cout << stage.buffer(values).getInfo<CL_MEM_REFERENCE_COUNT>();
}

void two_queues() {
  const Stage stage;
  use_once(stage, mebibyte);
  if (std::ifstream("second-queue")) cl::CommandQueue(stage.context).finish();
}

/// Buffers of a context that has ended.
void ended_context() {
  static std::atomic<bool> has_ended{false};
  {
    const Stage stage;
    Numbers numbers = random_numbers(5'000'000);
    for (int round = 0; round < 3; ++round) numbers = stage.read(stage.buffer(numbers));
    cl::Buffer last(stage.context, 0, numbers.size() * sizeof(int));
    stage.read(last);
    last = cl::Buffer();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (std::ifstream("ask")) std::cout << stage.context.getInfo<CL_CONTEXT_REFERENCE_COUNT>() << '\n';
    clSetContextDestructorCallback(
        stage.context(), [](cl_context, void*) { has_ended = true; }, nullptr);
  }
  for (int i = 0; i < 500 && !has_ended; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  std::cout << has_ended << '\n';
}

}  // namespace

Scenes memory_scenes() {
  return {{"growing", growing},
          {"cramped", cramped},
          {"frames", frames},
          {"careless", careless},
          {"references", references},
          {"two-queues", two_queues},
          {"ended-context", ended_context}};
}

}  // namespace plain
