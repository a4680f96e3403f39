#include <cmath>

#include "algorithms/cases.hpp"
#include "support/internals.hpp"
#include "testing.hpp"
#include "tune/expected.hpp"
#include "tune/search.hpp"
#include "tune/space.hpp"
#include "tune/tunings.hpp"

using namespace testing;

namespace {

// WORK=4 skips a cell, 8 writes past the end, 16 does not compile; the others are right.
constexpr const char* scale_source = R"(
#if WORK == 16
#error too much
#endif
kernel void scale(global const float* in, global float* out) {
  for (int k = 0; k < (WORK == 4 ? 3 : WORK); ++k) out[get_global_id(0) * WORK + k] = 2 * in[get_global_id(0) * WORK + k];
  if (WORK == 8 && get_global_id(0) == 0) out[in[0] < 1e30f ? 4096 : 0] = 1;
})";

TuneResult tune_saxpy(const Context& ctx, std::size_t n, const TuneOptions& options = {.max_trials = 3}) {
  const auto data = ctx.buffer(random_values<float>(n));
  TuneResult result = tune(ctx, ctx.compile(saxpy_source).kernel("saxpy"), {{n}, {data, data, 2}}, options);
  CHECK_SAME(data.read(), random_values<float>(n));
  return result;
}

bool is_tuned(const Context& ctx, std::size_t n, const std::string& source = saxpy_source) {
  return ctx.plan(ctx.compile(source).kernel("saxpy"), {n}).tuned;
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("tuning leaves the data alone, and later contexts use its result within the size class") {
    const TempDir dir;
    const TuneResult result = tune_saxpy(Context({.cache_dir = dir.path}), 8192);
    CHECK((result.trials.size() == 3 && result.default_seconds > 0 && result.driver_seconds));
    for (const Trial& trial : result.trials) CHECK(trial.outcome == Trial::Outcome::correct);

    const Context later({.cache_dir = dir.path});
    const Kernel saxpy = later.compile(std::string("// moved and commented\n") + saxpy_source).kernel("saxpy");
    CHECK((later.plan(saxpy, {8192}).group == result.best().group && later.plan(saxpy, {8192}).reason == "tuned"));
    CHECK(later.plan(saxpy, {9001}).tuned);
    CHECK_FALSE(later.plan(saxpy, {100'000}).tuned);
    CHECK(later.plan(saxpy, Range{8192}.local(2)).group_size() == 2);
    CHECK_FALSE(is_tuned(later, 8192, "kernel void saxpy(global float* y) { y[get_global_id(0)] = 1; }"));
    CHECK_FALSE(is_tuned(Context({.cache_dir = dir.path, .tune = "off"}), 8192));

    save_tunings(later, dir.path / "shipped.json");
    const std::string text = slurp(dir.path / "shipped.json");
    std::string wide = "\xFF\xFE";
    for (const char c : text) wide += c == '\n' ? std::string("\r\0\n\0", 4) : std::string{c, '\0'};
    const ScopedVariable shipped("WAVECL_TUNINGS", dir.write("données/a b.json", wide).string());
    CHECK(is_tuned(Context({.cache_dir = ""}), 8192));
  }

  TEST_CASE("wrong, overrunning and unbuildable candidates are dropped, and defines need a look-up") {
    const TempDir dir;
    const Context ctx({.cache_dir = dir.path});
    const Kernel scale = ctx.compile(scale_source, {.defines = {{"WORK", 1}}}).kernel("scale");
    const auto in = ctx.buffer(random_values<float>(4096));
    const auto out = ctx.buffer<float>(4096);
    // The output already holds the answer, which must not let a lazy candidate pass.
    ctx.launch(scale, {4096}, in, out);
    const auto launch = [&](const Configuration& c) {
      return Launch{Range{4096 / c.at("WORK")}.local(c.at("WORK") == 32 ? 8192 : 32), {in, out}};
    };
    const TuneResult result = tune(ctx, scale, launch,
                                   {.parameters = {{"WORK", {2, 1, 4, 8, 16, 32, 64}}},
                                    .constraint = [](const Configuration& c) { return c.at("WORK") < 64; }});
    std::map<std::int64_t, std::string> notes;
    for (const Trial& trial : result.trials)
      notes[trial.parameters.at("WORK")] = std::string(to_string(trial.outcome)) + " " + trial.note;
    CHECK((notes.size() == 6 && notes[1] == "correct " && notes[2] == "correct "));
    CHECK(notes[4].starts_with("wrong Element 3 of 'out'"));
    CHECK(notes[8].starts_with("wrong It wrote past the end of 'out'"));
    CHECK((notes[16].starts_with("build_failed") && notes[32].starts_with("launch_failed")));

    const Context later({.cache_dir = dir.path});
    const Kernel other = later.compile(scale_source, {.defines = {{"WORK", 64}}}).kernel("scale");
    CHECK(tuned_parameters(later, other, {4096}) == result.best().parameters);
    CHECK_FALSE(tuned_parameters(later, other, {4098}));
  }

  TEST_CASE("a space that passes the limit only with its group sizes is refused") {
    TuneOptions options;
    for (const char* name : {"A", "B", "C", "D", "E", "F"}) options.parameters[name] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    check_error<ArgumentError>([&] { tune_saxpy(shared_context(), 8192, options); }, {"group sizes", "1,000,000"});
  }

  TEST_CASE("a size tuned for a kernel that sees its group is used only where it was checked") {
    const TempDir dir;
    const Context ctx({.cache_dir = dir.path});
    const Kernel kernel =
        ctx.compile("kernel void k(global int* out) { out[get_global_id(0)] = get_num_groups(0) * get_local_size(0); }")
            .kernel("k");
    tune(ctx, kernel, {{1024}, {poisoned<int>(ctx, 1024)}}, {.max_trials = 2});
    CHECK(ctx.plan(kernel, {1024}).tuned);
    CHECK_FALSE(ctx.plan(kernel, {1536}).tuned);
  }

  TEST_CASE("an interrupted run keeps what it found, and a damaged file is set aside") {
    const TempDir dir;
    const auto interrupt = [](const Trial&, std::size_t done, std::size_t) {
      done == 2 ? throw std::runtime_error("interrupted") : void();
    };
    check_error<std::runtime_error>(
        [&] { tune_saxpy(Context({.cache_dir = dir.path}), 8192, {.progress = interrupt}); }, {"interrupted"});
    CHECK(is_tuned(Context({.cache_dir = dir.path}), 8192));

    const Warnings warnings;
    std::ofstream(files_in(dir.path / "tunings").at(0)) << "{\"format\": \"wavecl-tun";
    const auto newer = dir.write("tunings/newer.json", R"({"format": "wavecl-tunings", "version": 99})");
    CHECK_FALSE(is_tuned(Context({.cache_dir = dir.path}), 8192));
    CHECK((warnings.has("set aside") && warnings.has("Upgrade") && std::filesystem::exists(newer)));
    CHECK(std::ranges::count_if(files_in(dir.path / "tunings"),
                                [](const auto& file) { return slurp(file) == "{\"format\": \"wavecl-tun"; }) == 1);
  }

  TEST_CASE("WAVECL_TUNE=on tunes a free kernel at its first use, which still runs once") {
    const TempDir dir;
    const ScopedVariable mode("WAVECL_TUNE", "on");
    const Context ctx({.cache_dir = dir.path});
    const auto data = ctx.buffer(std::vector<float>(256, 1));
    ctx.launch(ctx.compile(saxpy_source).kernel("saxpy"), {256}, data, data, 2);
    CHECK_SAME(data.read(), std::vector<float>(256, 3));
    CHECK(is_tuned(ctx, 256));
    check_error<ArgumentError>([] { Context({.tune = "maybe"}); }, {"maybe", "off"});
  }

  TEST_CASE("a kernel that writes an image is tuned on a copy") {
    const Context ctx({.cache_dir = ""});
    if (!ctx.profile().images) return skip("the device has no images");
    const Kernel paint = ctx.compile(
                                "kernel void k(write_only image2d_t out) { write_imagef(out, (int2)(get_global_id(0), "
                                "get_global_id(1)), 5.0f); }")
                             .kernel("k");
    const cl::Image2D image(ctx.native(), CL_MEM_READ_WRITE, {CL_RGBA, CL_FLOAT}, 32, 32);
    ctx.write_image(image, std::vector<float>(4096, 1));
    CHECK(tune(ctx, paint, {{32, 32}, {image}}, {.max_trials = 2, .store = false}).trials.back().outcome ==
          Trial::Outcome::correct);
    CHECK_SAME(ctx.read_image<float>(image), std::vector<float>(4096, 1));
  }
}

TEST_SUITE("host") {
  TEST_CASE("results that nest without end are refused") {
    CHECK_THROWS_WITH_AS(detail::parse_tunings(std::string(1 << 20, '[')), "it nests too deeply", Error);
  }

  TEST_CASE("the guided search gets within 3% of the best with 15% of the trials") {
    TuneOptions options{.parameters = {{"A", {1, 2, 4, 8, 16, 32, 64, 128}},
                                       {"B", {1, 2, 4, 8, 16, 32}},
                                       {"C", {1, 2, 3, 4, 5, 6}},
                                       {"D", {0, 1}}}};
    const std::vector<Trial> space = detail::combinations(options);
    for (unsigned seed = 0; seed < 4; ++seed) {
      const auto centre = random_values<double>(3, seed);
      const auto time = [&](const Trial& trial) {
        const auto at = [&](const char* name) { return static_cast<double>(trial.parameters.at(name)); };
        return 1 + 0.2 * std::abs(std::log2(at("A") * at("B")) - 6 - 3 * centre[0]) +
               0.05 * std::pow(std::log2(at("B")) - 2.5 - 2 * centre[1], 2) +
               0.06 * std::abs(at("C") - 3.5 - 2 * centre[2]) + 0.1 * at("D") * (at("A") > 8 ? -1 : 1) +
               0.01 * std::sin(at("A") * at("C"));
      };
      const TuneResult result = detail::search(space, 1, {[](Trial&) {}, time, [](const Trial&) {}}, options);
      CHECK(result.trials.size() <= space.size() * 15 / 100);
      CHECK(result.best().seconds() <= 1.03 * time(std::ranges::min(space, {}, time)));
    }
    for (const char* name : {"E", "F", "G", "H"}) options.parameters[name] = options.parameters["A"];
    check_error<ArgumentError>([&] { detail::combinations(options); }, {"1,000,000"});
  }

  TEST_CASE("outputs are compared within the tolerance, which one huge value does not widen") {
    std::vector<float> right(1000, 1);
    right[0] = 1e30F;
    right[1] = NAN;
    right[2] = INFINITY;
    right[3] = 0;
    const auto differs_at = [&](std::size_t index, float value, Scalar scalar = Scalar::f32) {
      std::vector<float> got = right;
      got[index] = value;
      const detail::Expected expected(std::as_bytes(std::span(right)), scalar, 1e-4);
      return expected.first_difference(std::as_bytes(std::span(got))).value_or(SIZE_MAX) / sizeof(float) == index;
    };
    CHECK_FALSE((differs_at(9, 1.0001F) || differs_at(3, 1e-5F) || differs_at(1, -NAN)));
    CHECK((differs_at(9, 1.001F) && differs_at(9, NAN) && differs_at(1, 1) && differs_at(2, 1e38F)));
    CHECK(differs_at(9, 1.0001F, Scalar::u32));
  }

  TEST_CASE("the default is timed again beside the winner, so drift does not change the gain") {
    const TuneOptions options{.parameters = {{"A", {4, 3, 2, 1}}}};
    const std::vector<Trial> space = detail::combinations(options);
    // The machine is slower once the last candidate has been checked.
    double drift = 1;
    const TuneResult result =
        detail::search(space, 4,
                       {[&](Trial& trial) { drift = trial.parameters.at("A") == 1 ? 1.5 : 1; },
                        [&](const Trial& trial) { return drift * static_cast<double>(trial.parameters.at("A")); },
                        [](const Trial&) {}},
                       options);
    CHECK(result.default_seconds / result.best().seconds() == doctest::Approx(4));
  }

  TEST_CASE("a rival that falls behind early does not win because the machine slows later") {
    const TuneOptions options{.parameters = {{"A", {115, 101, 100}}}};
    std::size_t calls = 0;
    std::mt19937 noise(1);
    const auto time = [&](const Trial& trial) {
      const auto cost = static_cast<double>(trial.parameters.at("A"));
      // The two best are too noisy to tell apart soon.
      const double jitter = cost < 110 ? std::uniform_real_distribution(-6.0, 6.0)(noise) : 0;
      return (++calls > 48 ? 1.5 : 1) * (cost + jitter);
    };
    const TuneResult result =
        detail::search(detail::combinations(options), 3, {[](Trial&) {}, time, [](const Trial&) {}}, options);
    CHECK(result.best().times.size() > 30);
    CHECK(result.trials.back().parameters.at("A") == 115);
  }

  TEST_CASE("the last race has no more entrants than the budget pays for") {
    TuneOptions options{.parameters = {{"A", std::vector<std::int64_t>(30)}}, .budget = std::chrono::seconds(1000)};
    std::iota(options.parameters["A"].begin(), options.parameters["A"].end(), 0);
    const auto time = [](const Trial&) { return 50.0; };
    const TuneResult result =
        detail::search(detail::combinations(options), 1, {[](Trial&) {}, time, [](const Trial&) {}}, options);
    CHECK(std::ranges::count_if(result.trials, [](const Trial& trial) { return trial.times.size() > 5; }) == 6);
  }

  TEST_CASE("version 1 of the tunings format opens whole") {
    const auto all = detail::parse_tunings(R"({"format": "wavecl-tunings", "version": 1, "results": [
      {"kind": "group", "kernel": "k", "content": "c", "device": "d", "driver": "1", "size": [9, 8], "group": [4, 2, 1], "seconds": 0.5},
      {"kind": "defines", "kernel": "k", "exact_size": true, "parameters": {"TILE": 16}},
      {"kind": "algorithm", "kernel": "scan", "architecture": "sm_90", "vendor": "nvidia", "measured": false}]})");
    REQUIRE(all.size() == 3);
    CHECK(all[0].key() == "group\nk\nc\nd\n1\n\n\nfalse 4 4");
    CHECK((all[0].group[1] == 2 && all[0].seconds == 0.5 && all[1].exact_size && all[1].parameters.at("TILE") == 16 &&
           !all[2].measured));
    CHECK(detail::format_tunings(detail::parse_tunings(detail::format_tunings(all))) == detail::format_tunings(all));
    // Stored results find their kernels by this digest, so it must never change.
    CHECK(detail::built_kernel(cpu_context().compile(saxpy_source).kernel("saxpy"), 0).info.content ==
          "7dbd94e168b1cf295eed907e8b4a2b6a");
  }

  TEST_CASE("T4 results are read, and written so that they read back") {
    const auto trials = from_t4(R"({"schema_version": "1.0.0", "metadata": {"timeunit": "miliseconds"}, "results": [
      {"configuration": {"block_size_x": 64, "TILE": 2}, "invalidity": "correct", "measurements": [{"name": "time", "value": 3.0, "unit": ""}]},
      {"configuration": {"block_size_x": 32, "TILE": 9}, "invalidity": "compile", "measurements": [{"name": "time", "value": "CompilationFailedConfig"}]},
      {"configuration": {"block_size_y": 4, "TILE": "8"}, "invalidity": "correct", "measurements": [{"name": "time", "value": 20, "unit": "us"}]}]})");
    for (const auto& read : {trials, from_t4(to_t4(trials))}) {
      CHECK((read.at(0).group == Size3{1, 4, 1} && read[0].parameters == Configuration{{"TILE", 8}}));
      CHECK(read.at(1).seconds() == doctest::Approx(3e-3));
      CHECK(read.at(2).outcome == Trial::Outcome::build_failed);
    }
    check_error([] { from_t4("[1, 2]"); }, {"T4"});
  }
}

