#include <csignal>

#include "layer/scenes.hpp"

using namespace testing;

namespace {

bool has_other_groups(const nlohmann::json& kernels) {
  return any_has(kernels, "how", "groups of ") || any_has(kernels, "how", "work-items a group");
}

}  // namespace

TEST_SUITE("layer") {
  TEST_CASE("a program prints the same under each command") {
    for (const std::string name : {"habits", "queries", "counts", "threads", "held-back", "opaque", "forking"}) {
      const TempDir dir;
      std::map<std::string, std::string> variables{{"WAVECL_ADAPT", "eager"}};
      // In a forked child, the search for leaks prints the numbers of the threads that it misses.
      if (name == "forking") variables["LSAN_OPTIONS"] = "detect_leaks=0";
      const Outcome alone = run_alone(dir, name, variables);
      REQUIRE_MESSAGE(alone.status == 0, name, ": ", alone.err);
      // The second run of `adapt` has the first one's cache.
      for (const std::string words : {"profile", "capture --out %/captures", "adapt", "adapt --preload"}) {
        const Reported under = run_under(dir, words, name, variables);
        INFO(words, " ", name, ": ", under.report.dump());
        CHECK((under.status == 0 && under.report["processes"] == 1 && under.report["notes"].empty()));
        CHECK(under.out == alone.out);
        CHECK(under.err == alone.err);
        if (!words.starts_with("adapt")) continue;
        if (name == "habits")
          CHECK(any_has(under.report["kernels"], "how", "adapted: restrict on in, out; constants rounds = 20"));
        if (name == "queries") CHECK(has_other_groups(under.report["kernels"]));
        if (name == "held-back") CHECK(any_has(under.report["kernels"], "how", "user event"));
        if (name == "opaque") CHECK_FALSE(any_has(under.report["kernels"], "how", "passed through"));
        if (name == "queries") CHECK(under.report["cached_builds"] == (words == "adapt" ? 0 : 1));
      }
    }
  }

  TEST_CASE("a kernel that runs in WaveCL's groups may run in the program's at the same time") {
    const TempDir dir;
    // The second run has the first one's builds, and so changes the group while the long launches have only begun.
    for (int run = 0; run < 2; ++run) {
      const Reported under =
          run_under(dir, "adapt", "side-by-side",
                    {{"WAVECL_ADAPT", "eager"}, {"WAVECL_TUNE", "off"}, {"POCL_MAX_PTHREAD_COUNT", "4"}});
      INFO(under.err, under.report.dump());
      CHECK(under.status == 0);
      CHECK(any_has(under.report["kernels"], "how", "out of order"));
      CHECK(has_other_groups(under.report["kernels"]));
    }
  }

  TEST_CASE("options give the same bits as they do alone, those from the driver's environment too") {
    const TempDir dir;
    const auto check_run = [&] {
      const Reported under = run_under(dir, "adapt", "options", {{"WAVECL_ADAPT", "eager"}});
      INFO(under.err, under.report.dump());
      CHECK((under.status == 0 && under.out == run_alone(dir, "options").out));
      CHECK(any_has(under.report["kernels"], "how", "adapted: "));
    };
    {
      const ScopedVariable flags("POCL_EXTRA_BUILD_FLAGS", "-cl-single-precision-constant");
      check_run();
    }
    check_run();
  }

  TEST_CASE("the cache follows a changed include, and an include that could be two files is left to the driver") {
    const TempDir dir;
    const auto run = [&](int expected, int cached) {
      Reported under = run_under(dir, "adapt", "included", {{"WAVECL_ADAPT", "eager"}});
      CHECK(under.out == (expected != 0 ? std::to_string(expected) + "\n" : run_alone(dir, "included").out));
      CHECK(under.report["cached_builds"] == cached);
      return under.report["kernels"];
    };
    dir.write("inc/scale.h", "#define SCALE 2\n");
    run(20, 0);
    run(20, 1);
    dir.write("inc/scale.h", "#define SCALE 3\n");
    run(30, 0);
    dir.write("scale.h", "#define SCALE 4\n");
    CHECK(any_has(run(0, 0), "how", "passed through"));
  }

  TEST_CASE("the exit status, the signals and the children are the program's own") {
    const TempDir dir;
    const auto script = [&](const std::string& text) {
      dir.write("script", text);
      return command(dir, "profile --json -- sh %/script");
    };
    const std::string plain = built_program("wavecl-plain");
    const Outcome twice = script(plain + " wasteful && " + plain + " wasteful; echo done; exit 42");
    const auto report = nlohmann::json::parse(twice.err);
    CHECK((twice.status == 42 && twice.out == "done\n" && report["processes"] == 2 &&
           report["kernels"][0]["launches"] == 1000));
    const Reported killed = run_under(dir, "profile", "killed");
    CHECK((killed.status == 128 + SIGTERM && killed.report["kernels"][0]["launches"] == 500));
    // A signal to the command is passed on. It comes from a third process, as it would from a user.
    const Outcome signalled =
        script("trap 'exit 9' TERM; top=$PPID; (kill -TERM $top); for i in 1 2 3 4 5 6 7 8 9; do sleep 0.3; done");
    CHECK((signalled.status == 9 && contains(signalled.err, "No OpenCL call")));
    check_refusal(command(dir, "adapt -- %/missing"), 127, {"missing", "cannot be run"});
    check_refusal(command(dir, "adapt"), 2, {"-- PROGRAM"});
    check_refusal(command(dir, "adapt -- true", {{"WAVECL_ADAPT", "always"}}), 2, {"WAVECL_ADAPT"});
    check_refusal(command(dir, "profile --report %/no/report -- echo ran"), 1, {"report"});
  }

  TEST_CASE("a profile has the program's own times, its gap and its trace, and no advice for what is done well") {
    const TempDir dir;
    const Reported under = run_under(dir, "profile --trace %/trace", "thrifty", {{"WAVECL_EMULATE", "nvidia"}});
    const auto& report = under.report;
    INFO(report.dump());
    CHECK((report["kernels"].size() == 1 && report["kernels"][0]["launches"] == 10));
    // That on allocation goes by the clock, so a busy machine can earn it.
    for (const auto& advice : report["advice"]) CHECK(advice["kind"] == "allocation");
    CHECK(report["kernels"][0]["seconds"].get<double>() * 1e9 == doctest::Approx(std::stod(under.out)).epsilon(1e-4));
    CHECK((report["devices"][0]["longest_gap_seconds"] >= 0.3 && report["devices"][0]["idle_seconds"] >= 0.3));
    CHECK((report["builds"][0]["count"] == 1 && any_has(report["transfers"], "name", "read")));
    double microseconds = 0;
    const auto trace = nlohmann::json::parse(slurp(dir.path / "trace"));
    for (const auto& event : trace["traceEvents"])
      microseconds += event["name"] == "sums" ? event["dur"].get<double>() : 0;
    CHECK(microseconds * 1e3 == doctest::Approx(std::stod(under.out)).epsilon(1e-3));
  }

  TEST_CASE("a profile advises on each kind of waste") {
    const TempDir dir;
    const auto report = run_under(dir, "profile", "wasteful", {{"WAVECL_EMULATE", "nvidia"}}).report;
    for (const char* kind : {"idle_lanes", "pageable_transfer", "wait_after_launch", "repeated_build"})
      CHECK_MESSAGE(any_has(report["advice"], "kind", kind), kind, " is not in ", report.dump());
    CHECK((report["kernels"][0]["active_lanes"] == 0.25 && report["transfers"][0]["bytes"] == 4 << 20));
    const std::string text = command(dir, "profile -- " + scene("wasteful")).err;
    CHECK((contains(text, "add, 4000 in groups of 8") && contains(text, "is built 2 times")));
  }
}
