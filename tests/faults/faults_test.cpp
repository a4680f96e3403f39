#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <map>
#include <set>
#include <thread>

#include "faults/shim.hpp"
#include "testing.hpp"

using namespace testing;

namespace {

class Hooked {
 public:
  explicit Hooked(shim::Hook hook) { shim::set_hook(std::move(hook)); }
  Hooked(const Hooked&) = delete;
  Hooked& operator=(const Hooked&) = delete;
  ~Hooked() { shim::set_hook(nullptr); }
};

/// Answers a `clGet...Info` call whose size parameter is at `at`.
int answer(const shim::Words& words, std::size_t at, const void* value, std::size_t bytes) {
  if (words[at + 1]) std::memcpy(std::bit_cast<void*>(words[at + 1]), value, bytes);
  if (words[at + 2]) *std::bit_cast<std::size_t*>(words[at + 2]) = bytes;
  return CL_SUCCESS;
}
template <class T>
int answer(const shim::Words& words, T value) {
  if constexpr (std::is_same_v<T, const char*>) {
    return answer(words, 2, value, std::strlen(value) + 1);
  } else {
    return answer(words, 2, &value, sizeof value);
  }
}

/// What ROCm answers for a card.
shim::Hook amd_card(const char* name, cl_uint wave_width) {
  return [=](std::string_view function, const shim::Words& words) -> std::optional<int> {
    const auto what = static_cast<cl_uint>(words[1]);
    if (function == "clGetPlatformInfo" && what == CL_PLATFORM_NAME)
      return answer(words, "AMD Accelerated Parallel Processing");
    if (function != "clGetDeviceInfo") return std::nullopt;
    switch (what) {
      case CL_DEVICE_NAME: return answer(words, name);
      case CL_DEVICE_TYPE: return answer<cl_device_type>(words, CL_DEVICE_TYPE_GPU);
      case CL_DEVICE_VENDOR_ID: return answer<cl_uint>(words, 0x1002);
      case CL_DEVICE_EXTENSIONS:
        return answer(words, "cl_khr_fp64 cl_khr_int64_base_atomics cl_amd_device_attribute_query");
      case CL_DEVICE_MAX_COMPUTE_UNITS: return answer<cl_uint>(words, 104);
      case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer<std::size_t>(words, 256);
      case CL_DEVICE_LOCAL_MEM_SIZE: return answer<cl_ulong>(words, 65536);
      case 0x4031: return answer<std::size_t>(words, 1024);
      case 0x4043: return answer(words, wave_width);
      default: return std::nullopt;
    }
  };
}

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
  const Context ctx = cpu_context("nvidia");
  const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
  const auto doomed = ctx.buffer(std::vector<float>(64, 1));
  const auto sound = ctx.buffer(std::vector<float>(64, 1));
  const Event event = ctx.launch(saxpy, {64}, doomed, doomed, 1);
  ctx.launch(saxpy, {64}, sound, sound, 1);
  {
    const Hooked hooked([](std::string_view function, const shim::Words& words) -> std::optional<int> {
      if (function == "clGetEventInfo") return answer<cl_int>(words, CL_OUT_OF_RESOURCES);
      return function == "clWaitForEvents" ? std::optional(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) : std::nullopt;
    });
    check_error<CommandError>([&] { event.wait(); }, {"CL_OUT_OF_RESOURCES", "wavecl check"});
  }
  check_error<CommandError>([&] { ctx.launch(saxpy, {64}, doomed, doomed, 1).wait(); }, {"CL_OUT_OF_RESOURCES"});
  CHECK(sound.read()[0] == 2);
  ctx.copy(doomed, sound);
  CHECK(doomed.read()[0] == 2);
}

