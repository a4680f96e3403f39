// A program that makes its own OpenCL calls, and knows nothing of WaveCL. Each scene prints what it observes, checks
// its results against plain loops, and must print the same under the layer as without.

#include "layer/plain.hpp"

namespace {

using namespace plain;

/// Launches whose arguments keep a habit for a while, and then break it in each way that a variant could rely on.
void habits() {
  const Stage stage;
  constexpr std::size_t count = 1 << 14;
  Numbers model = random_numbers(3 * count);
  const cl::Buffer all = stage.buffer(model);
  const cl::Program program = stage.build();
  const auto launch = [&](std::size_t from, std::size_t to, std::size_t items, int rounds, short step,
                          std::size_t group) {
    const std::array parts{part_of(all, from, count), part_of(all, to, count)};
    const cl::Kernel kernel = kernel_with(program, "sums", parts[0], parts[1], rounds, step);
    stage.queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, group != 0 ? cl::NDRange(group) : cl::NullRange);
    stage.queue.finish();
    for (std::size_t i = 0; i < items; ++i) {
      for (int k = 0; k < rounds; ++k) model[to + i] = (model[to + i] * 3 & 1023) + model[from + i] + step;
    }
    require(stage.read(all) == model, "a launch gave another result");
  };
  for (int round = 0; round < 24; ++round) launch(0, count, count, 20, -7, 64);
  launch(count, count, count, 20, -7, 64);
  launch(0, count, count, 21, -7, 64);
  launch(0, 2 * count, count, 20, 7, 64);
  launch(0, count, count - 64, 20, -7, 64);
  for (int round = 0; round < 24; ++round) launch(0, count, 10'007, 20, -7, 0);
  std::cout << "right\n";
}

void print_event(const cl::Event& event, const cl::CommandQueue& queue) {
  event.wait();
  std::array<cl_ulong, 4> times{};
  cl_int status = CL_SUCCESS;
  for (cl_uint i = 0; i < 4; ++i)
    status = clGetEventProfilingInfo(event(), CL_PROFILING_COMMAND_QUEUED + i, sizeof(cl_ulong), &times.at(i), nullptr);
  // The kernel takes far longer than a marker.
  std::cout << event.getInfo<CL_EVENT_COMMAND_TYPE>() << ' ' << (event.getInfo<CL_EVENT_COMMAND_QUEUE>()() == queue())
            << ' ' << status << ' ' << std::ranges::is_sorted(times) << ' ' << (times[3] - times[2] > 50'000) << '\n';
}

void print_refusals(const Stage& stage, const cl::Program& program, const cl::Kernel& kernel) {
  const auto launch = [&](const cl::Kernel& which, cl_uint dimensions, std::size_t items, std::size_t group) {
    const std::array<std::size_t, 4> sizes{items, 1, 1, 1};
    const std::array<std::size_t, 4> groups{group, 1, 1, 1};
    std::cout << clEnqueueNDRangeKernel(stage.queue(), which(), dimensions, nullptr, sizes.data(), groups.data(), 0,
                                        nullptr, nullptr)
              << ' ';
  };
  launch(kernel, 1, 1000, 64);
  launch(kernel, 1, 1 << 16, 1 << 16);
  launch(kernel, 4, 64, 64);
  launch(cl::Kernel(program, "sums"), 1, 64, 64);
  std::cout << clBuildProgram(program(), 0, nullptr, "", nullptr, nullptr) << '\n';
}

void queries() {
  const Stage stage;
  constexpr std::size_t count = 1 << 16;
  const cl::Program program = stage.build(source, "-cl-kernel-arg-info -DUNUSED=1");
  const cl::Buffer in = stage.buffer(random_numbers(count));
  const cl::Buffer out = stage.buffer(random_numbers(count));
  {
    const cl::Kernel kernel = kernel_with(program, "sums", in, out, stage.is_cpu() ? 400 : 40'000, short{1});
    for (const cl_command_queue_properties flags : {0, CL_QUEUE_PROFILING_ENABLE}) {
      const cl::CommandQueue queue(stage.context, stage.device, flags);
      std::cout << queue.getInfo<CL_QUEUE_PROPERTIES>() << '\n';
      for (int round = 0; round < 24; ++round) {
        cl::Event event;
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, count - 1, cl::NullRange, nullptr, &event);
        print_event(event, queue);
      }
    }
    print_refusals(stage, program, kernel);
    std::cout << (kernel.getInfo<CL_KERNEL_PROGRAM>()() == program()) << ' ' << kernel.getInfo<CL_KERNEL_ATTRIBUTES>()
              << ' ' << kernel.getArgInfo<CL_KERNEL_ARG_NAME>(2) << ' ' << kernel.getInfo<CL_KERNEL_REFERENCE_COUNT>()
              << ' ' << program.getInfo<CL_PROGRAM_REFERENCE_COUNT>() << ' '
              << program.getInfo<CL_PROGRAM_KERNEL_NAMES>() << ' ' << (program.getInfo<CL_PROGRAM_SOURCE>() == source)
              << ' ' << program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(stage.device) << ' '
              << program.getBuildInfo<CL_PROGRAM_BUILD_OPTIONS>(stage.device) << '\n';
  }
  program.build("-DUNUSED=2");
  std::cout << program.getBuildInfo<CL_PROGRAM_BUILD_OPTIONS>(stage.device) << '\n';
}

/// Once its objects are gone, only the program holds its context.
void counts() {
  const cl::Context context = [] {
    const Stage stage;
    const cl::Buffer x = stage.buffer(Numbers(1 << 16));
    const cl::Kernel kernel = kernel_with(stage.build(), "sums", x, x, 20, short{1});
    for (int round = 0; round < 8; ++round) stage.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1 << 16);
    stage.queue.finish();
    return stage.context;
  }();
  // A driver frees what a command held a moment after the command's end.
  for (int round = 0; round < 1000 && context.getInfo<CL_CONTEXT_REFERENCE_COUNT>() != 1; ++round) usleep(5000);
  std::cout << context.getInfo<CL_CONTEXT_REFERENCE_COUNT>() << '\n';
}

/// Threads share a queue, which must keep their launches from overlapping, in each of two contexts.
void threads() {
  constexpr std::size_t count = 100'003;
  constexpr int rounds = 150;
  const std::array<Stage, 2> stages;
  const std::array buffers{stages[0].buffer(Numbers(count)), stages[1].buffer(Numbers(count))};
  const std::array programs{stages[0].build(), stages[1].build()};
  std::vector<std::jthread> workers;
  workers.reserve(6);
  for (std::size_t t = 0; t < 6; ++t) {
    workers.emplace_back([&, side = t % 2] {
      const cl::Kernel kernel = kernel_with(programs.at(side), "add", buffers.at(side));
      for (int round = 0; round < rounds; ++round)
        stages.at(side).queue.enqueueNDRangeKernel(kernel, cl::NullRange, count);
    });
  }
  workers.clear();
  for (std::size_t side = 0; side < 2; ++side)
    require(stages.at(side).read(buffers.at(side)) == Numbers(count, 3 * rounds), "launches overlapped or were lost");
  std::cout << "right\n";
}

/// While three launches of one work-item run for long, on a queue that is out of order, their kernel also runs on a
/// range that no good group divides.
void side_by_side() {
  constexpr std::size_t count = std::size_t{29} * 3391;
  const Stage stage;
  const cl::CommandQueue loose(stage.context, stage.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const cl::Program program = stage.build();
  const cl::Buffer ones = stage.buffer(Numbers(count, 1));
  const cl::Buffer out = stage.buffer(Numbers(count));
  const int rounds = stage.is_cpu() ? 150'000'000 : 1000;
  for (int each = 0; each < 3; ++each) {
    const cl::Buffer own = stage.buffer(Numbers(1));
    loose.enqueueNDRangeKernel(kernel_with(program, "sums", own, own, rounds, short{1}), cl::NullRange, 1, 1);
  }
  loose.flush();
  for (int round = 0; round < 2; ++round)
    stage.queue.enqueueNDRangeKernel(kernel_with(program, "sums", ones, out, 1, short{0}), cl::NullRange, count);
  require(stage.read(out) == Numbers(count, 4), "a launch was lost");
  loose.finish();
}

/// Launches wait for a user event, and a callback launches too.
void held_back() {
  const Stage stage;
  const cl::Buffer x = stage.buffer(Numbers(4096));
  const cl::Kernel kernel = kernel_with(stage.build(), "add", x);
  cl::UserEvent gate(stage.context);
  const std::vector<cl::Event> waits{gate};
  cl::Event last;
  for (int round = 0; round < 200; ++round)
    stage.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 4096, 64, &waits, &last);
  const cl::CommandQueue other(stage.context, stage.device);
  std::atomic<bool> has_launched{false};
  std::function<void()> again = [&] {
    other.enqueueNDRangeKernel(kernel, cl::NullRange, 4096, 64);
    has_launched = true;
  };
  last.setCallback(
      CL_COMPLETE, [](cl_event, cl_int, void* call) { (*static_cast<std::function<void()>*>(call))(); }, &again);
  gate.setStatus(CL_COMPLETE);
  stage.queue.finish();
  while (!has_launched) usleep(1000);
  other.finish();
  require(stage.read(x) == Numbers(4096, 201), "launches were lost");
  std::cout << "right\n";
}

/// All that the profile has advice for.
void wasteful() {
  const Stage stage;
  Numbers numbers(1 << 20);
  const cl::Buffer x = stage.buffer(numbers);
  stage.build();
  const cl::Program program = stage.build();
  stage.queue.enqueueWriteBuffer(x, CL_TRUE, 0, numbers.size() * sizeof(int), numbers.data());
  const cl::Kernel kernel = kernel_with(program, "add", x);
  for (int round = 0; round < 500; ++round) {
    stage.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 4000, 8);
    stage.queue.finish();
  }
}

