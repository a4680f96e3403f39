// What a program takes with it: embedded sources, and tunings that were measured elsewhere.

#include <wavecl/embedded.hpp>

#include "algorithms/cases.hpp"

using namespace testing;

namespace {

constexpr const char* mirror_source = R"(kernel void mirror(global float* x) {
  local float tile[256];
  tile[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = tile[get_local_id(0)];
})";

/// An emulated card, and results that were stored on it and then edited to come from elsewhere.
struct Elsewhere {
  using Edit = std::function<void(detail::Tuning&)>;

  static Context card(const std::filesystem::path& cache = "") {
    return Context({.device = "cpu", .emulate = "nvidia", .cache_dir = cache, .tune = "stored"});
  }
  static detail::Tuning group_result(const Context& ctx, const Kernel& kernel, const Range& range) {
    detail::Tuning result =
        detail::Tunings::group_key({ctx.profile(), detail::built_kernel(kernel, 0).info, range, {}});
    result.group = {32, 1, 1};
    return result;
  }
  static void other_driver(detail::Tuning& result) { result.driver = "1.0"; }
  static void other_card(detail::Tuning& result) { result.device = "Another card"; }
  static void other_architecture(detail::Tuning& result) {
    other_card(result);
    result.architecture = "sm_70 as nvidia";
  }

  void ship(const Context& ctx, const std::vector<detail::Tuning>& results) const {
    load_tunings(ctx, dir.write("shipped.json", detail::format_tunings(results)));
  }
  /// The plan for `wanted`, after the result for `measured` has been edited and shipped.
  Plan plan(const char* source, const Range& measured, const Edit& edit, const Range& wanted) const {
    const Context ctx = card();
    const Kernel kernel = ctx.compile(source).kernels().front();
    detail::Tuning result = group_result(ctx, kernel, measured);
    edit(result);
    ship(ctx, {result});
    return ctx.plan(kernel, wanted);
  }

  TempDir dir;
};

