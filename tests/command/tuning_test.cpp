#include "command/command.hpp"
#include "formats/npy.hpp"

using namespace testing;

namespace {

Outcome tune_source(const std::string& source, const std::string& launch) {
  const TempDir dir;
  dir.write("k.cl", source);
  return command(dir, "tune %/k.cl k --json " + launch,
                 {{"WAVECL_CACHE_DIR", dir.path / "cache"}, {"WAVECL_ADAPT", "off"}});
}

/// The outcome of each value of the parameter P.
std::map<int, std::string> outcomes_of(const Outcome& outcome) {
  std::map<int, std::string> outcomes;
  const auto report = outcome.json();
  for (const auto& trial : report["trials"]) outcomes[trial["parameters"]["P"]] = trial["outcome"];
  return outcomes;
}

}  // namespace

TEST_SUITE("command") {
  TEST_CASE("a tuned define may set the width of the kernel's vectors") {
    const Outcome tuned = tune_source(R"(
      #if P == 1
      #define V int
      #else
      #define V int4
      #endif
      kernel void k(global V* x) { x[get_global_id(0)] *= 3; })",
                                      "--param P=4,1 --global 8/P --local 1 x=iota:2 --print x");
    CHECK(outcomes_of(tuned) == std::map<int, std::string>{{1, "correct"}, {4, "correct"}});
  }

  TEST_CASE("a parameter that does nothing gets a warning, and one that only sizes the launch does not") {
    const std::string source = "#define P 2\nkernel void k(global int* x) { x[get_global_id(0)] = P; }";
    const std::string launch = " --local 1 x=zeros:8 --global ";
    CHECK(contains(tune_source(source, "--param P=1,2" + launch + "8").err, "the parameter P does nothing"));
    CHECK(contains(tune_source(source, "--param MISSPELT=1,2" + launch + "8").err, "MISSPELT does nothing"));
    CHECK(!contains(tune_source(source, "--param N=1,2" + launch + "8/N").err, "does nothing"));
  }

  TEST_CASE("the tolerance applies to halves and to the floats of a struct, but not to its integers") {
    const std::string launch = "--param P=0,1,2 --global 4 --local 1 x=zeros:4 --tolerance 0.01";
    const std::map<int, std::string> expected{{0, "correct"}, {1, "correct"}, {2, "wrong"}};
    CHECK(outcomes_of(tune_source(
              "kernel void k(global half* x) { vstore_half(P == 2 ? 2 : 1 + P * 0.002f, get_global_id(0), x); }",
              launch)) == expected);
    CHECK(outcomes_of(tune_source(R"(typedef struct { int count; float mean; } S;
      kernel void k(global S* x) { x[get_global_id(0)] = (S){100000 + P / 2, 1 + P * 0.002f}; })",
                                  launch)) == expected);
  }

  TEST_CASE("a kernel that appends atomically is said to vary, and one that prints runs once") {
    const Outcome tuned =
        tune_source("kernel void k(global int* n, global int* list) { list[atomic_inc(n)] = get_global_id(0); }",
                    "--global 1048576 n=0 list=zeros:1048576 --trials 6");
    CHECK_MESSAGE((contains(tuned.err, "varies from run to run") || !contains(tuned.err, "wrong")), tuned.err);
    const TempDir dir;
    dir.write("k.cl", "kernel void k(global int* x) { if (get_global_id(0) == 5) printf(\"five\\n\"); }");
    CHECK(command(dir, "run %/k.cl k --global 4096 x=0", {{"WAVECL_TUNE", "on"}}).out == "five\n");
  }

  TEST_CASE("random data keeps its bounds, a saved array its dtype, and a crash names the kernel") {
    const TempDir dir;
    dir.write(
        "k.cl",
        R"(kernel void k(global int* at, global float* x, global uchar* flags) { x[at[get_global_id(0)]] = 2.5f; })");
    dir.write("flags.npy", detail::format_npy({type_of<std::uint8_t>(), {1, 2}, {1, 0}, "|b1"}));
    const auto outputs = command(dir,
                                 "run %/k.cl k at=random:1000:-3:4 x=random:1000:2:3 flags=@%/flags.npy "
                                 "--global 0 --print at --print x --save flags=%/saved.npy --json")
                             .json()["outputs"];
    const auto [least, most] = std::ranges::minmax(outputs["at"].get<std::vector<int>>());
    const auto [low, high] = std::ranges::minmax(outputs["x"].get<std::vector<double>>());
    CHECK((least == -3 && most == 3 && low >= 2 && low < 2.1 && high > 2.9 && high < 3));
    CHECK(slurp(dir.path / "saved.npy") == slurp(dir.path / "flags.npy"));
    check_refusal(command(dir, "run %/k.cl k --global 1 at=random:1:4:4 x=0 flags=0"), 2, {"random:N:LO:HI"});
    dir.write("empty.npy", detail::format_npy({type_of<float>(), {0}, {}}));
    check_refusal(command(dir, "run %/k.cl k --global 1 at=0 x=@%/empty.npy flags=0 --device cpu"), 1,
                  {"kernel 'k'", "wavecl check"});
  }
}