TEST_SUITE("retune") {
  TEST_CASE("algorithms take parameters by device, then architecture, vendor and default, and can be retuned") {
    const TempDir dir;
    const Context ctx({.device = "cpu", .emulate = "amd-cdna", .cache_dir = dir.path});
    const auto parameters = [](const Context& c) { return parameters_of(c, "transform"); };
    load_tunings(ctx, dir.write("own.json", R"({"format": "wavecl-tunings", "version": 1, "results": [
      {"kind": "algorithm", "kernel": "transform", "vendor": "amd", "parameters": {"GROUP": 64, "ITEMS": 20}},
      {"kind": "algorithm", "kernel": "transform", "architecture": "gfx90a", "parameters": {"ITEMS": 12}},
      {"kind": "algorithm", "kernel": "transform", "architecture": "gfx906", "parameters": {"GROUP": 128}},
      {"kind": "algorithm", "kernel": "transform", "architecture": "cdna", "parameters": {"GROUP": 512, "LANES": 2}},
      {"kind": "algorithm", "kernel": "reverse", "vendor": "amd", "parameters": {"GROUP": 128, "ITEMS": 0}}]})"));
    CHECK(
        (parameters(ctx).at("GROUP") == 64 && parameters(ctx).at("ITEMS") == 12 && parameters(ctx).contains("CHUNK")));
    // A tuning with a parameter that the algorithm lacks, or a value that it cannot take, is passed over whole.
    CHECK((!parameters(ctx).contains("LANES") && parameters_of(ctx, "reverse").at("GROUP") == 256));
    const auto results = tune_algorithms(ctx, {"transform"}, {.parameters = {{"ITEMS", {4, 4000}}}});
    REQUIRE(results.at("transform").trials.size() == 3);
    CHECK(results.at("transform").trials.back().note.ends_with("from 1 to 128."));
    const Context later({.device = "cpu", .emulate = "amd-cdna", .cache_dir = dir.path});
    CHECK(parameters_of(later, "transform", 1 << 16).at("ITEMS") ==
          results.at("transform").best().parameters.at("ITEMS"));
    // It holds for inputs of about the length that was timed.
    CHECK(parameters_of(later, "transform", 1 << 30).at("ITEMS") == 8);
    check_error<ArgumentError>([&] { tune_algorithms(ctx, {"bogosort"}); }, {"bogosort", "scan"});
  }
}
