#include "device/discovery.hpp"
#include "testing.hpp"

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

using namespace testing;

namespace {

detail::FoundDevice found_device(const std::string& index, const std::string& name, const std::string& vendor,
                                 DeviceKind kind) {
  detail::FoundDevice device;
  device.index = index;
  device.profile.name = name;
  device.profile.vendor = vendor;
  device.profile.kind = kind;
  return device;
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("selection prefers a discrete GPU, and takes kinds, vendors, indices, names and lists") {
    const std::vector found{found_device("0:0", "cpu-AMD EPYC", "pocl", DeviceKind::cpu),
                            found_device("1:0", "Iris", "intel", DeviceKind::gpu),
                            found_device("2:0", "NVIDIA H100", "nvidia", DeviceKind::gpu),
                            found_device("2:1", "NVIDIA H100", "nvidia", DeviceKind::gpu)};
    const std::vector<std::pair<std::string, std::vector<std::size_t>>> cases{{"", {2}},
                                                                              {"gpu", {2}},
                                                                              {"CPU", {0}},
                                                                              {"2:1", {3}},
                                                                              {"iris", {1}},
                                                                              {"nvidia,nvidia", {2, 3}},
                                                                              {"gpu, cpu", {2, 0}},
                                                                              {"all", {2, 3, 1, 0}}};
    for (const auto& [selector, expected] : cases) CHECK(detail::match_selector(found, selector) == expected);
    check_error<DeviceError>([&] { detail::match_selector(found, "amd"); },
                             {"'amd'", "0:0  cpu-AMD EPYC", "2:1  NVIDIA H100", "ROCm"});
    check_error<DeviceError>([&] { detail::match_selector({}, ""); }, {"No OpenCL platform", "pocl-opencl-icd"});
  }

  TEST_CASE("only PoCL before 7, on a CPU, is trusted to round a kernel in one way") {
    const auto quirks_of = [](const std::string& driver, cl_device_type type, bool keeps_denormals = true) {
      detail::DeviceFacts facts;
      facts.reported.platform = "Portable Computing Language";
      facts.reported.driver = driver;
      facts.type = type;
      facts.keeps_denormals = keeps_denormals;
      return detail::model_device(facts, "", "").quirks;
    };
    const detail::Quirks old = quirks_of("3.1", CL_DEVICE_TYPE_CPU);
    CHECK_FALSE((old.fuses_statements || old.vectors_round_apart || old.flushes_denormals));
    CHECK(quirks_of("7.1", CL_DEVICE_TYPE_CPU).vectors_round_apart);
    CHECK(quirks_of("5.0", CL_DEVICE_TYPE_GPU).fuses_statements);
    CHECK(quirks_of("3.1", CL_DEVICE_TYPE_CPU, false).flushes_denormals);
  }

  TEST_CASE("emulation gives a CPU a card's width and limits") {
    CHECK(cpu_context("nvidia").profile().wave_width == 32);
    CHECK(cpu_context("nvidia").profile().local_bytes == 49151);
    CHECK(cpu_context("amd-cdna").profile().wave_width == 64);
    CHECK(cpu_context("amd-rdna").profile().wave_width == 32);
    CHECK(cpu_context("amd-rdna,group=12,wave=8").profile().max_group_size == 12);
    CHECK(cpu_context().profile().kind == DeviceKind::cpu);
    check_error<DeviceError>([] { cpu_context("voodoo"); }, {"voodoo", "amd-cdna"});
    check_error<DeviceError>([] { cpu_context("nvidia,wave=48"); }, {"wave=48"});
  }

  TEST_CASE("a device whose loops end early is chosen only if there is no other") {
    std::vector found{found_device("0:0", "llvmpipe", "other", DeviceKind::cpu),
                      found_device("1:0", "cpu-AMD EPYC", "pocl", DeviceKind::cpu)};
    found[0].profile.compute_units = 8;
    found[0].quirks.ends_loops = true;
    CHECK(detail::match_selector(found, "cpu")[0] == 1);
    CHECK(detail::match_selector(found, "llvmpipe")[0] == 0);
  }

  TEST_CASE("WAVECL_AVOID takes away what it names, and nothing else") {
    const auto profile_with = [](const char* avoid) {
      const ScopedVariable set("WAVECL_AVOID", avoid);
      return cpu_context("nvidia").profile();
    };
    CHECK((profile_with("").forward_progress && profile_with("").svm));
    CHECK((!profile_with("pinned, Look-Back").forward_progress && profile_with("pinned, Look-Back").svm));
    CHECK_FALSE(profile_with("all").svm);
    check_error<DeviceError>([&] { profile_with("waves,luck"); }, {"WAVECL_AVOID", "'luck'", "look-back"});
  }

  TEST_CASE("occupancy names its limit") {
    const auto is = [](const Occupancy& o, std::size_t waves, const std::string& limit) {
      return o.waves == waves && o.limited_by == limit;
    };
    CHECK(is(occupancy("sm_90", {256, 32}), 64, "waves"));
    CHECK(is(occupancy("sm_90", {256, 64}), 32, "registers"));
    CHECK(is(occupancy("sm_90", {32, 16}), 32, "groups"));
    CHECK(is(occupancy("sm_86", {128, 16, 40000}), 8, "local_memory"));
    CHECK(is(occupancy("sm_75", {2048}), 0, "group_size"));
    CHECK(is(occupancy("gfx90a:xnack-", {256, 130}), 12, "registers"));
    CHECK(is(occupancy("gfx906", {64, 24}), 40, "waves"));
    CHECK(is(occupancy("gfx1100", {256, 100}), 48, "registers"));
    CHECK(is(occupancy("gfx950", {256, 32, 40000}), 16, "local_memory"));
    CHECK(occupancy("gfx90a", {32}).active_lanes == 0.5);
    CHECK(occupancy("sm_80", {256, 64}).occupancy == 0.5);
    check_error<ArgumentError>([] { occupancy("sm_1", {}); }, {"sm_1", "gfx1030"});
    CHECK_FALSE(occupancy(cpu_context().profile(), {64}).modelled);
  }

#if __has_include(<cuda_occupancy.h>)
  TEST_CASE("occupancy agrees with cuda_occupancy.h") {
    for (const auto& [capability, threads, kib] : std::vector<std::array<int, 3>>{
             {70, 2048, 96}, {75, 1024, 64}, {80, 2048, 164}, {86, 1536, 100}, {89, 1536, 100}, {90, 2048, 228}}) {
      cudaOccDeviceProp card;
      card.computeMajor = capability / 10;
      card.computeMinor = capability % 10;
      card.maxThreadsPerBlock = 1024;
      card.maxThreadsPerMultiprocessor = threads;
      card.regsPerBlock = card.regsPerMultiprocessor = 65536;
      card.warpSize = 32;
      card.sharedMemPerBlock = card.sharedMemPerBlockOptin = 48 << 10;
      card.sharedMemPerMultiprocessor = static_cast<std::size_t>(kib) << 10;
      card.reservedSharedMemPerBlock = capability >= 80 ? 1024 : 0;
      card.numSms = 1;
      std::mt19937 engine(static_cast<unsigned>(capability));
      std::size_t differences = 0;
      for (int round = 0; round < 5000; ++round) {
        const GroupResources asked{engine() % 1024 + 1, engine() % 255 + 1, engine() % 2 * (engine() % 49153)};
        cudaOccFuncAttributes kernel;
        kernel.maxThreadsPerBlock = 1024;
        kernel.numRegs = static_cast<int>(*asked.registers);
        kernel.sharedSizeBytes = asked.local_bytes;
        const cudaOccDeviceState state;
        cudaOccResult result{};
        REQUIRE(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &card, &kernel, &state,
                                                        static_cast<int>(asked.group_size), 0) == CUDA_OCC_SUCCESS);
        differences += static_cast<int>(occupancy("sm_" + std::to_string(capability), asked).groups) !=
                       result.activeBlocksPerMultiprocessor;
      }
      CHECK(differences == 0);
    }
  }
#endif
}
