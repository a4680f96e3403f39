#include <deque>
#include <nlohmann/json.hpp>
#include <thread>

#include "adapt/contexts.hpp"

namespace {

using namespace testing;

/// With `restrict`, the second read of `in` is left out, which is wrong if the two overlap.
constexpr const char* rereading_source = R"(
kernel void k(global const int* in, global int* out) {
  int before = in[1];
  out[0] = before + 1;
  out[2] = in[1];
})";

/// Division by a constant is so much faster that no noise can hide it. The quotient only steers an address.
constexpr const char* dividing_source = R"(
kernel void k(global ulong* a, global const ulong* table, ulong divisor, int rounds, int step) {
  ulong at = get_global_id(0), sum = 0;
  for (int i = 0; i < rounds; i++) {
    at = at / divisor + at * 0x9E3779B97F4A7C15UL + 1;
    sum += table[at >> 58];
  }
  a[get_global_id(0)] = a[get_global_id(0)] * 3 + sum + table[step & 63];
})";

class Dividing {
 public:
  explicit Dividing(const Context& context) : ctx(context), kernel(ctx.compile(dividing_source).kernel("k")) {}

  void launch(std::uint64_t divisor = 1) {
    ctx.launch(kernel, {size}, data_, table, divisor, rounds_, static_cast<int>(divisors_.size()));
    divisors_.push_back(divisor);
  }
  /// Follows a few elements on the host.
  void check() const {
    const std::vector<std::uint64_t> start = random_values<std::uint64_t>(size);
    const std::vector<std::uint64_t> end = data_.read();
    const std::vector<std::uint64_t> entries = table.read();
    for (const std::size_t i : {std::size_t{0}, size / 2 + 1, size - 1}) {
      std::uint64_t x = start[i];
      for (std::size_t step = 0; step < divisors_.size(); ++step) {
        x = 3 * x + entries[step % 64];
        std::uint64_t at = i;
        for (int round = 0; round < rounds_; ++round) {
          at = at / divisors_[step] + at * 0x9E3779B97F4A7C15 + 1;
          x += entries[at >> 58];
        }
      }
      CHECK(end[i] == x);
    }
  }
  Plan plan() const { return ctx.plan(kernel, {size}); }

  const std::size_t size = real_gpu() ? 1 << 18 : 4096;
  const Context ctx;
  const Kernel kernel;
  const Buffer<std::uint64_t> table = ctx.buffer(random_values<std::uint64_t>(64));

 private:
  const int rounds_ = real_gpu() ? 256 : 64;
  const Buffer<std::uint64_t> data_ = ctx.buffer(random_values<std::uint64_t>(size));
  std::vector<std::uint64_t> divisors_;
};