/// Long launches, in a group that suits every device.
void steady() {
  const Stage stage;
  const std::size_t items = stage.is_cpu() ? 1 << 23 : 1 << 26;
  constexpr int rounds = 70;
  const cl::Buffer x = stage.buffer(Numbers(items));
  const cl::Kernel kernel = kernel_with(stage.build(), "add", x);
  for (int round = 0; round < rounds; ++round) {
    stage.queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, 256);
    stage.queue.finish();
  }
  require(stage.read(x) == Numbers(items, rounds), "launches were lost");
}

/// The same work done well, with its own times. It ends with no destructor run.
void thrifty() {
  const Stage stage;
  const cl::CommandQueue queue(stage.context, stage.device, CL_QUEUE_PROFILING_ENABLE);
  constexpr std::size_t count = 1 << 20;
  const cl::Buffer x = stage.buffer(Numbers(count));
  const cl::Buffer pinned(stage.context, CL_MEM_ALLOC_HOST_PTR, count * sizeof(int));
  void* host = queue.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_WRITE, 0, count * sizeof(int));
  const cl::Kernel kernel = kernel_with(stage.build(), "sums", x, x, 2, short{1});
  std::vector<cl::Event> events(10);
  for (cl::Event& event : events) queue.enqueueNDRangeKernel(kernel, cl::NullRange, count, 64, nullptr, &event);
  queue.finish();
  usleep(300'000);
  queue.enqueueReadBuffer(x, CL_TRUE, 0, count * sizeof(int), host);
  cl_ulong time = 0;
  for (const cl::Event& event : events)
    time += event.getProfilingInfo<CL_PROFILING_COMMAND_END>() - event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
  std::cout << time << '\n' << std::flush;
  _exit(0);
}

