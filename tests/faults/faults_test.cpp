#include <map>
#include <set>
#include <thread>

#include "faults/hooks.hpp"
#include "testing.hpp"

using namespace testing;

namespace {

/// Builds, moves data by each path, and uses two queues, a host task, a guard and a view. Returns whether it was right.
bool typical_program(const std::filesystem::path& cache) {
  const Context ctx({.device = "cpu", .emulate = "nvidia", .cache_dir = cache});
  const Kernel kernel = ctx.compile(
                               "typedef float real; kernel void add(global const real* x, global real* y) { "
                               "y[get_global_id(0)] += x[get_global_id(0)]; }")
                            .kernel("add");
  constexpr std::size_t n = 20'011;
  const auto x = ctx.buffer(std::vector<float>(n, 1));
  const auto y = ctx.buffer<float>(n);
  const auto z = ctx.buffer<float>(n);
  const auto pointer = ctx.malloc_device<float>(n);
  y.write(std::vector<float>(n, 2));
  ctx.launch(kernel, {n}, x, y);
  ctx.copy(z, x);
  ctx.copy_rect(z, {{1, 1, 0}, 10}, x, {}, {3, 3});
  ctx.external(read(y.view(128, 256)), [](cl::CommandQueue&, cl::Buffer&) {});
  ctx.launch(kernel, {256}, y.view(128, 256), z);
  ctx.host_task(read_write(z), [](std::span<float> data) { data[0] += 1; });
  ctx.launch(kernel, {256}, pointer, z, after(ctx.copy(pointer, y, n)));
  const std::vector<float> result = z.read();
  ctx.finish();
  return result[0] == 8 && result[255] == 7 && result[n - 1] == 1;
}

std::uintptr_t queue_of(cl_event event) {
  std::uintptr_t queue = 0;
  clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, nullptr);
  return queue;
}

}  // namespace

TEST_CASE("whichever OpenCL call fails, the result is right or an Error, and nothing leaks") {
  const TempDir dir;
  const Warnings quiet;
  REQUIRE(typical_program(dir.path));
  std::set<std::string, std::less<>> failed;
  std::size_t errors = 0;
  // From a warm cache every call is failed; from a cold one, the first two of each function that only a build uses.
  // A call is known by its number among those of its function, since polling shifts the order of all calls.
  std::map<std::string, std::size_t> victims;
  for (const bool warm : {true, false}) {
    const auto known = failed;
    while (true) {
      std::map<std::string, std::size_t> calls;
      std::string name;
      const Hooked hooked([&](std::string_view function, const shim::Words&) -> std::optional<int> {
        std::size_t& victim = victims[std::string(function)];
        if (!name.empty() || known.contains(function) || (!warm && victim == 2)) return std::nullopt;
        if (calls[std::string(function)]++ != victim) return std::nullopt;
        ++victim;
        name = function;
        return CL_OUT_OF_RESOURCES;
      });
      try {
        const bool right = typical_program(warm ? dir.path : "");
        CHECK_MESSAGE(right, "after ", name, " failed");
      } catch (const Error&) {
        ++errors;
      }
      REQUIRE_MESSAGE(shim::live_references() == 0, "after ", name, " failed");
      if (name.empty()) break;
      failed.insert(name);
    }
  }
  CHECK(errors > 50);
  for (const char* function : {"clEnqueueNDRangeKernel", "clCreateSubBuffer", "clWaitForEvents",
                               "clCreateProgramWithSource", "clGetKernelArgInfo"})
    CHECK(failed.contains(function));
}