TEST_SUITE("adapt") {
  TEST_CASE("pointers that overlap in any way are not restricted, and those that do not are") {
    const Context ctx = adapting_context("eager");
    const Kernel kernel = ctx.compile(rereading_source).kernel("k");
    const std::size_t gap = ctx.profile().view_alignment / sizeof(int);
    std::vector<int> start(2 * gap + 8);
    std::iota(start.begin(), start.end(), 10);
    const auto launch = [&](const auto& in, const auto& out, bool overlaps) {
      ctx.launch(kernel, {1}, in, out).wait();
      CHECK_MESSAGE(contains(last_adaptation(ctx), "restrict on in, out") == !overlaps, last_adaptation(ctx));
    };
    const auto whole = ctx.buffer(start);
    launch(whole, ctx.buffer(start), false);
    launch(whole.view(8, 4), whole.view(12, 4), false);
    launch(whole, whole, true);
    whole.write(start);
    launch(whole, whole.view(1, 4), true);
    CHECK(whole.read()[3] == 12);

    const auto pointer = ctx.malloc_device<int>(8);
    ctx.copy(pointer, start.data(), 8).wait();
    launch(pointer, pointer + 1, true);
    std::array<int, 4> got{};
    ctx.copy(got.data(), pointer, 4).wait();
    CHECK(got[3] == 12);
    launch(pointer, ctx.malloc_device<int>(8), false);

    cl::Buffer parent(ctx.native(), start.begin(), start.end(), false);
    const cl_buffer_region region{gap * sizeof(int), 16};
    const cl::Buffer child = parent.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
    launch(child, parent, true);
    launch(parent, whole, false);

    // Only a device that works in the host's memory sees these as the same.
    launch(ctx.wrap(start), ctx.wrap(std::span(start).subspan(1)), ctx.profile().shares_host_memory);
    if (ctx.profile().shares_host_memory) CHECK(start[3] == 12);
  }

  TEST_CASE("what is not known to be safe is left alone, and the plan says why") {
    const Context ctx = adapting_context("eager");
    const std::string start = "kernel void k(global int* a, global int* b, int n) { int i = get_global_id(0); ";
    const std::vector<std::array<std::string, 3>> cases{
        {"a[i] = b[i]; barrier(CLK_GLOBAL_MEM_FENCE); b[i] = a[0]; }", "", "talk through memory"},
        {"atomic_inc(a + b[i]); }", "", "talk through memory"},
        {"a[i] = *(volatile global int*)b; }", "", "talk through memory"},
        {"a[i] = b[i]; mem_fence(CLK_GLOBAL_MEM_FENCE); }", "", "talk through memory"},
        {"if (n < 0) a[i] = **(global int* global*)b; }", "", "not its arguments"},
        {"if (n < 0) *(global int*)(size_t)b[0] = a[i]; }", "", "not its arguments"},
        {"if (n < 0) *(global ulong*)a = (ulong)b; }", "", "the pointer 'b' goes"},
        {"a[i] = as_float(b[i]) * 3.0f; }", "-cl-fast-relaxed-math", "with -cl-fast-relaxed-math"},
        {"a[i] = 99 + isnan(as_float(b[i])); }", "-cl-finite-math-only", "with -cl-finite-math-only"},
        {"float z = n > 2 ? 0.0f : 1.0f; a[i] = as_int(as_float(b[i]) + z); }", "-cl-no-signed-zeros",
         "could change its sign"},
        {"for (int k = 0; k < n; k++) a[i] += k * 0.3f; }", "", "near line 1 could round differently"}};
    for (const auto& [body, options, reason] : cases) {
      const Kernel kernel = ctx.compile(start + body, {.options = options}).kernel("k");
      ctx.launch(kernel, Range{8}.local(8), ctx.buffer(small_values<int>(64, 60)),
                 ctx.buffer(small_values<int>(64, 60, 2)), 3);
      const std::string said = ctx.plan(kernel, Range{8}.local(8)).adaptation;
      const bool is_right = contains(said, reason) && !contains(said, "restrict");
      const std::string what = std::string(body).append(": ").append(said);
      CHECK_MESSAGE(is_right, what);
    }
  }

  TEST_CASE("an option leaves out only what it permits") {
    const Context ctx = adapting_context("eager");
    for (const std::string options : {"-cl-finite-math-only", "-cl-no-signed-zeros", "-cl-strict-aliasing"}) {
      const Kernel kernel = ctx.compile(
                                   "kernel void k(global float* a, global const float* b) { size_t i = "
                                   "get_global_id(0); a[i] += b[i] * b[i]; }",
                                   {.options = options})
                                .kernel("k");
      const auto a = ctx.buffer(std::vector<float>{1, 2});
      ctx.launch(kernel, {2}, a, ctx.buffer(std::vector<float>{3, 4}));
      CHECK(a.read() == std::vector<float>{10, 18});
      CHECK_MESSAGE(contains(ctx.plan(kernel, {2}).adaptation, "restrict"), options);
    }
  }

  TEST_CASE("a halo counts as a part of its view when overlaps are sought") {
    if (simulated()) return skip("on a simulator, a view has no memory around it");
    const Context ctx = adapting_context("eager");
    const Kernel kernel = ctx.compile(rereading_source).kernel("k");
    const auto data = ctx.buffer(std::vector<int>{0, 5, 0, 0});
    ctx.launch(kernel, {1}, data.view(0, 1), data.view(1, 3));
    CHECK(data.read() == std::vector<int>{0, 6, 0, 6});
    CHECK_FALSE(contains(ctx.plan(kernel, {1}).adaptation, "restrict"));
  }

  TEST_CASE("integers of every type keep their values as constants, but not one that is changed or is data") {
    const Context ctx = adapting_context("eager");
    const Kernel kernel = ctx.compile(R"(
      typedef enum { low = -3 } Level;
      kernel void k(global long* out, char a, ushort b, const int c, long d, ulong e, Level f, int g, int h) {
        int* p = &g;
        *p += 1;
        { int a = 7; if (a == 7) out[7] = 8; }
        if (a == -128 && sizeof(a) == 1) out[0] = 1;
        if (b == 65535) out[1] = 2;
        out[c + 7] = 3;
        if (d == LONG_MIN) out[3] = 4;
        if (e >> 1 == LONG_MAX) out[4] = 5;
        if (f == low) out[5] = 6;
        if (g == 41) out[6] = 7;
        out[8] = h;
      })")
                              .kernel("k");
    const auto out = poisoned<std::int64_t>(ctx, 9);
    ctx.launch(kernel, {1}, out, -128, 65535, -5, INT64_MIN, UINT64_MAX, -3, 40, 9);
    CHECK_SAME(out.read(), {1, 2, 3, 4, 5, 6, 7, 8, 9});
    const std::string said = last_adaptation(ctx);
    CHECK_MESSAGE(contains(said, "a = -128, b = 65535, c = -5, d = -9223372036854775808, e = 18446744073709551615"),
                  said);
    CHECK_FALSE((contains(said, "g = ") || contains(said, "h = ")));
  }

  TEST_CASE("a step counter, or sizes that keep changing, cause no stream of builds") {
    Dividing counter(adapting_context("eager"));
    for (int i = 0; i < 20; ++i) counter.launch();
    counter.check();
    CHECK(builds_of(counter.kernel) == 2);
    CHECK_MESSAGE(contains(counter.plan().adaptation, "divisor = 1, rounds = "), counter.plan().adaptation);
    CHECK_FALSE(contains(counter.plan().adaptation, "step"));

    const Context ctx = adapting_context("eager");
    const Kernel kernel =
        ctx.compile("kernel void k(global int* a, global int* b, int n) { a[get_global_id(0)] += b[n]; }").kernel("k");
    const auto data = ctx.buffer(std::vector<int>(256));
    const auto steps = random_values<std::int16_t>(256);
    const auto table = ctx.buffer(std::vector<int>(steps.begin(), steps.end()));
    std::vector<int> expected(256);
    for (int n = 129; n < 170; ++n) {
      ctx.launch(kernel, Range{n}.local(4), data, table, n).wait();
      for (int i = 0; i < n; ++i) expected[static_cast<std::size_t>(i)] += steps[static_cast<std::size_t>(n)];
    }
    CHECK_SAME(data.read(), expected);
    CHECK(builds_of(kernel) == 2);
  }

  TEST_CASE(
      "a hot kernel is adapted in the background, also if its launches are made at once, and a later context starts "
      "there") {
    const TempDir dir;
    const Warnings warnings;
    {
      Dividing first(adapting_context("auto", dir.path));
      for (int i = 0; i < 3; ++i) first.launch();
      first.check();
      CHECK((builds_of(first.kernel) == 0 && !first.plan().adapted));
      policy_of(first.ctx).budget.note_used(1e6);
      // Nothing here waits for the device, and the launches take far longer than their calls.
      for (int round = 0; round < 100 && !contains(first.plan().adaptation, "divisor = 1"); ++round) {
        for (int i = 0; i < 1000; ++i) first.launch();
      }
      first.check();
      CHECK_MESSAGE(contains(first.plan().reason, "adapted: "), first.plan().adaptation);
      CHECK(contains(last_adaptation(first.ctx), "adapted: "));
    }
    const std::vector files = files_in(dir.path / "adaptations");
    REQUIRE(files.size() == 1);
    {
      Dividing later(adapting_context("auto", dir.path));
      later.launch();
      CHECK((contains(last_adaptation(later.ctx), "divisor = 1") && builds_of(later.kernel) == 0));
      later.launch(3);
      CHECK(contains(last_adaptation(later.ctx), "as written"));
      later.check();
    }
    // Whatever is in the file, the results are right.
    const nlohmann::json stored = nlohmann::json::parse(slurp(files[0]));
    const auto edited = [&](const std::string& field, const nlohmann::json& value) {
      nlohmann::json copy = stored;
      copy["results"][0][nlohmann::json::json_pointer(field)] = value;
      return copy.dump();
    };
    for (const std::string& text :
         {std::string("{"), edited("/parameters/value_2", 3), edited("/parameters/ids", 0),
          edited("/group", {1 << 20, 1, 1}), edited("/size", {1}), edited("/parameters/plain_group_0", -1),
          edited("/parameters/constants", 0), edited("/parameters/compared", 1)}) {
      std::ofstream(files[0]) << text;
      Dividing next(adapting_context("auto", dir.path));
      next.launch(3);
      next.launch();
      next.check();
    }
    CHECK(warnings.text.empty());
  }

  TEST_CASE("use adds up over contexts, and a kernel that each launches once is adapted by the fourth") {
    const TempDir dir;
    const auto run_once = [&] {
      const Context ctx = adapting_context("auto", dir.path);
      const Kernel kernel =
          ctx.compile(R"(kernel void k(global const uint* table, global uint* out, ulong divisor, int rounds) {
        ulong at = get_global_id(0);
        for (int k = 0; k < rounds; k++) out[get_global_id(0)] += table[(at = at / divisor / divisor + at * 0x9E3779B97F4A7C15UL + 1) >> 58];
      })")
              .kernel("k");
      const std::size_t size = real_gpu() ? 1 << 20 : 4096;
      const auto out = ctx.buffer(std::vector<std::uint32_t>(size));
      ctx.launch(kernel, Range{size}.local(64), ctx.buffer(random_values<std::uint32_t>(64)), out, 1, 1000);
      const auto result = out.read();
      return std::tuple(result, last_adaptation(ctx), ctx.plan(kernel, Range{size}.local(64)).adaptation);
    };
    const auto [expected, first, planned] = run_once();
    const std::string first_plan = planned;  // clang 14 lets no lambda capture a structured binding
    CHECK_MESSAGE(contains(first_plan, "s more of use"), first_plan);
    const std::filesystem::path record = files_in(dir.path / "usage").at(0);
    const double once = std::stod(slurp(record));
    run_once();
    CHECK(std::stod(slurp(record)) > once);
    // As after many more. The next context builds, the one after it compares, and the last has the variant.
    // If the record promises many launches, the second begins a trial that it cannot finish.
    for (const std::string use : {"100 0.01", "100 50"}) {
      std::filesystem::remove_all(dir.path / "adaptations");
      std::string last;
      for (int i = 0; i < 3; ++i) {
        std::ofstream(record) << use;
        const auto [result, ran, plan] = run_once();
        CHECK_SAME(result, expected);
        last = ran;
      }
      CHECK_MESSAGE(contains(last, "constants divisor = 1"), use, ": ", last);
    }
  }

  TEST_CASE("the tuner searches variants, and launches then use the best") {
    const TempDir dir;
    Dividing subject(adapting_context("auto", dir.path));
    const auto data = subject.ctx.buffer(random_values<std::uint64_t>(subject.size));
    const Launch launch{Range{subject.size}.local(64), {data, subject.table, 1, 64, 0}};
    CHECK(tune(subject.ctx, subject.kernel, launch, {.adapt = false}).adaptation.empty());
    const TuneResult result = tune(subject.ctx, subject.kernel, launch);
    CHECK_MESSAGE((contains(result.adaptation, "divisor = 1") && result.adapted_seconds), result.adaptation);
    CHECK_SAME(data.read(), random_values<std::uint64_t>(subject.size));
    subject.ctx.launch_list(subject.kernel, launch.range, launch.arguments);
    CHECK(last_adaptation(subject.ctx).starts_with("adapted: "));
  }

  TEST_CASE("the group that the tuner names and stores is the one whose variants it reports") {
    const TempDir dir;
    const Context ctx = adapting_context("auto", dir.path);
    const Kernel total = ctx.load(environment("WAVECL_SOURCE") + "/tools/bench/kernels/samples.cl").kernel("total");
    const auto values = random_values<std::uint32_t>(1 << 18);
    const auto out = ctx.buffer<std::uint32_t>(1);
    const Local partial = local_per_item<std::uint32_t>();
    const Launch launch{{values.size()}, {ctx.buffer(values), partial, out}};
    const TuneResult result = tune(ctx, total, launch);
    ctx.launch_list(total, launch.range, launch.arguments);
    CHECK(out.read()[0] == std::accumulate(values.begin(), values.end(), 0U));
    const Plan plan = ctx.plan(total, launch.range, partial);
    CHECK((plan.tuned && plan.group == result.best().group));
    CHECK_MESSAGE(plan.adapted == result.adapted_seconds.has_value(), plan.adaptation, " beside ", result.adaptation);
  }

  TEST_CASE("threads may launch one kernel while it is being adapted") {
    const Context ctx(shared_context().native(), {.cache_dir = "", .adapt = "auto"});
    policy_of(ctx).budget.note_used(1e6);
    std::array users{Dividing(ctx), Dividing(ctx), Dividing(ctx)};
    {
      std::deque<std::jthread> threads;
      for (Dividing& user : users) {
        threads.emplace_back([&] {
          for (int i = 0; i < 100'000 && (i < 500 || builds_of(user.kernel) < 2); ++i) user.launch();
        });
      }
    }
    for (const Dividing& user : users) user.check();
    CHECK(builds_of(users[0].kernel) >= 2);
  }
}

}  // namespace
