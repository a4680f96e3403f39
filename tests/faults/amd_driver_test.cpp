// The shim plays AMD's drivers, as their sources say that they behave.

#include <map>

#include "faults/hooks.hpp"

using namespace testing;

namespace {

/// What ROCm answers for a card.
shim::Hook amd_card(const char* name, cl_uint wave_width, std::size_t kernel_limit = 256) {
  return [=](std::string_view function, const shim::Words& words) -> std::optional<int> {
    const auto what = static_cast<cl_uint>(words[1]);
    if (function == "clGetPlatformInfo" && what == CL_PLATFORM_NAME)
      return answer(words, "AMD Accelerated Parallel Processing");
    if (function == "clGetKernelWorkGroupInfo" && static_cast<cl_uint>(words[2]) == CL_KERNEL_WORK_GROUP_SIZE)
      return answer(words, 3, &kernel_limit, sizeof kernel_limit);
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

Context card_context() { return Context({.device = "amd", .emulate = "", .cache_dir = ""}); }

/// Lists the first platform twice: first as Mesa, with this version, and then as ROCm. Each has the one card.
shim::Hook two_drivers(const char* mesa_version) {
  cl_platform_id platform = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  return [=, rocm = amd_card("gfx1030", 32), listed = 0](std::string_view function,
                                                         const shim::Words& words) mutable -> std::optional<int> {
    if (function == "clGetPlatformIDs") {
      listed = 0;
      if (words[1]) std::fill_n(std::bit_cast<cl_platform_id*>(words[1]), 2, platform);
      if (words[2]) *std::bit_cast<cl_uint*>(words[2]) = 2;
      return CL_SUCCESS;
    }
    if (function == "clGetDeviceIDs" && words[3]) ++listed;
    if (listed == 1 && function == "clGetDeviceInfo") {
      switch (static_cast<cl_uint>(words[1])) {
        case CL_DEVICE_NAME: return answer(words, "AMD Radeon RX 6800 (radeonsi, navi21)");
        case CL_DEVICE_VERSION: return answer(words, mesa_version);
        case CL_DEVICE_EXTENSIONS: return answer(words, "cl_khr_int64_base_atomics");
        case CL_DEVICE_MAX_COMPUTE_UNITS: return answer<cl_uint>(words, 208);
        default: break;
      }
    }
    return rocm(function, words);
  };
}

}  // namespace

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

TEST_CASE("a kernel may have the group that AMD's driver reports for it, above 256 too") {
  const Hooked hooked(amd_card("gfx90a", 64, 1024));
  const Context ctx = card_context();
  CHECK(ctx.plan(ctx.compile(saxpy_source).kernel("saxpy"), Range{1024}.local(1024)).group_size() == 1024);
}

TEST_CASE(
    "the width of a wave is the one that AMD's compiler uses, and costs a build only if it may have been changed") {
  bool wave64 = false;
  std::size_t builds = 0;
  const Hooked hooked([&, card = amd_card("gfx1100", 32)](std::string_view function, const shim::Words& words) {
    if (function == "clBuildProgram") return ++builds, std::optional(wave64 ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS);
    if (function != "clGetProgramBuildInfo") return card(function, words);
    const std::string log = "error: '__builtin_amdgcn_ballot_w32' needs target feature wavefrontsize32";
    return std::optional(answer(words, 3, log.c_str(), log.size() + 1));
  });
  CHECK(card_context().profile().wave_width == 32);
  CHECK(builds == 0);
  for (const char* name : {"GPU_ENABLE_WAVE32_MODE", "AMD_OCL_BUILD_OPTIONS_APPEND"}) {
    const ScopedVariable set(name, "0");
    wave64 = false;
    CHECK(card_context().profile().wave_width == 32);
    wave64 = true;
    CHECK(card_context().profile().wave_width == 64);
  }
}

TEST_CASE("of two drivers for one card the abler is chosen, and one below OpenCL 1.2 never") {
  const ScopedVariable unset("WAVECL_DEVICE", std::nullopt);
  const ScopedVariable one_device("WAVECL_EMULATE", std::nullopt);
  {
    const Hooked hooked(two_drivers("OpenCL 3.0 "));
    CHECK(devices().size() == 2);
    for (const char* selector : {"", "gpu", "amd"}) CHECK(select_devices(selector)[0].profile.name == "gfx1030");
    CHECK(select_devices("radeonsi")[0].profile.compute_units == 208);
  }
  const Hooked hooked(two_drivers("OpenCL 1.1 Mesa 22.3.6"));
  CHECK((devices().size() == 1 && select_devices("all").size() == 1));
  check_error<DeviceError>([] { select_devices("radeonsi"); }, {"OpenCL 1.1", "needs 1.2"});
}

TEST_CASE("each local argument counts from a multiple of 128 bytes, as AMD's driver counts it") {
  const Hooked hooked(amd_card("gfx90a", 64));
  const Context ctx = card_context();
  const Kernel kernel =
      ctx.compile("kernel void k(local char* a, local char* b, global char* out) { *a = 1; *b = 2; *out = *a + *b; }")
          .kernel("k");
  const Range range = Range{1}.local(1);
  CHECK(ctx.plan(kernel, range, local<char>(1), local<char>(65536 - 128)).local_bytes == 65536);
  check_error<ArgumentError>([&] { ctx.plan(kernel, range, local<char>(1), local<char>(65536 - 127)); },
                             {"65,537 bytes of local memory"});
}

TEST_CASE("launches stay right although a kernel's objects share whether an argument is SVM") {
  // What each object was last given for the output, and what the driver has noted for them all.
  std::map<std::uintptr_t, bool> given;
  bool noted = false;
  std::size_t confused = 0;
  const Hooked hooked([&, card = amd_card("gfx90a", 64)](std::string_view function, const shim::Words& words) {
    if (function.starts_with("clSetKernelArg") && static_cast<cl_uint>(words[1]) == 1)
      noted = given[words[0]] = function == "clSetKernelArgSVMPointer";
    if (function == "clEnqueueNDRangeKernel") confused += given[words[1]] != noted;
    return card(function, words);
  });
  const Context ctx = card_context();
  const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
  const std::vector<float> ones(64, 1);
  const std::array inputs{ctx.buffer(ones), ctx.buffer(ones)};
  const auto buffer = ctx.buffer(ones);
  const auto pointer = ctx.malloc_device<float>(64);
  Event last = ctx.copy(pointer, ones.data(), 64);
  for (int round = 0; round < 10; ++round) {
    ctx.launch(saxpy, {64}, inputs[0], buffer, 1);
    last = ctx.launch(saxpy, {64}, inputs[1], pointer, 1, after(last));
  }
  ctx.finish();
  CHECK((given.size() > 1 && confused == 0));
  CHECK(buffer.read()[0] == 11);
}

TEST_CASE("pinned allocations share one queue, and views need no sub-buffer") {
  std::map<std::string, std::size_t, std::less<>> calls;
  const Hooked hooked([&, card = amd_card("gfx90a", 64)](std::string_view function, const shim::Words& words) {
    ++calls[std::string(function)];
    return card(function, words);
  });
  const Context ctx = card_context();
  std::vector<HostMemory<float>> held(50);
  for (HostMemory<float>& memory : held) memory = ctx.pinned<float>(1024);
  CHECK((calls["clEnqueueMapBuffer"] == 50 && calls["clCreateCommandQueue"] == 1));

  const auto data = ctx.buffer(std::vector<float>(4096, 1));
  ctx.launch(ctx.compile(saxpy_source).kernel("saxpy"), {1024}, data.view(1024, 1024), data.view(2048, 1024), 2);
  CHECK((data.read()[2048] == 3 && calls["clCreateSubBuffer"] == 0));
}
