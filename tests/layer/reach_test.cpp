// The layer sees a program whatever its loader, and however it builds and launches its kernels.

#include "layer/scenes.hpp"

using namespace testing;

namespace {

const std::map<std::string, std::string> eager{{"WAVECL_ADAPT", "eager"}};

/// Checks that a scene prints the same as alone, and that each of its launches was adapted.
void check_adapted(const TempDir& dir, const std::string& name) {
  const Outcome alone = run_alone(dir, name);
  const Reported under = run_under(dir, "adapt", name, eager);
  INFO(name, ": ", alone.err, under.err, under.report.dump());
  CHECK((alone.status == 0 && under.status == 0 && under.out == alone.out));
  CHECK(any_has(under.report["kernels"], "how", "adapted: "));
  CHECK_FALSE(any_has(under.report["kernels"], "how", "passed through"));
}

void check_captured(const TempDir& dir, const std::string& name) {
  const Reported under = run_under(dir, "capture --out %/captures", name);
  REQUIRE_MESSAGE(under.report["captured"].size() == 1, under.report.dump());
  const Outcome replay = command(dir, "run --from %/captures/sums --print out");
  CHECK_MESSAGE(contains(replay.out, "out is the same as captured"), replay.err);
}

}  // namespace

TEST_SUITE("layer") {
  TEST_CASE("a loader that is opened and closed, and one that is part of the program, are followed") {
    const TempDir dir;
    for (const std::string& way : {std::string("opened"), driver_file()}) {
      for (const std::string words : {"profile", "adapt"}) {
        // The system's loader leaves its list of drivers behind when it is closed.
        const Outcome run = command(
            dir, fmt::format("{} --json --report %/report -- {} {}", words, built_program("wavecl-own-loader"), way),
            {{"LSAN_OPTIONS", "detect_leaks=0"}});
        const auto report = nlohmann::json::parse(slurp(dir.path / "report"));
        CHECK_MESSAGE((run.status == 0 && run.out == "42\n" && any_has(report["kernels"], "name", "answer")), way,
                      run.err, report.dump());
      }
    }
  }

  TEST_CASE("with two drivers, each makes its own contexts") {
    const TempDir dir;
    const std::string second = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
    if (!real_gpu() && !std::filesystem::exists(second)) return skip("there is no second driver");
    dir.write("vendors/first.icd", driver_file());
    dir.write("vendors/second.icd", real_gpu() ? "libpocl.so.2" : second);
    for (const char* words : {"profile", "adapt"}) {
      const Reported under =
          run_under(dir, words, "every-platform",
                    {{"OCL_ICD_VENDORS", dir.path / "vendors/"}, {"LSAN_OPTIONS", "detect_leaks=0"}});
      CHECK_MESSAGE((under.status == 0 && under.out.starts_with("1111") && !contains(under.out, "0")), under.err);
    }
  }

  TEST_CASE("a program that loads its own binary is adapted and captured once its source has been seen") {
    const TempDir dir;
    run_alone(dir, "kept-binary");
    CHECK(any_has(run_under(dir, "adapt", "kept-binary", eager).report["kernels"], "how",
                  "its source has not been seen"));
    std::filesystem::remove(dir.path / "kept.bin");
    run_under(dir, "adapt", "kept-binary");
    check_adapted(dir, "kept-binary");
    check_captured(dir, "kept-binary");
  }

  TEST_CASE("a program that compiles and links in steps is adapted and captured") {
    const TempDir dir;
    check_adapted(dir, "linked");
    check_captured(dir, "linked");
  }

  TEST_CASE("callbacks, images and many ranges let no launch pass through") {
    for (const std::string name : {"callbacks", "many-ranges"}) check_adapted(TempDir(), name);
    if (!shared_context().profile().images) return skip("the device has no images");
    check_adapted(TempDir(), "images");
  }

  TEST_CASE("command buffers are named as not followed") {
    const TempDir dir;
    const Reported under = run_under(dir, "profile", "command-buffers");
    if (under.out == "0") return skip("the driver has no command buffers");
    CHECK(contains(under.report["notes"].dump(), "command buffers"));
  }
}