/// Every kind of argument that can be captured, and includes from the folder `inc` of the working folder.
void mixed() {
  const Stage stage;
  const cl::Program program = stage.build(R"(
    #include "scale.h"
    typedef struct { float weight; int bias; } Terms;
    kernel void mix_up(global const int* in, global int* out, global int* same, global float* reals, global int* none,
                       local int* tile, Terms terms, int2 pair) {
      const size_t i = get_global_id(0) - get_global_offset(0) + 64 * get_global_id(1), l = get_local_id(0);
      tile[l] = in[i];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = SCALE * tile[get_local_size(0) - 1 - l] + terms.bias + pair.y + (none == 0) + EXTRA;
      same[i] += 1;
      reals[i] = terms.weight * out[i];
    })",
                                          "-I inc -DEXTRA=5");
  const cl::Buffer all = stage.buffer(random_numbers(4096));
  const cl::Buffer out = part_of(all, 2048, 128);
  const cl::Buffer reals = stage.buffer(Numbers(128), CL_MEM_HOST_NO_ACCESS);
  const struct {
    float weight;
    int bias;
  } terms{0.25F, 3};
  const cl::Kernel kernel = kernel_with(program, "mix_up", all, out, out, reals, cl::Buffer(),
                                        cl::Local(32 * sizeof(int)), terms, cl_int2{{1, 2}});
  stage.queue.enqueueNDRangeKernel(kernel, {96, 0}, {64, 2}, {32, 1});
  std::cout << "out:";
  for (const int number : stage.read(out)) std::cout << ' ' << number;
  std::cout << '\n';
  stage.queue.enqueueNDRangeKernel(kernel, {96, 0}, {64, 1}, {32, 1});
  stage.queue.finish();
}

