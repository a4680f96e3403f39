// Real applications from PyPI, with their own loaders and their own caches of binaries.

#include "layer/scenes.hpp"

using namespace testing;

TEST_SUITE("applications") {
  TEST_CASE("PyOpenCL and OpenCV give the same results when their kernels are adapted") {
    for (const std::string name : {"pyopencl", "opencv"}) {
      const TempDir dir;
      const std::string script = source_file("tools/bench/programs/with_" + name + ".py");
      const std::string program =
          fmt::format("{} -B {} {}", environment("WAVECL_PYTHON"), script, real_gpu() ? "gpu" : "small");
      const auto run = [&](const char* mode) {
        const Outcome outcome = command(dir, "adapt --json --report %/report -- " + program,
                                        {{"WAVECL_ADAPT", mode},
                                         {"XDG_CACHE_HOME", dir.path},
                                         {"WAVECL_CACHE_DIR", dir.path / "cache"},
                                         {"WAVECL_AVOID", "program-cache"}});
        REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
        return outcome.out.substr(outcome.out.find("result"));
      };
      // The second run has the application's binaries of the first.
      const std::string as_written = run("off");
      CHECK(run("eager") == as_written);
      const auto report = nlohmann::json::parse(slurp(dir.path / "report"));
      INFO(report.dump());
      CHECK(any_has(report["kernels"], "how", "adapted: "));
      CHECK_FALSE(any_has(report["kernels"], "how", "has not been seen"));
    }
  }

  TEST_CASE("the benchmark of whole programs runs, and compares their results") {
    const TempDir dir;
    const Outcome run = command(dir, "bench programs --only small,eliminate --rounds 1 --json");
    REQUIRE_MESSAGE(run.status == 0, run.err);
    CHECK(any_has(run.json()["rows"], "name", "eliminate, fourth process"));
  }
}
