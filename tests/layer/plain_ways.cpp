// Scenes in which a program comes by its kernels, or launches them, in other ways than the simplest.

#include <sys/resource.h>

#include <fstream>
#include <iterator>

#include "layer/plain.hpp"

namespace plain {
namespace {

/// Prints a checksum of a few launches of `sums`.
void run_sums(const Stage& stage, const cl::Program& program) {
  constexpr std::size_t count = 4096;
  const cl::Buffer in = stage.buffer(random_numbers(count));
  const cl::Buffer out = stage.buffer(random_numbers(count));
  for (int round = 0; round < 3; ++round)
    stage.queue.enqueueNDRangeKernel(kernel_with(program, "sums", in, out, 20, short{1}), cl::NullRange, count, 64);
  unsigned sum = 0;
  for (const int number : stage.read(out)) sum = sum * 31 + static_cast<unsigned>(number);
  std::cout << sum << '\n';
}

void kept_binary() {
  const Stage stage;
  std::ifstream file("kept.bin", std::ios::binary);
  const std::vector<unsigned char> kept{std::istreambuf_iterator<char>(file), {}};
  if (kept.empty()) {
    const auto binary = stage.build().getInfo<CL_PROGRAM_BINARIES>()[0];
    std::ofstream("kept.bin", std::ios::binary) << std::string(binary.begin(), binary.end());
    return;
  }
  const cl::Program program(stage.context, {stage.device}, cl::Program::Binaries{kept});
  program.build();
  run_sums(stage, program);
}

/// Each part has its own value of a define, and both include a header that is only in memory.
void linked() {
  const Stage stage;
  const cl::Program header(stage.context, std::string("#pragma once\ntypedef int Number;\nNumber next(Number x);"));
  const auto part = [&](const std::string& text, const char* options) {
    cl::Program program(stage.context, "#include \"parts/number.h\"\n" + text);
    const char* name = "parts/number.h";
    require(clCompileProgram(program(), 0, nullptr, options, 1, &header(), &name, nullptr, nullptr) == CL_SUCCESS,
            "a part does not compile");
    return program;
  };
  run_sums(stage, cl::linkProgram(
                      part("Number next(Number x) { return x * FACTOR & 1023; }", "-DFACTOR=3U"),
                      part("kernel void sums(global const Number* in, global Number* out, int rounds, short step) {"
                           "  const size_t i = get_global_id(0);"
                           "  for (int k = 0; k < rounds; ++k) out[i] = next(out[i]) + (in[i] ^ FACTOR) + step; }",
                           "-DFACTOR=5")));
}

void callbacks() {
  const Stage stage;
  constexpr int rounds = 100;
  const cl::Buffer ones = stage.buffer(Numbers(4096, 1));
  const cl::Buffer out = stage.buffer(Numbers(4096));
  const cl::Program program = stage.build();
  std::atomic<int> called{0};
  for (int round = 0; round < rounds; ++round) {
    cl::Event event;
    stage.queue.enqueueNDRangeKernel(kernel_with(program, "sums", ones, out, 3, short{0}), cl::NullRange, 4096, 64,
                                     nullptr, &event);
    event.setCallback(
        CL_COMPLETE, [](cl_event, cl_int, void* count) { ++*static_cast<std::atomic<int>*>(count); }, &called);
  }
  std::cout << stage.read(out)[5] << '\n';
  while (called != rounds) usleep(1000);
}

void images() {
  const Stage stage;
  Numbers pixels = random_numbers(std::size_t{64} * 64);
  const cl::ImageFormat format(CL_R, CL_SIGNED_INT32);
  const cl::Image2D in(stage.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, format, 64, 64, 0, pixels.data());
  const cl::Image2D out(stage.context, CL_MEM_WRITE_ONLY, format, 64, 64);
  const cl::Program program =
      stage.build(R"(kernel void sums(read_only image2d_t in, sampler_t edge, write_only image2d_t out, int reach) {
    int4 sum = 0;
    for (int k = 0; k < reach; k++) sum += read_imagei(in, edge, (int2)(get_global_id(0) + k, get_global_id(1)));
    write_imagei(out, (int2)(get_global_id(0), get_global_id(1)), sum);
  })");
  for (const cl_addressing_mode edge : {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE}) {
    const cl::Sampler sampler(stage.context, CL_FALSE, edge, CL_FILTER_NEAREST);
    stage.queue.enqueueNDRangeKernel(kernel_with(program, "sums", in, sampler, out, 5), cl::NullRange, {64, 64},
                                     {8, 8});
    stage.queue.enqueueReadImage(out, CL_TRUE, {0, 0, 0}, {64, 64, 1}, 0, 0, pixels.data());
    std::cout << pixels[7] << ' ' << pixels[63] << '\n';
  }
}

void many_ranges() {
  const Stage stage;
  constexpr std::size_t count = 32'000;
  const cl::Buffer in = stage.buffer(random_numbers(count));
  const cl::Buffer out = stage.buffer(Numbers(count));
  const cl::Kernel kernel = kernel_with(stage.build(), "sums", in, out, 2, short{1});
  for (std::size_t items = count; items > count - 200 * std::size_t{64}; items -= 64)
    stage.queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, 64);
  const Numbers sums = stage.read(out);
  std::cout << sums[0] << ' ' << sums[25'000] << ' ' << sums.back() << '\n';
}

/// A constant divisor makes its launches far shorter. It says whether the process has had a child.
void walk(int rounds, std::size_t launches) {
  const Stage stage;
  const std::size_t count = stage.is_cpu() ? 1 << 14 : 1 << 22;
  const cl::Program program =
      stage.build(R"(kernel void walk(global const uint* table, global uint* out, ulong divisor, int rounds) {
    ulong at = get_global_id(0);
    for (int k = 0; k < rounds; k++) {
      at = at / divisor / divisor + at * 0x9E3779B97F4A7C15UL + 1;
      out[get_global_id(0)] += table[at >> 58];
    }
  })");
  const cl::Buffer table = stage.buffer(random_numbers(64));
  const cl::Buffer out = stage.buffer(Numbers(count));
  const cl::Kernel kernel = kernel_with(program, "walk", table, out, cl_ulong{1}, rounds);
  for (std::size_t i = 0; i < launches; ++i)
    stage.queue.enqueueNDRangeKernel(kernel, cl::NullRange, count - i * count / 32, 64);
  std::cout << stage.read(out)[77] << '\n' << std::flush;
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  std::cerr << (children.ru_maxrss != 0 || waitpid(-1, nullptr, WNOHANG) >= 0 ? "children" : "no children");
}