void check_plan(const Plan& plan, bool is_tuned, const std::string& part) {
  CHECK(plan.tuned == is_tuned);
  CHECK((plan.group[0] == 32) == is_tuned);
  CHECK(plan.tuning.starts_with("none: ") != is_tuned);
  CHECK_MESSAGE(plan.tuning.find(part) != std::string::npos, plan.tuning);
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("a shipped group applies on another driver, card or size only where it is sure to be right") {
    const Elsewhere elsewhere;
    const auto same = [](detail::Tuning&) {};
    const Range n{1 << 20};
    check_plan(elsewhere.plan(saxpy_source, n, Elsewhere::other_driver, n), true, "driver 1.0");
    check_plan(elsewhere.plan(saxpy_source, n, Elsewhere::other_card, n), true, "Another card");
    check_plan(elsewhere.plan(saxpy_source, n, Elsewhere::other_card, {1 << 23}), true, "at 1048576");
    check_plan(elsewhere.plan(saxpy_source, n, same, {1 << 26}), false, "too far");
    check_plan(elsewhere.plan(saxpy_source, n, Elsewhere::other_architecture, n), false, "hardware");
    check_plan(elsewhere.plan(
                   saxpy_source, n, [](auto& result) { result.content = "0"; }, n),
               false, "other code");
    check_plan(elsewhere.plan(
                   saxpy_source, n, [](auto& result) { result.kernel = "k"; }, n),
               false, "no result");
    check_plan(elsewhere.plan(
                   saxpy_source, n, [](auto& result) { result.group[0] = 4096; }, n),
               false, "does not suit");
    check_plan(elsewhere.plan(saxpy_source, n, same, n.local(64)), false, "not WaveCL's to choose");
    // Earlier releases did not note the architecture.
    const auto released = [](detail::Tuning& result) { result.architecture = result.vendor = ""; };
    check_plan(elsewhere.plan(
                   saxpy_source, n, [&](auto& t) { released(t), Elsewhere::other_driver(t); }, n),
               true, "1.0");
    check_plan(elsewhere.plan(
                   saxpy_source, n, [&](auto& t) { released(t), Elsewhere::other_card(t); }, n),
               false, "hardware");

    const auto open = [](std::size_t size) { return Range{size}.local(auto_size); };
    check_plan(elsewhere.plan(mirror_source, open(1 << 20), Elsewhere::other_card, open(1 << 20)), true, "shipped");
    check_plan(elsewhere.plan(mirror_source, open(1 << 20), same, open(1 << 21)), false, "that size alone");
  }

  TEST_CASE("the nearest shipped result counts, and those in the cache hold only where they were measured") {
    const Elsewhere elsewhere;
    const TempDir cache;
    const Context ctx = Elsewhere::card(cache.path);
    const Kernel kernel = ctx.compile(saxpy_source).kernel("saxpy");
    detail::Tuning stale = Elsewhere::group_result(ctx, kernel, {1 << 20});
    Elsewhere::other_driver(stale);
    detail::tunings_of(ctx).add(stale, true);
    check_plan(ctx.plan(kernel, {1 << 20}), false, "in the cache");

    detail::Tuning far = Elsewhere::group_result(ctx, kernel, {1 << 18});
    detail::Tuning near = Elsewhere::group_result(ctx, kernel, {1 << 21});
    far.group[0] = 64;
    elsewhere.ship(ctx, {far, near});
    check_plan(ctx.plan(kernel, {1 << 20}), true, "at 2097152");
    CHECK(ctx.plan(kernel, {1 << 17}).group[0] == 64);
  }

  TEST_CASE("shipped defines and algorithms' parameters apply to another driver and card") {
    const Elsewhere elsewhere;
    for (const auto& [edit, applies] : {std::pair{&Elsewhere::other_driver, true},
                                        {&Elsewhere::other_card, true},
                                        {&Elsewhere::other_architecture, false}}) {
      const Context ctx = Elsewhere::card();
      const Kernel kernel =
          ctx.compile("kernel void k(global int* x) { *x = WORK; }", {.defines = {{"WORK", 1}}}).kernel("k");
      const Configuration best{{"WORK", 7}};
      std::vector results{detail::Tunings::defines_key(ctx.profile(), kernel, {64}, best),
                          detail::Tunings::algorithm_key(ctx.profile(), "reverse")};
      results[0].parameters = best;
      results[1].parameters = {{"ITEMS", 7}};
      std::ranges::for_each(results, edit);
      elsewhere.ship(ctx, results);
      CHECK((tuned_parameters(ctx, kernel, {64}) == best) == applies);
      CHECK(!tuned_parameters(ctx, kernel, {128}));
      CHECK((parameters_of(ctx, "reverse").at("ITEMS") == 7) == applies);
    }
  }

  TEST_CASE("embedded files are found first, and errors name them") {
    const Context& ctx = shared_context();
    const auto embed = [](const char* path, const char* text, const char* owner = "app") {
      detail::add_embedded(owner, path, text, false);
    };
    embed("embedded/set.cl", "#include \"../embedded/parts/value.h\"\nkernel void set(global int* x) { *x = VALUE; }");
    embed("embedded/parts/value.h", "#define VALUE 42\n");
    const auto out = poisoned<int>(ctx, 1);
    ctx.launch(ctx.load("./embedded/set.cl").kernel("set"), {1}, out);
    CHECK(out.read()[0] == 42);
    CHECK(reduce(ctx, lazy<int>(2, "VALUE", code("#include \"embedded/parts/value.h\""))) == 84);

    embed("embedded/parts/value.h", "\n\nconstant int broken = ;\n#define VALUE 1\n");
    check_error<BuildError>([&] { ctx.load("embedded/set.cl"); }, {"embedded/parts/value.h:3"});
    embed("embedded/set.cl", "", "plug-in");
    check_error<BuildError>([&] { ctx.load("embedded/set.cl"); }, {"app and plug-in", "embedded/set.cl"});
  }
}

TEST_SUITE("host") {
  TEST_CASE("the library's version is that of its headers") {
    CHECK(version() == std::to_string(WAVECL_VERSION_MAJOR) + "." + std::to_string(WAVECL_VERSION_MINOR) + "." +
                           std::to_string(WAVECL_VERSION_PATCH));
  }
}
