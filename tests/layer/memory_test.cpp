// Under `wavecl adapt`, buffers are reused, transfers are staged and the driver starts quickly, and nothing shows it.

#include "layer/scenes.hpp"

using namespace testing;

namespace {

using Variables = std::map<std::string, std::string>;

/// A CPU plays a card, whose large buffers are fresh pages. One heap keeps threads from mapping their own.
Variables on_card(Variables more = {}) {
  more.merge(Variables{{"WAVECL_EMULATE", "nvidia"}, {"MALLOC_MMAP_THRESHOLD_", "1000000"}, {"MALLOC_ARENA_MAX", "1"}});
  return more;
}

/// With small_card.cpp in front of the driver.
Variables on_small_card(const TempDir& dir, Variables more = {}) {
  const auto folder = std::filesystem::path(built_program("wavecl-plain")).parent_path() / "../lib/small-card";
  dir.write("vendors/card.icd", (folder / "libnvidia-opencl.so.1").string());
  more.merge(Variables{{"OCL_ICD_VENDORS", dir.path / "vendors/"}, {"WAVECL_TEST_DRIVER", driver_file()}});
  return on_card(std::move(more));
}

Outcome play_alone(const TempDir& dir, unsigned seed, const std::string& steps, const std::string& fault = "none") {
  const cli::Spawn spawn{{built_program("wavecl-call-sequences"), std::to_string(seed), steps, fault},
                         on_card(),
                         dir.path / "out",
                         dir.path / "err"};
  const int status = cli::run_process(spawn);
  return {status, slurp(spawn.output), slurp(spawn.errors)};
}

/// The logs are too long to read side by side.
std::string first_difference(const std::string& got, const std::string& expected) {
  if (got == expected) return "none";
  const auto at = std::ranges::mismatch(got, expected).in1;
  const auto line =
      static_cast<std::size_t>(std::find(std::make_reverse_iterator(at), got.rend(), '\n').base() - got.begin());
  const auto text = [&](const std::string& log) { return log.substr(line, log.find('\n', line) - line); };
  return fmt::format("line {} is '{}', not '{}'", 1 + std::count(got.begin(), at, '\n'), text(got), text(expected));
}

bool has_own_allocator() { return dlsym(RTLD_DEFAULT, "__sanitizer_get_heap_size") != nullptr; }

}  // namespace