void on_worker() {
  std::thread([] {
    const Stage stage;
    run_sums(stage, stage.build());
  }).join();
}

void command_buffers() {
  const cl::Platform platform(first_device().getInfo<CL_DEVICE_PLATFORM>());
  std::cout << (clGetExtensionFunctionAddressForPlatform(platform(), "clCommandNDRangeKernelKHR") != nullptr);
}

/// Makes a context on each platform, in both ways.
void every_platform() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    const std::array<cl_context_properties, 3> named{CL_CONTEXT_PLATFORM,
                                                     reinterpret_cast<cl_context_properties>(platform()), 0};
    for (const cl::Context& context : {cl::Context(devices[0]), cl::Context(CL_DEVICE_TYPE_ALL, named.data())})
      std::cout << (context.getInfo<CL_CONTEXT_DEVICES>()[0]() == devices[0]());
  }
}

}  // namespace

Scenes other_ways() {
  return {{"every-platform", every_platform},
          {"kept-binary", kept_binary},
          {"linked", linked},
          {"callbacks", callbacks},
          {"images", images},
          {"many-ranges", many_ranges},
          {"once", [] { walk(3000, 1); }},
          {"once-briefly", [] { walk(100, 1); }},
          {"shrinking", [] { walk(300, 25); }},
          {"on-worker", on_worker},
          {"command-buffers", command_buffers}};
}

}  // namespace plain
