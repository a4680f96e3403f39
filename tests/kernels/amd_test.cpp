#include "cli/amd_compiler.hpp"
#include "kernels/programs.hpp"
#include "program/compiler.hpp"
#include "program/variant.hpp"

using namespace testing;

namespace {

auto compile_or_fail(const detail::SourceSpec& spec, const std::string& target) {
  const auto kernels = cli::compile_for_amd(spec, target);
  REQUIRE_MESSAGE(kernels, "clang-15, clang-19 and rocm-device-libs are needed");
  return *kernels;
}

}  // namespace

TEST_SUITE("amd") {
  TEST_CASE("every built-in kernel compiles and links for CDNA and RDNA, without spills") {
    for (const char* emulation : {"amd-cdna", "amd-rdna"}) {
      const Profile card = cpu_context(emulation).profile();
      for (const auto& [type, look_back] : {std::pair{"float", true}, {"double", true}, {"float", false}}) {
        for (const detail::SourceSpec& spec : builtin_programs(card, type, look_back)) {
          const auto kernels = compile_or_fail(spec, card.architecture);
          CHECK_FALSE(kernels.empty());
          for (const auto& kernel : kernels) {
            INFO(kernel.first, " of ", spec.name, " for ", card.architecture);
            CHECK((kernel.second.spilled == 0 && kernel.second.local_bytes <= card.local_bytes));
          }
        }
      }
    }
  }

  TEST_CASE("a variant of a large kernel is that kernel alone, and compiles without optimisation too") {
    std::string source =
        "kernel void other(global float* a) { *a = 1; }\nkernel void k(global float* a, constant float* b) {";
    for (int i = 0; i < 300; ++i) source += "a[get_global_id(0)] += sin(a[" + std::to_string(i) + "]) * b[0];";
    const detail::Preprocessed program = detail::preprocess({{"k.cl", {}, source + "}", {}}});
    detail::KernelInfo kernel;
    kernel.name = "k";
    kernel.parameters = {{"a", "", ParameterKind::global, {}}, {"b", "", ParameterKind::constant, {}}};
    const std::string variant =
        detail::variant_source(program, detail::Analysis(program.tokens), kernel, {true, 1, true});
    const auto kernels = compile_or_fail({"k.cl", {}, variant, {.options = "-cl-opt-disable"}}, "gfx90a");
    CHECK((kernels.contains("k") && !kernels.contains("other")));
  }

  TEST_CASE("the cross-compilation notices an undefined symbol and a spill") {
    check_error<BuildError>(
        [] {
          compile_or_fail({"k.cl", {}, "int absent(void); kernel void k(global int* a) { *a = absent(); }", {}},
                          "gfx90a");
        },
        {"absent"});
    const char* hoarder =
        "kernel void k(global int* a) { int v[900]; for (int i = 0; i < 900; ++i) v[a[i]] = i; *a = v[a[1]]; }";
    CHECK(compile_or_fail({"k.cl", {}, hoarder, {}}, "gfx90a").at("k").spilled > 0);
  }

  TEST_CASE("the model's limit of local memory agrees with clang's") {
    const std::string source =
        "kernel __attribute__((reqd_work_group_size(256, 1, 1))) void k(global int* a) {"
        "  volatile local int t[KIB * 256]; t[*a] = 1; *a = t[a[1]]; }";
    // The other targets may get clang 15, whose model leaves out the waves of a group.
    for (const char* target : {"gfx942", "gfx1100"}) {
      for (const std::size_t kib : {4, 9, 16, 22, 33, 64}) {
        const auto resources = compile_or_fail({"k.cl", {}, source, {.defines = {{"KIB", kib}}}}, target).at("k");
        INFO(std::string(target), " with ", kib, " KiB");
        CHECK(resources.local_bytes == kib << 10);
        CHECK(occupancy(target, {256, resources.registers, kib << 10}).waves == 4 * resources.waves_per_simd);
      }
    }
  }

  TEST_CASE("the model's limit of registers agrees with clang's") {
    std::string source;
    for (const int highest : {20, 40, 63, 64, 80, 100, 127, 128, 170, 255}) {
      const std::string number = std::to_string(highest);
      source.append("kernel void k")
          .append(number)
          .append("(void) { __asm__ volatile(\"\" ::: \"v")
          .append(number)
          .append("\"); }\n");
    }
    for (const char* target : {"gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100"}) {
      for (const auto& [name, resources] : compile_or_fail({"k.cl", {}, source, {}}, target)) {
        const std::size_t registers = resources.registers;
        INFO(std::string(target), " with ", registers, " registers");
        CHECK(occupancy(target, {occupancy(target, {}).wave_width, registers}).waves == 4 * resources.waves_per_simd);
      }
    }
  }
}
