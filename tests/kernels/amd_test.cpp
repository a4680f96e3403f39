#include "cli/amd_compiler.hpp"
#include "runtime.hpp"
#include "support/internals.hpp"
#include "testing.hpp"

using namespace testing;

namespace {

/// Each built-in file, with the defines that the host gives it for one element type on an AMD card.
std::vector<detail::SourceSpec> amd_programs(const Profile& card, const std::string& type, bool look_back) {
  detail::Tunings tunings({}, "off");
  const bool wide = type == "double";
  const std::string bits = wide ? "ulong" : "uint";
  std::vector<detail::SourceSpec> programs;
  const auto add = [&](const std::string& file, const std::string& tuning, std::vector<Define> defines) {
    for (const auto& [name, value] : tunings.find_algorithm(card, tuning))
      defines.emplace_back(name, name == "ITEMS" && wide ? std::max<std::int64_t>(value / 2, 4) : value);
    defines.insert(defines.begin(), {{"T", type}, {"LOOK_BACK", look_back}, {"WIDE", wide}});
    programs.push_back({file, {}, "#include <wavecl/algorithms/" + file + ".cl>", {.defines = defines}});
  };
  add("scan", "scan", {{"OPERATION", "a + b"}, {"EXCLUSIVE", wide}, {"T_BITS", bits}});
  add("select", "select", {{"EXPRESSION", "x < 3"}, {"REJECTED", look_back ? int{wide} : 2}});
  add("radix", wide ? "sort_by_key" : "sort",
      {{"T", bits}, {"KEY_BYTES", wide ? 8 : 4}, {"FLOAT_KEYS", wide}, {"PAIRS", wide}, {"V", "uint"}});
  if (!look_back) return programs;
  for (const char* file : {"reduce", "axis"}) add(file, file, {{"OPERATION", "a + b"}});
  add("prepend", "transform", {{"OPERATION", "a + b"}});
  add("extremum", "reduce", {{"GREATEST", 1}});
  add("transform", "transform", {{"A", type}, {"B", type}, {"BINARY", wide}, {"EXPRESSION", wide ? "a * b" : "x + 2"}});
  add("reverse", "reverse", {});
  add("fill", "transform", wide ? std::vector<Define>{{"WORD", "uint"}, {"WORDS", 3}} : std::vector<Define>{});
  add("quicksort", "quicksort", {{"EXPRESSION", "a < b"}, {"CAPACITY", wide ? 2048 : 4096}});
  add("sliding", "sliding", {{"REMAINDER", 1}, {"NARROW", 0}, {"SHORT_WINDOW", 256}});
  add("stencil", "stencil",
      {{"TAPS(F)", "F(0, -1, 0.2f) F(-1, 0, 0.2f) F(0, 0, 0.2f) F(1, 0, 0.2f) F(0, 1, 0.2f)"},
       {"RADIUS_X", 1},
       {"RADIUS_Y", 1},
       {"COLUMNS", 4},
       {"LARGE_MASK", 0}});
  return programs;
}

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
        for (const detail::SourceSpec& spec : amd_programs(card, type, look_back)) {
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
