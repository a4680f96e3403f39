#include "command/amd_compiler.hpp"
#include "command/command.hpp"
#include "compiler/parse/parse.hpp"
#include "compiler/passes/run.hpp"
#include "device/wave_probe.hpp"
#include "jam/variants.hpp"
#include "kernels/programs.hpp"
#include "program/compiler.hpp"

using namespace testing;

namespace {

auto compile_or_fail(const detail::SourceSpec& spec, const std::string& target) {
  const auto kernels = cli::compile_for_amd(spec, target);
  REQUIRE_MESSAGE(kernels, "clang-22, lld-22 and rocm-device-libs are needed");
  return *kernels;
}

constexpr const char* ballot_kernel =
    "#include <wavecl/wave.cl>\nkernel void k(global ulong* a) { *a = wave_ballot(*a, 0); }";
constexpr std::array current_targets{"gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"};

/// Every kind of variant of one kernel of 200 statements, by name.
std::map<std::string, std::string> variants_of_a_large_kernel() {
  std::string source =
      "kernel void other(global uint* a) { *a = 1; }\n"
      "static uint mixed(uint x) { return rotate(x, 7U) * 31 + popcount(x); }\n"
      "kernel void k(global uint* a, constant uint* b, int n) { const size_t i = get_global_id(0);";
  for (int i = 0; i < 200; ++i) source += "a[i] += mixed(a[i] + n) ^ b[(a[i] + " + std::to_string(i) + ") % 64];";
  const detail::Preprocessed program = detail::preprocess({{"k.cl", {}, source + "}", {}}});
  const auto tree = detail::parse_tree(program);
  detail::KernelInfo kernel;
  kernel.name = "k";
  kernel.parameters = {{"a", "", ParameterKind::global, type_of<unsigned>()},
                       {"b", "", ParameterKind::constant, type_of<unsigned>()},
                       {"n", "", ParameterKind::value, type_of<int>()}};
  kernel.facts = detail::Analysis(*tree).facts(*tree->find("k"));
  kernel.kernel_class = kernel.facts.kernel_class();
  const auto cut = [&](const detail::Variant& variant) {
    return detail::variant_source({program, kernel, card_profile("gfx90a"), {}, ""}, variant);
  };
  return {{"masked, with offsets", cut({{true}, {1}, {true}})},
          {"adapted",
           cut({.group = {{128, 1, 1}}, .restricted = {1}, .constants = {{{2, 77}}}, .range = {{100'003, 1, 1}}})}};
}

}  // namespace

TEST_SUITE("amd") {
  TEST_CASE("every built-in kernel compiles and links for each current card, without spills") {
    std::size_t turn = 0;
    for (const std::string target : current_targets) {
      ++turn;
      Profile card = card_profile(target);
      // One card takes every form of every algorithm. The others take every third algorithm, in turn.
      const bool thorough = target == "gfx90a" || whole_matrix();
      std::vector<detail::SourceSpec> specs = fill_programs();
      std::set<std::string_view> algorithms;
      const auto add = [&](std::size_t width, bool once_each, bool is_counted = false) {
        for (auto& program : sample_programs(card, width, is_counted)) {
          CHECK(program.group >= 64);
          const auto is_same = [&](const detail::SourceSpec& spec) { return spec.bytes == program.spec.bytes; };
          const bool is_first = algorithms.insert(program.algorithm).second;
          if (!thorough && (algorithms.size() + turn) % 3 != 0) continue;
          if ((is_first || !once_each) && std::ranges::none_of(specs, is_same)) specs.push_back(program.spec);
        }
      };
      add(4, !thorough);
      if (thorough) {
        algorithms.clear();
        add(8, true);
        algorithms.clear();
        add(4, true, true);
        card.forward_progress = false;
        add(4, false);
      }
      CHECK(specs.size() >= (thorough ? 70 : 9));
      for (const detail::SourceSpec& spec : specs) {
        const auto kernels = compile_or_fail(spec, target);
        CHECK_FALSE(kernels.empty());
        for (const auto& kernel : kernels) {
          INFO(kernel.first, " for ", target, " of ", spec.bytes);
          CHECK((kernel.second.spilled == 0 && kernel.second.local_bytes <= 65536));
        }
      }
    }
  }

  TEST_CASE("the defaults of CDNA and RDNA keep half of a unit's waves resident") {
    for (const std::string target : {"gfx90a", "gfx1030"}) {
      std::set<std::string_view> wanted{"scan", "select", "sort"};
      for (const auto& program : sample_programs(card_profile(target), 4)) {
        if (wanted.erase(program.algorithm) == 0) continue;
        const std::size_t group = program.group;
        CHECK(group == (program.algorithm == "sort" ? 512 : 256));
        for (const auto& kernel : compile_or_fail(program.spec, target)) {
          INFO(kernel.first, " for ", target);
          CHECK(occupancy(target, {group, kernel.second.registers, kernel.second.local_bytes}).occupancy >= 0.5);
        }
      }
      CHECK(wanted.empty());
    }
  }

  TEST_CASE("a variant of a large kernel is that kernel alone, and compiles with and without optimisation") {
    std::size_t turn = 0;
    for (const auto& variant : variants_of_a_large_kernel()) {
      // The cards take turns, in an order that gives each family both variants.
      ++turn;
      for (const std::string target : current_targets) {
        if (++turn % 2 == 0 && !whole_matrix()) continue;
        INFO(variant.first, " for ", target);
        const auto optimised = compile_or_fail({"k.cl", {}, variant.second, {}}, target);
        CHECK((optimised.contains("k") && !optimised.contains("other") && optimised.at("k").spilled == 0));
        // Without optimisation every variable is in scratch memory.
        CHECK(
            compile_or_fail({"k.cl", {}, variant.second, {.options = "-cl-opt-disable -O0"}}, target).at("k").spilled >
            0);
      }
    }
  }

  TEST_CASE("the jammed variants that a card gets first compile without spills, at both widths of a wave") {
    for (const std::string target : {"gfx90a", "gfx1100"}) {
      for (const auto& variant : jammed_for(card_profile(target))) {
        INFO(variant.first, " for ", target);
        CHECK(compile_or_fail({"k.cl", {}, variant.second, {}}, target).at(variant.first).spilled == 0);
      }
    }
  }

  TEST_CASE("a card of 32 lanes that is compiled for 64 fails the probe, and the ballot") {
    for (const std::string& source : {std::string(detail::wave32_probe), std::string(ballot_kernel)}) {
      CHECK(compile_or_fail({"k.cl", {}, source, {}}, "gfx1100").size() == 1);
      check_error<BuildError>(
          [&] {
            compile_or_fail({"k.cl", {}, source, {.options = "-mwavefrontsize64"}}, "gfx1100");
          },
          {"wavefrontsize32"});
    }
  }

  TEST_CASE("the ballot of a compiler before clang 16 builds for the right width alone") {
    const TempDir dir;
    const auto file = dir.write("k.cl", ballot_kernel);
    const auto builds = [&](const std::string& target, const std::string& width) {
      return cli::run_process({.command = {"clang-14", "-target", "amdgcn-amd-amdhsa", "-mcpu=" + target, "-nogpulib",
                                           "-S", "-o", dir.path / "k.s", "-I" + source_file("kernels"),
                                           "-DWAVECL_WAVE_AMDGCN", "-DWAVECL_WAVE_WIDTH=" + width, file},
                               .errors = dir.path / "errors"}) == 0;
    };
    CHECK((builds("gfx90a", "64") && builds("gfx1030", "32")));
    CHECK((!builds("gfx90a", "32") && contains(slurp(dir.path / "errors"), "WAVECL_AVOID=waves")));
  }

  TEST_CASE("a wait sleeps, and is bounded unless a caller's code may be what it waits for") {
    const TempDir dir;
    const auto file = dir.write("k.cl",
                                "#include <wavecl/tile/status.cl>\nkernel void k(global uint* a) { uint patience = 0; "
                                "while (wavecl_load_status(a) == 0) wavecl_keep_waiting(&patience); }");
    const auto assembly = [&](const std::string& define) {
      REQUIRE(cli::run_process(
                  {.command = {"clang-14", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx908", "-nogpulib", "-S", "-o",
                               dir.path / "k.s", "-I" + source_file("kernels"), "-DWAVECL_WAVE_AMDGCN",
                               "-DWAVECL_WAVE_WIDTH=64", "-DTILE_GROUP=64", "-DTILE_ITEMS=1", define, file}}) == 0);
      return slurp(dir.path / "k.s");
    };
    const std::string brief = assembly("-DWAVECL_WORK_IS_BRIEF");
    const std::string open = assembly("-DUNUSED");
    CHECK((contains(brief, "s_sleep") && contains(brief, "s_trap")));
    CHECK((contains(open, "s_sleep") && !contains(open, "s_trap")));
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
    for (const char* target : current_targets) {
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
    for (const char* target : {"gfx906", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"}) {
      for (const auto& [name, resources] : compile_or_fail({"k.cl", {}, source, {}}, target)) {
        const std::size_t registers = resources.registers;
        INFO(std::string(target), " with ", registers, " registers");
        CHECK(occupancy(target, {occupancy(target, {}).wave_width, registers}).waves == 4 * resources.waves_per_simd);
      }
    }
  }
}