TEST_SUITE("layer-memory") {
  TEST_CASE("random calls on several queues and threads give the results, statuses and answers of the driver") {
    const auto first = static_cast<unsigned>(std::stoul("0" + environment("WAVECL_TEST_SEED"))) * 3;
    const std::string steps = has_own_allocator() ? "25" : real_gpu() ? "400" : "100";
    for (unsigned seed = first; seed < first + 3; ++seed) {
      const TempDir dir;
      const Outcome alone = play_alone(dir, seed, steps);
      REQUIRE_MESSAGE(alone.status == 0, "seed ", seed, ": ", alone.err);
      const Outcome under = command(dir,
                                    fmt::format("adapt --json --report %/report -- {} {} {}",
                                                built_program("wavecl-call-sequences"), seed, steps),
                                    on_card({{"WAVECL_CACHE_DIR", dir.path / "cache"}}));
      REQUIRE_MESSAGE(under.status == 0, "seed ", seed, ": ", under.err);
      CHECK_MESSAGE(first_difference(under.out, alone.out) == "none", "seed ", seed);
      const auto report = nlohmann::json::parse(slurp(dir.path / "report"));
      CHECK_MESSAGE((report["reused_buffers"]["count"] > 0 && report["staged_transfers"]["count"] > 0), report.dump());
    }
  }

  TEST_CASE("those calls catch a buffer that is reused too early, and a write that is captured too early") {
    if (has_own_allocator()) return skip("the faults are races");
    for (const std::string fault : {"early-reuse", "early-capture"}) {
      const Outcome run = play_alone(TempDir(), 0, "2000", fault);
      CHECK_MESSAGE((run.status == 1 && (contains(run.err, "than the model") || contains(run.err, "whole"))), fault,
                    run.err);
    }
  }

  TEST_CASE("each path can be avoided, and a fork disturbs neither") {
    const TempDir dir;
    const Outcome alone = run_alone(dir, "frames");
    for (const std::string avoided : {"", "reuse", "pinned", "all"}) {
      const Reported under =
          run_under(dir, "adapt", "frames", on_card({{"WAVECL_AVOID", avoided}, {"LSAN_OPTIONS", "detect_leaks=0"}}));
      INFO(avoided, under.report.dump());
      CHECK((under.status == 0 && under.out == alone.out));
      CHECK((under.report["reused_buffers"]["count"] > 0) == (avoided.empty() || avoided == "pinned"));
      CHECK((under.report["staged_transfers"]["count"] > 0) == (avoided.empty() || avoided == "reuse"));
    }
    if (real_gpu()) return;
    const Reported on_cpu = run_under(dir, "adapt", "frames", {{"LSAN_OPTIONS", "detect_leaks=0"}});
    CHECK((on_cpu.report["reused_buffers"]["count"] == 0 && on_cpu.report["staged_transfers"]["count"] == 0));
  }

  TEST_CASE("a release still waits for a read, where the driver's does") {
    CHECK(run_under(TempDir(), "adapt", "careless", on_card()).out == "1111");
  }

  TEST_CASE("spare buffers neither keep a context alive nor show in its count") {
    const TempDir dir;
    CHECK(run_under(dir, "adapt", "ended-context", on_card()).out == run_alone(dir, "ended-context").out);
    dir.write("ask", "");
    CHECK(run_under(dir, "adapt", "ended-context", on_card()).out == run_alone(dir, "ended-context").out);
  }

  TEST_CASE("the write that has filled a new buffer does not show in its count") {
    if (real_gpu()) return skip("it plays a card on a CPU");
    const TempDir dir;
    const Reported under = run_under(dir, "adapt", "references", on_small_card(dir));
    CHECK_MESSAGE(under.report["staged_transfers"]["count"] == 2, under.report.dump());
    CHECK(under.out == "11");
  }

  TEST_CASE("spare buffers are few, and go when they are not used") {
    if (real_gpu() || has_own_allocator()) return skip("it watches the C library's memory");
    const TempDir dir;
    std::array<std::size_t, 3> grown{};
    std::istringstream(run_under(dir, "adapt", "growing", on_card()).out) >> grown[0] >> grown[1] >> grown[2];
    // Alone, it holds 16 MiB at a time.
    CHECK((grown[0] <= 16 * 5 / 4 + 64 && grown[1] >= 16 && grown[2] <= 8));
  }

  TEST_CASE("spare buffers go before an allocation fails, be that at a buffer's creation or at its first use") {
    if (real_gpu()) return skip("it plays a small card on a CPU");
    const TempDir dir;
    for (const auto& way :
         {std::pair{Variables{}, "clCreateBuffer"}, {Variables{{"WAVECL_TEST_LAZY", "1"}}, "clEnqueueFillBuffer"}}) {
      const Reported under = run_under(dir, "adapt", "cramped", on_small_card(dir, way.first));
      CHECK_MESSAGE((under.out == "all fitted\n" && under.status == 1 && contains(under.err, way.second)), under.err);
    }
  }

  TEST_CASE("the driver gets one connection once a command line is known to hold one queue, and never after two") {
    const TempDir dir;
    const Variables variables = real_gpu() ? on_card() : on_small_card(dir);
    const auto is_quick = [&](Variables more = {}) {
      more.insert(variables.begin(), variables.end());
      const Reported under = run_under(dir, "adapt", "two-queues", more);
      const bool is_said = under.report["quick_starts"] == 1;
      if (!real_gpu()) CHECK_MESSAGE(contains(under.err, "connections: 1") == is_said, under.err);
      return is_said;
    };
    CHECK_FALSE(is_quick());
    CHECK(is_quick());
    CHECK_FALSE(is_quick({{"WAVECL_AVOID", "quick-start"}}));
    CHECK_FALSE(is_quick({{"CUDA_DEVICE_MAX_CONNECTIONS", "4"}}));
    dir.write("second-queue", "");
    CHECK(is_quick());
    std::filesystem::remove(dir.path / "second-queue");
    CHECK_FALSE(is_quick());
    CHECK_FALSE(is_quick());
  }

  TEST_CASE("a profile's phases add up to the process, and say what adapting takes from each") {
    const TempDir dir;
    const nlohmann::json report =
        run_under(dir, "profile", "frames", on_card({{"LSAN_OPTIONS", "detect_leaks=0"}})).report;
    INFO(report.dump());
    double sum = 0;
    for (const char* phase : {"start", "build", "allocate", "transfer", "kernel", "host", "exit"}) {
      CHECK_MESSAGE(report["phases"][phase] > 0, phase);
      sum += report["phases"][phase].get<double>();
    }
    CHECK((report["phases"].size() == 7 && sum == doctest::Approx(report["seconds"].get<double>())));
    for (const char* phase : {"start", "allocate", "transfer", "exit"})
      CHECK_MESSAGE((report["adapt_saves"][phase] > 0 && report["adapt_saves"][phase] < report["phases"][phase]),
                    phase);
    REQUIRE(report["allocations"].size() == 2);
    for (const nlohmann::json& each : report["allocations"])
      CHECK((each["count"] == 6 && each["bytes"] == 48'000'000 && each["repeated"] == 5));
    CHECK(any_has(report["advice"], "text", "`wavecl adapt`, which saves"));
  }
}