TEST_CASE("work that fails on the device fails what needs it, and other queues go on") {
  // The second launch allocates, and so asks how the first is doing. That may have failed by then, or still be running.
  for (const cl_int at_first : {CL_OUT_OF_RESOURCES, CL_RUNNING}) {
    CAPTURE(at_first);
    const Context ctx = cpu_context("nvidia");
    const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
    const auto doomed = ctx.buffer(std::vector<float>(64, 1));
    const auto sound = ctx.buffer(std::vector<float>(64, 1));
    {
      std::uintptr_t failing_queue = 0;
      std::atomic<cl_int> status{at_first};
      const Hooked hooked([&](std::string_view function, const shim::Words& words) -> std::optional<int> {
        if (function == "clEnqueueNDRangeKernel" && failing_queue == 0) failing_queue = words[0];
        if (function == "clWaitForEvents" && queue_of(*std::bit_cast<cl_event*>(words[1])) == failing_queue)
          return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        if (function == "clGetEventInfo" && static_cast<cl_uint>(words[1]) == CL_EVENT_COMMAND_EXECUTION_STATUS &&
            queue_of(std::bit_cast<cl_event>(words[0])) == failing_queue) {
          return answer<cl_int>(words, status);
        }
        return std::nullopt;
      });
      const Event event = ctx.launch(saxpy, {64}, doomed, doomed, 1);
      ctx.launch(saxpy, {64}, sound, sound, 1);
      status = CL_OUT_OF_RESOURCES;
      check_error<CommandError>([&] { event.wait(); }, {"CL_OUT_OF_RESOURCES", "wavecl check"});
    }
    check_error<CommandError>([&] { ctx.launch(saxpy, {64}, doomed, doomed, 1).wait(); }, {"CL_OUT_OF_RESOURCES"});
    CHECK(sound.read()[0] == 2);
    ctx.copy(doomed, sound);
    CHECK(doomed.read()[0] == 2);
  }
}

TEST_CASE("a launch that the driver refuses loses nothing that it was to overwrite") {
  const Context ctx = cpu_context("nvidia");
  const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
  const auto data = ctx.buffer(std::vector<float>(64, 7));
  {
    const Hooked hooked([](std::string_view function, const shim::Words&) {
      return function == "clEnqueueNDRangeKernel" ? std::optional(CL_OUT_OF_RESOURCES) : std::nullopt;
    });
    check_error<DriverError>([&] { ctx.launch(saxpy, {64}, ctx.buffer<float>(64), write(data), 1); },
                             {"CL_OUT_OF_RESOURCES"});
  }
  CHECK_SAME(data.read(), std::vector<float>(64, 7));
  CHECK_NOTHROW(ctx.finish());
}

TEST_CASE(
    "a quick run of launches is issued by a second thread in order, and a refusal there fails what follows and nothing "
    "else") {
  const Context ctx = cpu_context("nvidia,relay=1");
  const Kernel step = ctx.compile("kernel void step(global uint* a, uint k) { *a = *a * 31 + k; }").kernel("step");
  const auto data = ctx.buffer(std::vector<unsigned>{1});
  const auto bystander = ctx.buffer(std::vector<unsigned>{1});
  ctx.launch(step, {1}, bystander, 1).wait();
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::size_t> passed{0};
  std::atomic<bool> refuse{false};
  const Hooked hooked([&](std::string_view function, const shim::Words&) -> std::optional<int> {
    if (function != "clEnqueueNDRangeKernel" || std::this_thread::get_id() == caller) return std::nullopt;
    ++passed;
    return refuse.exchange(false) ? std::optional(CL_OUT_OF_RESOURCES) : std::nullopt;
  });
  unsigned expected = 1;
  for (unsigned k = 0; k < 30'000; ++k) {
    ctx.launch(step, {1}, data, k);
    expected = expected * 31 + k;
    if (k % 7001 == 0) REQUIRE(data.read()[0] == expected);
  }
  CHECK(data.read()[0] == expected);
  const bool was_passed = passed != 0;
  {
    std::array<std::jthread, 3> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const std::array own{ctx.buffer(std::vector<unsigned>{0}), ctx.buffer(std::vector<unsigned>{0})};
        std::array<unsigned, 2> sums{};
        for (unsigned k = 0; k < 5000; ++k) {
          ctx.launch(step, {1}, own.at(k % 2), k);
          sums.at(k % 2) = sums.at(k % 2) * 31 + k;
        }
        CHECK((own[0].read()[0] == sums[0] && own[1].read()[0] == sums[1]));
      });
    }
  }
  if (!was_passed) return skip("this machine launches too slowly, or has too few cores, for a second thread");

  refuse = true;
  for (int i = 0; i < 10'000'000 && refuse; ++i) ctx.launch(step, {1}, data, 0);
  check_error<CommandError>([&] { data.read(); }, {"launch 'step'"});
  CHECK(bystander.read()[0] == 32);
  data.write(std::vector<unsigned>{2});
  ctx.launch(step, {1}, data, 1);
  CHECK(data.read()[0] == 63);
}

