#include <regex>

#include "adapt/contexts.hpp"
#include "algorithms/cases.hpp"
#include "command/command.hpp"

using namespace testing;

TEST_SUITE("runtime") {
  // The digests and sizes in the fixture are as WaveCL 1.0 stored them. Its groups were set to one that any device has.
  TEST_CASE("tunings that release 1.0 stored still apply to the same kernels") {
    const std::filesystem::path fixture = environment("WAVECL_SOURCE") + "/tests/fixtures/tunings-1";
    const TempDir dir;
    std::filesystem::copy(fixture, dir.path / "moved", std::filesystem::copy_options::recursive);
    const Context ctx({.cache_dir = dir.path / "cache"});
    const Profile& profile = ctx.profile();
    const std::string device = profile.name + (profile.emulated.empty() ? "" : " as " + profile.emulated);
    const std::string results = std::regex_replace(slurp(fixture / "results.json"), std::regex("DEVICE"), device);
    load_tunings(ctx, dir.write("results.json", std::regex_replace(results, std::regex("DRIVER"), profile.driver)));

    const Configuration scan = parameters_of(ctx, "scan");
    CHECK((scan.at("CHUNK") == 4096 && scan.at("GROUP") == 256 && scan.at("ITEMS") == 16));

    const std::vector include_dirs{dir.path / "moved/inc"};
    const auto tuned = [&](const Kernel& kernel, const Range& range) {
      const Plan plan = ctx.plan(kernel, range);
      return plan.tuned && plan.group_size() == 32;
    };
    const Program plain = ctx.load(dir.path / "moved/kernels.cl", {.include_dirs = include_dirs});
    CHECK(tuned(plain.kernel("sized"), {4096}));
    CHECK(tuned(plain.kernel("misnamed"), Range{4096}.local(auto_size)));
    CHECK_FALSE(tuned(plain.kernel("scale"), {2048}));

    const BuildOptions options{{{"OTHER", 3}, {"WORK", 2}}, include_dirs, "-cl-mad-enable"};
    const Kernel scale = ctx.load(dir.path / "moved/kernels.cl", options).kernel("scale");
    CHECK(tuned(scale, {2048}));
    CHECK(tuned_parameters(ctx, scale, {2048}) == Configuration{{"WORK", 4}});
    CHECK(tuned(scale.program().with({{"WORK", 4}}).kernel("scale"), {1024}));
    CHECK_FALSE(tuned_parameters(ctx, scale.program().with({{"OTHER", 4}}).kernel("scale"), {2048}));
  }

  TEST_CASE("an adaptation, an algorithm's tuning by length and a capture that release 1.1 stored still apply") {
    const std::filesystem::path fixture = source_file("tests/fixtures/release-1.1");
    const TempDir dir;
    const Context ctx(
        {.device = "cpu", .emulate = "nvidia", .cache_dir = dir.path, .record_graph = true, .adapt = "eager"});
    const auto for_this_device = [&](const char* file) {
      detail::Tuning stored = detail::parse_tunings(slurp(fixture / file)).at(0);
      const detail::Tuning own = detail::Tunings::algorithm_key(ctx.profile(), "");
      stored.device = own.device;
      stored.driver = own.driver;
      return stored;
    };
    load_tunings(ctx, dir.write("algorithm.json", detail::format_tunings({for_this_device("algorithm.json")})));
    CHECK((parameters_of(ctx, "scan", 100).at("ITEMS") == 12 && parameters_of(ctx, "scan", 1 << 30).at("ITEMS") != 12));

    const detail::Tuning decision = for_this_device("adaptation.json");
    detail::Tuning key = decision;
    key.size.clear();
    dir.write("adaptations/" + detail::digest(key.key()) + "-v1.json", detail::format_tunings({decision}));
    const Kernel kernel = ctx.load(fixture / "sums.cl").kernel("sums");
    const Range range = Range{4096}.local(64);
    const auto out = ctx.buffer(std::vector<int>(4096, 1));
    ctx.launch(kernel, range, ctx.buffer(std::vector<int>(4096, 2)), out, 500);
    CHECK_SAME(out.read(), std::vector<int>(4096, 1001));
    // That release compared nothing.
    CHECK(policy_of(ctx).budget.compared() > 0);
    const std::string adaptation = ctx.plan(kernel, range).adaptation;
    CHECK_MESSAGE(adaptation == "adapted: restrict on in, out", adaptation);

    // Its several ids a work-item become a tile, which is stored as one.
    detail::Tuning sharing = decision;
    sharing.parameters["ids"] = 4;
    sharing.parameters["constants"] = sharing.parameters["same_range"] = sharing.parameters["ids_spread"] = 1;
    const TempDir other;
    other.write("adaptations/" + detail::digest(key.key()) + "-v1.json", detail::format_tunings({sharing}));
    for (const char* mode : {"eager", "auto"}) {
      const Context later(
          {.device = "cpu", .emulate = "nvidia", .cache_dir = other.path, .record_graph = true, .adapt = mode});
      const auto sums = later.buffer(std::vector<int>(4096, 1));
      later.launch(later.load(fixture / "sums.cl").kernel("sums"), range, later.buffer(std::vector<int>(4096, 2)), sums,
                   500);
      CHECK_SAME(sums.read(), std::vector<int>(4096, 1001));
      CHECK_MESSAGE(contains(last_adaptation(later),
                             "jammed, with 4 ids a work-item and 64 work-items a group, a group's width apart"),
                    last_adaptation(later));
    }

    const Outcome replay = command(dir, "run --from " + (fixture / "capture").string() + " --print out");
    CHECK_MESSAGE((replay.status == 0 && contains(replay.out, "out is the same as captured")), replay.out, replay.err);
  }

  TEST_CASE("the decisions, the use and the tuning that release 1.2 stores apply") {
    const std::filesystem::path fixture = source_file("tests/fixtures/release-1.2");
    const TempDir dir;
    const Context ctx({.device = "cpu", .emulate = "", .cache_dir = dir.path, .record_graph = true, .adapt = "eager"});
    if (!ctx.profile().emulated.empty() || ctx.profile().vendor != "pocl") return skip("they are PoCL's");
    for (const char* file : {"jammed.json", "mismatch.json"}) {
      detail::Tuning stored = detail::parse_tunings(slurp(fixture / file)).at(0);
      stored.device = ctx.profile().name;
      stored.driver = ctx.profile().driver;
      detail::Tuning key = stored;
      key.size.clear();
      dir.write("adaptations/" + detail::digest(key.key()) + "-v1.json", detail::format_tunings({stored}));
    }
    const Program program = ctx.load(fixture / "kernels.cl");
    const Range range = Range{4096}.local(64);
    const auto out = ctx.buffer(std::vector<int>(4096, 1));
    ctx.launch(program.kernel("sums"), range, ctx.buffer(std::vector<int>(4096, 0)), out, 500);
    CHECK_SAME(out.read(), std::vector<int>(4096, 1 + 499 * 500 / 2));
    CHECK_MESSAGE(contains(last_adaptation(ctx), "rounds = 500, the range 4096; jammed, with 256 ids"),
                  last_adaptation(ctx));
    ctx.launch(program.kernel("queue_up"), range, ctx.buffer<int>(1), out, 1);
    CHECK_MESSAGE(contains(last_adaptation(ctx), "differed, first in element 529 of 'order'"), last_adaptation(ctx));

    // It names its architecture, and so stands in on any processor.
    load_tunings(ctx, fixture / "group.json");
    const Plan plan = ctx.plan(program.kernel("twice"), {4096});
    CHECK((plan.tuned && plan.group_size() == 4096));

    dir.write("usage/sums.use", slurp(fixture / "sums.use"));
    const detail::Use use = detail::Usage(dir.path).load("sums");
    CHECK((use.total == doctest::Approx(0.1183007) && use.latest == use.total));
  }

  TEST_CASE("tuned defines are dropped when a header that a macro names is edited") {
    const TempDir dir;
    const Context ctx({.cache_dir = dir.path});
    const auto load = [&](const std::string& header) {
      dir.write("value.h", header);
      return ctx
          .load(dir.write("k.cl",
                          "#define TEXT(x) #x\n#include TEXT(value.h)\n"
                          "kernel void k(global int* out) { *out = VALUE + 0 * W; }"),
                {.defines = {{"W", 1}}})
          .kernel("k");
    };
    tune(ctx, load("#define VALUE 1"), {Range{1}.local(1), {ctx.buffer<int>(1)}}, {.parameters = {{"W", {1}}}});
    CHECK(tuned_parameters(ctx, load("#define VALUE 1 // the same"), {1}));
    CHECK_FALSE(tuned_parameters(ctx, load("#define VALUE 2"), {1}));
  }
}
