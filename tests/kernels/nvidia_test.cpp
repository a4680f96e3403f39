// The algorithms' kernels through the OpenCL compiler of NVIDIA's driver, which needs no card. WAVECL_TEST_NVVM names
// the library that holds it.

#include <dlfcn.h>

#include "jam/variants.hpp"
#include "kernels/programs.hpp"
#include "program/compiler.hpp"

using namespace testing;

namespace {

struct NvidiaOutput {
  std::string log;
  std::string ptx;  ///< Empty if the source does not compile.
};

NvidiaOutput compile_for_nvidia(const detail::SourceSpec& spec, const Profile& card) {
  static void* const library = dlopen(environment("WAVECL_TEST_NVVM").c_str(), RTLD_NOW);
  REQUIRE_MESSAGE(library, "WAVECL_TEST_NVVM must name libnvidia-nvvm.so");
  using Compile = int(const char**, unsigned, const std::size_t*, const char*, char**, char**);
  const auto compile = reinterpret_cast<Compile*>(dlsym(library, "NvCliCompileProgram"));
  REQUIRE((compile != nullptr));
  const std::string source = detail::source_as_written({spec, detail::device_defines(card)}).text;
  const std::string options = "-nv-m64 -cl-nv-cstd=CL1.2 -cl-nv-arch " + card.architecture;
  const char* start = source.c_str();
  const std::size_t length = source.size();
  char* log = nullptr;
  char* ptx = nullptr;
  const bool compiled = compile(&start, 1, &length, options.c_str(), &log, &ptx) == 0;
  return {log ? log : "", compiled ? ptx : ""};
}

/// The kernels inline all that they use, so a call that is left is to something undefined.
bool calls_a_function(const std::string& ptx) { return contains(ptx, "call.uni"); }

/// PTX declares what it could not keep in registers as a "depot".
bool uses_private_memory(const std::string& ptx) { return contains(ptx, "__local_depot"); }

}  // namespace

TEST_SUITE("nvidia") {
  TEST_CASE("every built-in kernel compiles for Hopper, with nothing undefined and its arrays in registers") {
    const Profile card = card_profile("sm_90");
    std::vector<detail::SourceSpec> specs = fill_programs();
    for (const bool is_counted : {false, true}) {
      for (const auto& program : sample_programs(card, 4, is_counted)) specs.push_back(program.spec);
    }
    CHECK(specs.size() >= 25);
    for (const detail::SourceSpec& spec : specs) {
      const NvidiaOutput output = compile_for_nvidia(spec, card);
      INFO(spec.bytes, output.log);
      CHECK(contains(output.ptx, ".entry"));
      CHECK_FALSE(calls_a_function(output.ptx));
      CHECK_FALSE(uses_private_memory(output.ptx));
    }
  }

  TEST_CASE("the jammed variants that Hopper gets first compile, with wide loads where they run ahead") {
    const Profile card = card_profile("sm_90");
    for (const auto& variant : jammed_for(card)) {
      const NvidiaOutput output = compile_for_nvidia({"k.cl", {}, variant.second, {}}, card);
      INFO(variant.first, output.log);
      CHECK(contains(output.ptx, ".entry"));
      CHECK_FALSE(uses_private_memory(output.ptx));
      CHECK(contains(output.ptx, ".v4.f32") == (variant.first != "find_edges"));
    }
  }

  TEST_CASE("a wait for another group has a bound, unless the caller's code may keep that group busy") {
    const Profile card = card_profile("sm_90");
    const auto traps = [&](bool with_callers_code) {
      return contains(compile_for_nvidia(waiting_program(card, with_callers_code), card).ptx, "trap;");
    };
    CHECK(traps(false));
    CHECK_FALSE(traps(true));
  }

  TEST_CASE("NVIDIA's compiler shows an error, an undefined function and an array in memory") {
    const auto ptx_of = [](const std::string& body) {
      const std::string source = "int absent(void); kernel void k(global int* a) {" + body + "}";
      return compile_for_nvidia({"k.cl", {}, source, {}}, card_profile("sm_90")).ptx;
    };
    CHECK(ptx_of("*a = b;").empty());
    CHECK(calls_a_function(ptx_of("*a = absent();")));
    CHECK(uses_private_memory(ptx_of("int v[900]; for (int i = 0; i < 900; ++i) v[a[i]] = i; *a = v[a[1]];")));
  }
}