void opaque() {
  const Stage stage;
  const cl::Buffer x = stage.buffer(Numbers(64));
  const cl::Program binary(stage.context, {stage.device}, stage.build().getInfo<CL_PROGRAM_BINARIES>());
  binary.build();
  stage.queue.enqueueNDRangeKernel(kernel_with(binary, "add", x), cl::NullRange, 64);
  const cl::Image2D image(stage.context, CL_MEM_READ_ONLY, {CL_RGBA, CL_FLOAT}, 8, 8);
  const cl::Program program =
      stage.build("kernel void width(read_only image2d_t picture, global int* x) { x[0] = get_image_width(picture); }");
  stage.queue.enqueueNDRangeKernel(kernel_with(program, "width", image, x), cl::NullRange, 1);
  std::cout << stage.read(x)[0] << ' ' << stage.read(x)[1] << '\n';
}

/// Its result shows which file was included.
void included() {
  const Stage stage;
  const cl::Buffer x = stage.buffer(Numbers(1 << 14));
  const cl::Program program = stage.build(
      "#include \"scale.h\"\nkernel void set(global int* x, int a) { x[get_global_id(0)] = a * SCALE; }", "-I inc");
  stage.queue.enqueueNDRangeKernel(kernel_with(program, "set", x, 10), cl::NullRange, 1 << 14, 64);
  std::cout << stage.read(x)[77] << '\n';
}

/// Results that depend on the build's options, and on nothing that changes from one launch to the next.
void options() {
  const Stage stage;
  constexpr std::size_t count = 100'003;
  const cl::Buffer in = stage.buffer(random_numbers(count));
  for (const auto& [value, words] :
       {std::pair{"3 / x", "-cl-fast-relaxed-math"}, {"x * M_PI", "-w -DM_PI=3.14159f"}, {"x * sizeof(1.0)", ""}}) {
    const cl::Program program =
        stage.build(std::string("kernel void k(global const int* in, global float* out) { const int i = "
                                "get_global_id(0); const float x = as_float(0x3f800000 + in[i]); out[i] = ") +
                        value + "; }",
                    words);
    for (int round = 0; round < 4; ++round) {
      const cl::Buffer out = stage.buffer(Numbers(count, -1));
      stage.queue.enqueueNDRangeKernel(kernel_with(program, "k", in, out), cl::NullRange, count);
      unsigned sum = 0;
      for (const int bits : stage.read(out)) sum = sum * 31 + static_cast<unsigned>(bits);
      std::cout << sum << '\n';
    }
  }
}

void forking() {
  habits();
  std::cout << std::flush;
  if (fork() == 0) std::exit(7);
  int status = 0;
  wait(&status);
  std::cout << WEXITSTATUS(status) << '\n';
}

void killed() {
  wasteful();
  std::raise(SIGTERM);
}

}  // namespace

int main(int argc, char** argv) try {
  Scenes scenes{{"habits", habits},       {"queries", queries},           {"counts", counts},   {"threads", threads},
                {"held-back", held_back}, {"wasteful", wasteful},         {"thrifty", thrifty}, {"mixed", mixed},
                {"opaque", opaque},       {"included", included},         {"forking", forking}, {"killed", killed},
                {"steady", steady},       {"side-by-side", side_by_side}, {"options", options}};
  scenes.merge(other_ways());
  scenes.merge(memory_scenes());
  if (argc > 2) require(chdir(argv[2]) == 0, "no such folder");
  scenes.at(argc > 1 ? argv[1] : "")();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