TEST_CASE("one failed kernel is found although the driver completes all later ones, as AMD's does") {
  const Context ctx = cpu_context("amd-cdna");
  const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
  const auto one = ctx.buffer(std::vector<float>(64, 1));
  for (int victim = 0; victim < 10; ++victim) {
    const auto total = ctx.buffer(std::vector<float>(64, 0));
    const auto other = ctx.buffer(std::vector<float>(64, 0));
    cl::Event failed;
    int launches = 0;
    const Hooked hooked([&](std::string_view function, const shim::Words& words) -> std::optional<int> {
      if (function == "clEnqueueNDRangeKernel" && launches++ == victim) {
        // It does not run. Only its own event tells, if one was asked for.
        if (!words[8]) return CL_SUCCESS;
        auto* const event = std::bit_cast<cl_event*>(words[8]);
        clEnqueueMarkerWithWaitList(std::bit_cast<cl_command_queue>(words[0]), static_cast<cl_uint>(words[6]),
                                    std::bit_cast<cl_event*>(words[7]), event);
        failed = cl::Event(*event, true);
        return CL_SUCCESS;
      }
      if (function != "clGetEventInfo" || std::bit_cast<cl_event>(words[0]) != failed()) return std::nullopt;
      return answer<cl_int>(words, CL_OUT_OF_RESOURCES);
    });
    ctx.launch(saxpy, {64}, one, total, 1);
    for (int i = 1; i < 10; ++i) ctx.launch(saxpy, {64}, one, total, 1);
    ctx.launch(saxpy, {64}, one, other, 1);
    ctx.launch(saxpy, {64}, total, other, 1);
    check_error<CommandError>([&] { other.read(); }, {"CL_OUT_OF_RESOURCES"});
    check_error<CommandError>([&] { total.read(); }, {"CL_OUT_OF_RESOURCES"});
    CHECK(one.read()[0] == 1);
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

TEST_CASE("a quick run of launches is relayed in order, and a refusal there fails what follows and nothing else") {
  const Context ctx = cpu_context("nvidia,relay=1");
  const Kernel step = ctx.compile("kernel void step(global uint* a, uint k) { *a = *a * 31 + k; }").kernel("step");
  const auto data = ctx.buffer(std::vector<unsigned>{1});
  const auto bystander = ctx.buffer(std::vector<unsigned>{1});
  ctx.launch(step, {1}, bystander, 1).wait();
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::size_t> relayed{0};
  std::atomic<bool> refuse{false};
  const Hooked hooked([&](std::string_view function, const shim::Words&) -> std::optional<int> {
    if (function != "clEnqueueNDRangeKernel" || std::this_thread::get_id() == caller) return std::nullopt;
    ++relayed;
    return refuse.exchange(false) ? std::optional(CL_OUT_OF_RESOURCES) : std::nullopt;
  });
  unsigned expected = 1;
  for (unsigned k = 0; k < 30'000; ++k) {
    ctx.launch(step, {1}, data, k);
    expected = expected * 31 + k;
    if (k % 7001 == 0) REQUIRE(data.read()[0] == expected);
  }
  CHECK(data.read()[0] == expected);
  const bool was_relayed = relayed != 0;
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
  if (!was_relayed) {
    MESSAGE("this machine launches too slowly, or has too few cores, for a relay");
    return;
  }

  refuse = true;
  for (int i = 0; i < 10'000'000 && refuse; ++i) ctx.launch(step, {1}, data, 0);
  check_error<CommandError>([&] { data.read(); }, {"launch 'step'"});
  CHECK(bystander.read()[0] == 32);
  data.write(std::vector<unsigned>{2});
  ctx.launch(step, {1}, data, 1);
  CHECK(data.read()[0] == 63);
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

TEST_CASE("AMD cards are recognised and planned for through real queries") {
  for (const auto& [name, width] : {std::pair{"gfx90a:sramecc+:xnack-", 64U}, {"gfx1030", 32U}, {"gfx1250", 32U}}) {
    const Hooked hooked(amd_card(name, width));
    const Context ctx({.device = "amd", .emulate = "", .cache_dir = ""});
    const Profile& card = ctx.profile();
    CHECK((card.wave_width == width && card.architecture == std::string(name).substr(0, width == 64 ? 6 : 7)));
    CHECK((card.wave_backend == WaveBackend::amdgcn && card.max_group_size == 1024 && card.forward_progress));
    const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
    const Plan plan = ctx.plan(saxpy, {1 << 20});
    CHECK(plan.group_size() == 256);
    CHECK((plan.reason.find("architecture is unknown") != std::string::npos) == (card.architecture == "gfx1250"));
    CHECK(ctx.plan(saxpy, {1024}).group_size() == 64);
    check_error<ArgumentError>([&] { ctx.plan(saxpy, Range{512}.local(512)); }, {"reqd_work_group_size"});
    check_error<ArgumentError>([&] { ctx.plan(saxpy, {std::size_t{1} << 32}); }, {"4,294,967,295"});
  }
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
