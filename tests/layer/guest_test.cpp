// In a program's process the layer is a guest: another process builds for it, and the program runs on if that fails.

#include "layer/scenes.hpp"

using namespace testing;

TEST_SUITE("layer") {
  TEST_CASE("a kernel that is launched once in each process is adapted by the fourth, which starts no child for that") {
    const TempDir dir;
    // This fills the driver's own cache.
    const Outcome alone = run_alone(dir, "once");
    std::vector<nlohmann::json> rows;
    for (int run = 0; run < 4; ++run) {
      const Reported under = run_under(dir, "adapt", "once");
      CHECK((under.status == 0 && under.out == alone.out && under.err == "no children"));
      rows.push_back(under.report["kernels"].at(0));
      finish_builds(dir);
    }
    INFO(nlohmann::json(rows).dump());
    CHECK((rows[0]["seconds"] > 0 && rows[0]["gain"] == 1));
    CHECK((contains(rows[3]["how"].get<std::string>(), "constants divisor = 1") && rows[3]["gain"] > 1.2));
  }

  TEST_CASE("shrinking ranges that are enqueued at once get a variant for each main size, and start no child") {
    const TempDir dir;
    const Outcome alone = run_alone(dir, "shrinking");
    const auto decisions_with = [&](const char* parameter) {
      return std::ranges::count_if(files_in(dir.path / "cache/adaptations"), [&](const std::filesystem::path& file) {
        const nlohmann::json parameters = nlohmann::json::parse(slurp(file))["results"][0]["parameters"];
        return parameters["same_range"] == 0 && parameters[parameter] == 1;
      });
    };
    for (const char* step : {"proposal", "borrowed"}) {
      const Reported under = run_under(dir, "adapt", "shrinking");
      CHECK((under.status == 0 && under.out == alone.out && under.err == "no children"));
      finish_builds(dir);
      CHECK_MESSAGE(decisions_with(step) == 2, step, under.report.dump());
    }
  }

  TEST_CASE("a kernel's use adds up over processes, and nothing is built before it has earned that") {
    const TempDir dir;
    std::vector<double> needs;
    for (int run = 0; run < 2; ++run) {
      const nlohmann::json row =
          run_under(dir, "adapt", "once-briefly", {{"WAVECL_AVOID", "program-cache"}}).report["kernels"].at(0);
      REQUIRE_MESSAGE(row["needs_seconds"] > 0, row.dump());
      needs.push_back(row["needs_seconds"].get<double>() + row["seconds"].get<double>());
      if (run == 1) CHECK(needs[1] < needs[0]);
    }
    CHECK((!std::filesystem::exists(dir.path / "cache/orders") && files_in(dir.path / "cache/binaries").empty()));
  }

  TEST_CASE("a program that uses OpenCL on a worker thread alone ends as it does by itself") {
    const TempDir dir;
    const Outcome alone = run_alone(dir, "on-worker");
    for (const char* mode : {"auto", "eager", "auto"}) {
      const Reported under = run_under(dir, "adapt", "on-worker", {{"WAVECL_ADAPT", mode}});
      CHECK((under.status == 0 && under.out == alone.out));
    }
  }

  TEST_CASE("if the builder crashes, or the card admits only one process, the program runs as written") {
    if (real_gpu()) return skip("it plays a card on a CPU");
    const TempDir planted;
    planted.write("wavecl/adapt/compare.cl", "#pragma clang __debug crash\nkernel void compare(int x) {}\n");
    const std::string card =
        std::filesystem::path(built_program("wavecl-plain")).parent_path() / "../lib/exclusive-card";
    using Variables = std::map<std::string, std::string>;
    for (auto [variables, why] :
         {std::pair{Variables{{"WAVECL_KERNEL_PATH", planted.path}}, "ended with status"},
          {Variables{{"WAVECL_EMULATE", "nvidia"}, {"LD_LIBRARY_PATH", card}}, "admits only one process"}}) {
      const TempDir dir;
      variables["WAVECL_ADAPT"] = "eager";
      const Reported under = run_under(dir, "adapt", "on-worker", variables);
      INFO(under.err, under.report.dump());
      CHECK((under.status == 0 && under.out == run_alone(dir, "on-worker").out));
      CHECK(any_has(under.report["kernels"], "how", why));
    }
  }

  TEST_CASE("a signal to the whole group of processes arrives once") {
    const TempDir dir;
    // The trap runs between the naps, each time that a signal has come.
    dir.write("counter",
              "n=0; trap 'n=$((n + 1))' TERM; (trap '' TERM; sleep 0.2; kill -TERM 0) &\n"
              "i=0; while [ $i -lt 20000 ] || [ $n = 0 ]; do i=$((i + 1)); done; sleep 0.5; echo $n");
    const cli::Spawn spawn{{"setsid", "--wait", built_program("wavecl"), "profile", "--", "sh", dir.path / "counter"},
                           {},
                           dir.path / "out",
                           dir.path / "err"};
    CHECK((cli::run_process(spawn) == 0 && slurp(dir.path / "out") == "1\n"));
  }

  TEST_CASE("a full folder for temporary files is named as the cause") {
    const TempDir dir;
    dir.write("script", fmt::format("mkdir {0}/small && mount -t tmpfs -o size=16k none {0}/small || exit 77\n"
                                    "TMPDIR={0}/small POCL_CACHE_DIR={0}/pocl {1} profile -- {2} command-buffers",
                                    dir.path.string(), built_program("wavecl"), built_program("wavecl-plain")));
    const int status = cli::run_process(
        {{"unshare", "--map-root-user", "--mount", "sh", dir.path / "script"}, {}, dir.path / "out", dir.path / "err"});
    if (status == 77 || slurp(dir.path / "err").starts_with("unshare"))
      return skip("it cannot mount a small file system");
    CHECK_MESSAGE((status == 0 && contains(slurp(dir.path / "err"), "set TMPDIR")), slurp(dir.path / "err"));
  }
}