TEST_CASE("a wait for a short algorithm needs no event on NVIDIA, and still shows a failure") {
  const Context ctx = cpu_context("nvidia,relay=1");
  const auto data = ctx.buffer(std::vector<int>(100, 3));
  const auto total = ctx.buffer<int>(1);
  reduce_into(ctx, data, total).wait();
  std::atomic<std::size_t> events{0};
  std::atomic<bool> is_lost{false};
  const Hooked hooked([&](std::string_view function, const shim::Words& words) -> std::optional<int> {
    events += function == "clEnqueueMarkerWithWaitList" || (function == "clEnqueueNDRangeKernel" && words[8] != 0);
    if (!is_lost) return std::nullopt;
    if (function == "clGetEventInfo") return answer<cl_int>(words, CL_OUT_OF_RESOURCES);
    return function == "clFinish" || function == "clWaitForEvents" ? std::optional(CL_OUT_OF_RESOURCES) : std::nullopt;
  });
  reduce_into(ctx, data, total, 7).wait();
  CHECK(events == 0);
  CHECK(total.read()[0] == 307);
  const Event doomed = reduce_into(ctx, data, total);
  is_lost = true;
  check_error<CommandError>([&] { doomed.wait(); }, {"CL_OUT_OF_RESOURCES"});
  is_lost = false;
}

TEST_CASE("a chain takes one queue and next to no events on NVIDIA, whether or not it is recorded") {
  const auto calls_of = [](bool record_graph) {
    const Context ctx({.device = "cpu", .emulate = "nvidia", .record_graph = record_graph});
    const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
    const auto data = ctx.buffer(std::vector<float>(64, 0));
    std::set<std::uintptr_t> queues;
    std::size_t events = 0;
    const Hooked hooked([&](std::string_view function, const shim::Words& words) -> std::optional<int> {
      if (function == "clEnqueueNDRangeKernel") queues.insert(words[0]), events += words[8] != 0;
      return std::nullopt;
    });
    for (int i = 0; i < 200; ++i) ctx.launch(saxpy, {64}, data, data, 1);
    return std::pair(queues.size(), events);
  };
  CHECK(calls_of(false) == calls_of(true));
  CHECK((calls_of(false).first == 1 && calls_of(false).second <= 3));
}

TEST_CASE("a driver that runs out at the launch gets the pool back, and then the error gives the bytes") {
  const Context ctx = cpu_context("nvidia");
  const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
  const auto data = ctx.buffer(std::vector<float>(64, 1));
  int refusals = 1;
  const Hooked hooked([&](std::string_view function, const shim::Words&) {
    return function == "clEnqueueNDRangeKernel" && refusals-- > 0 ? std::optional(CL_MEM_OBJECT_ALLOCATION_FAILURE)
                                                                  : std::nullopt;
  });
  ctx.launch(saxpy, {64}, data, data, 1).wait();
  refusals = 2;
  check_error<OutOfMemoryError>([&] { ctx.launch(saxpy, {64}, data, data, 1); }, {"bytes asked", "free"});
  CHECK(data.read()[0] == 2);
}

TEST_CASE("a cached program needs no source build and no argument information, and another driver rebuilds it") {
  const TempDir dir;
  const ContextOptions options{.device = "cpu", .cache_dir = dir.path};
  Context(options).compile(saxpy_source);
  {
    const Hooked hooked([](std::string_view function, const shim::Words&) {
      return function == "clGetKernelArgInfo" || function == "clCreateProgramWithSource"
                 ? std::optional(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
                 : std::nullopt;
    });
    const Context ctx(options);
    const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
    const auto data = ctx.buffer(std::vector<float>(64, 1));
    ctx.launch(saxpy, {64}, data, data, 2);
    CHECK(data.read()[63] == 3);
    check_error<ArgumentError>([&] { ctx.launch(saxpy, {64}, data.as<int>(), data, 2); }, {"'x'", "int"});
  }
  const Hooked hooked([](std::string_view function, const shim::Words& words) {
    return function == "clGetDeviceInfo" && static_cast<cl_uint>(words[1]) == CL_DRIVER_VERSION
               ? std::optional(answer(words, "99.1"))
               : std::nullopt;
  });
  CHECK_FALSE(Context(options).compile(saxpy_source).from_cache());
}
