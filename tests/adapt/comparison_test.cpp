// The second gate, shown on variants that a planted rule has made wrong.

#include <cmath>

#include "adapt/comparison_schedule.hpp"
#include "adapt/contexts.hpp"

namespace {

using namespace testing;

/// `out = in + 1`, in a form that a rule can be planted in. A constant divisor makes it far faster.
class Incrementing {
 public:
  static constexpr std::size_t size = 4099;

  explicit Incrementing(const Context& context)
      : ctx(context),
        kernel(ctx.compile(R"(
        kernel void k(global const int* in, global int* out, ulong divisor, int rounds) {
          const int i = get_global_id(0);
          ulong at = i;
          for (int k = 0; k < rounds; k++) at = at / divisor * 0x9E3779B97F4A7C15UL;
          if (at != 3) out[i] = in[i] + 0x001;
        })")
                   .kernel("k")) {}

  /// "same" if the launch has given what it should.
  std::string run(std::vector<int> values = small_values<int>(size, 1000)) const {
    const auto out = poisoned<int>(ctx, size + 3).view(3, size);
    ctx.launch(kernel, {size}, ctx.buffer(values), out, 1, real_gpu() ? 2000 : 32);
    for (int& value : values) ++value;
    return compare(out.read(), values);
  }
  std::string adaptation() const { return ctx.plan(kernel, {size}).adaptation; }

  const Context ctx;
  const Kernel kernel;
};

TEST_SUITE("adapt") {
  TEST_CASE("a wrong variant never writes the program's memory, is reported once, and is not tried again") {
    const TempDir dir;
    const Warnings warnings;
    {
      const Incrementing first(adapting_context("eager", dir.path));
      // In a jammed kernel, `i` would be the first id of a tile.
      policy_of(first.ctx).opening = {.restricts = true};
      plant(first.ctx, "0x001", "(i == 77 || i == 4000 ? 2 : 1)");
      for (int i = 0; i < 5; ++i) CHECK(first.run() == "same");
      CHECK(first.adaptation() == "as written: a variant gave other bits, first in element 77 of 'out'");
      CHECK(builds_of(first.kernel) == 1);
    }
    CHECK_MESSAGE((warnings.has("kernel 'k'") && warnings.has("element 77 of 'out'")), warnings.text);
    const Incrementing later(adapting_context("eager", dir.path));
    for (int i = 0; i < 3; ++i) CHECK(later.run() == "same");
    CHECK((builds_of(later.kernel) == 0 && contains(later.adaptation(), "element 77")));
    CHECK(std::ranges::count(warnings.text, '\n') == 1);
  }

  TEST_CASE("with default settings, a wrong variant does not get as far as its trial") {
    const Warnings warnings;
    const Context ctx = adapting_context("auto");
    plant(ctx, "0x001", "(i == 4095 ? 2 : 1)");
    policy_of(ctx).budget.note_used(1e6);
    const Kernel kernel = ctx.compile(R"(kernel void k(global uint* out, int rounds) {
        const int i = get_global_id(0);
        for (int k = 0; k < rounds; k++) out[i] = out[i] * 77 + 0x001;
      })")
                              .kernel("k");
    const int rounds = real_gpu() ? 20'000 : 200;
    const auto start = random_values<std::uint32_t>(4096);
    auto expected = start;
    for (std::uint32_t& x : expected) {
      for (int k = 0; k < rounds; ++k) x = x * 77 + 1;
    }
    const auto data = ctx.buffer(start);
    for (int i = 0; i < 1'000'000 && warnings.text.empty(); ++i) {
      data.write(start);
      ctx.launch(kernel, Range{start.size()}.local(64), data, rounds);
      REQUIRE(compare(data.read(), expected) == "same");
    }
    CHECK_MESSAGE(warnings.has("element 4095 of 'out'"), warnings.text);
  }

  TEST_CASE("a variant that is in use is compared again, and dropped once the data shows its fault") {
    const Warnings warnings;
    const Incrementing subject(adapting_context("eager"));
    plant(subject.ctx, "0x001", "(in[i] < 0 ? 2 : 1)");
    for (int i = 0; i < 3; ++i) CHECK(subject.run() == "same");
    REQUIRE(last_adaptation(subject.ctx).starts_with("adapted: "));
    // The launches in between are the reason for the first gate.
    auto turned = small_values<int>(Incrementing::size, 1000);
    // All of them, since a jammed kernel's `i` is the first id of its tile.
    for (int& value : turned) value = -1 - std::abs(value);
    std::string last;
    for (int i = 0; i < 1'000'000 && warnings.text.empty(); ++i) last = subject.run(turned);
    CHECK_MESSAGE((last == "same" && warnings.has("element 0 of 'out'")), warnings.text);
    CHECK(subject.run(turned) == "same");
  }

  TEST_CASE("zeros and NaN are no evidence, and later data is") {
    for (const float nothing : {0.0F, NAN, INFINITY}) {
      CAPTURE(nothing);
      const Context ctx = adapting_context("eager");
      const Kernel kernel = ctx.compile(
                                   "kernel void k(global const float* in, global float* out) { out[get_global_id(0)] = "
                                   "-in[get_global_id(0)]; }")
                                .kernel("k");
      const auto in = ctx.buffer(std::vector(64, nothing));
      const auto out = ctx.buffer(std::vector<float>(64));
      for (int i = 0; i < 8; ++i) ctx.launch(kernel, {64}, in, out).wait();
      CHECK(last_adaptation(ctx) == "as written: its outputs have shown nothing by which to compare a variant");
      in.write(random_values<float>(64));
      for (int i = 0; i < 1'000'000 && !ctx.plan(kernel, {64}).adapted; ++i) ctx.launch(kernel, {64}, in, out);
      CHECK(ctx.plan(kernel, {64}).adapted);
    }
  }

  TEST_CASE("a variant that stores nothing does not pass because the outputs were right already") {
    const Warnings warnings;
    const Context ctx = adapting_context("eager");
    plant(ctx, "0x000", "1");
    const Kernel kernel = ctx.compile(
                                 "kernel void k(global const int* in, global int* out) { int i = get_global_id(0); if "
                                 "(i % 8 >= 0x000) out[i] = in[i]; }")
                              .kernel("k");
    const auto values = random_values<int>(64);
    ctx.launch(kernel, {64}, ctx.buffer(values), ctx.buffer(values));
    CHECK(contains(ctx.plan(kernel, {64}).adaptation, "other bits, first in element 0 of 'out'"));
  }

  TEST_CASE("a kernel that differs from itself gets no variant, and no warning") {
    const Warnings warnings;
    const Context ctx = adapting_context("eager");
    const Kernel kernel = ctx.compile("kernel void k(global ulong* out, int n) { out[n] = (ulong)out; }").kernel("k");
    for (int i = 0; i < 2; ++i) ctx.launch(kernel, {1}, poisoned<std::uint64_t>(ctx, 8), 5);
    CHECK(last_adaptation(ctx) == "as written: two runs of it on the same data differed, first in element 5 of 'out'");
    CHECK(warnings.text.empty());
  }

  TEST_CASE("with no room for the copies, nothing is built") {
    const Incrementing subject(adapting_context("eager"));
    policy_of(subject.ctx).allocated = {
        std::make_shared<std::atomic<std::size_t>>(subject.ctx.profile().global_bytes - 4096)};
    for (int i = 0; i < 3; ++i) CHECK(subject.run() == "same");
    CHECK(subject.adaptation() == "as written: its arguments cannot be copied for a comparison");
    CHECK(builds_of(subject.kernel) == 0);
  }

  TEST_CASE("images and shared virtual memory are compared too") {
    if (!shared_context().profile().images) return skip("the device has no images");
    const Warnings warnings;
    const char* source = R"(
      kernel void paint(write_only image2d_t out, global const uint* in, int row) {
        const int x = get_global_id(0), y = get_global_id(1);
        write_imageui(out, (int2)(x, y), (uint4)(in[y * row + x] + 0x001));
      }
      kernel void add(global int* out, int row) { const int x = get_global_id(0), y = 2; out[y * row + x] += 0x001; })";
    for (const bool is_planted : {false, true}) {
      const Context ctx = adapting_context("eager");
      if (is_planted) plant(ctx, "0x001", "(x == 3 && y == 2 ? 2 : 1)");
      const Program program = ctx.compile(source);
      const cl::Image2D image(ctx.native(), CL_MEM_READ_WRITE, {CL_R, CL_UNSIGNED_INT32}, 8, 4);
      const auto values = small_values<std::uint32_t>(32, 100);
      const auto pointer = ctx.malloc_device<int>(40);
      std::vector<int> got(40, 7);
      ctx.copy(pointer, got.data(), 40).wait();
      for (int i = 0; i < 3; ++i) {
        ctx.launch(program.kernel("paint"), {8, 4}, image, ctx.buffer(values), 8).wait();
        ctx.launch(program.kernel("add"), {8}, pointer + 4, 8).wait();
      }
      auto pixels = ctx.read_image<std::uint32_t>(image);
      for (std::uint32_t& pixel : pixels) --pixel;
      CHECK_SAME(pixels, values);
      ctx.copy(got.data(), pointer, 40).wait();
      CHECK((std::ranges::count(got, 10) == 8 && std::ranges::count(got, 7) == 32 && got[23] == 10));
      const std::string painted = ctx.plan(program.kernel("paint"), {8, 4}).adaptation;
      const std::string added = ctx.plan(program.kernel("add"), {8}).adaptation;
      CHECK_MESSAGE(contains(painted, is_planted ? "first in byte 76 of 'out'" : "adapted: "), painted);
      CHECK_MESSAGE(contains(added, is_planted ? "other bits, first in element " : "adapted: "), added);
    }
  }
}

TEST_SUITE("host") {
  TEST_CASE("comparisons take a hundredth of the launches at first and then less, and never stop") {
    constexpr double cost = 5;
    detail::ComparisonSchedule schedule;
    CHECK(schedule.is_due());
    double launches = 0;
    std::size_t last = 0;
    for (int count = 1; count <= 20; ++count) {
      schedule.repeat(cost);
      const std::size_t wait = schedule.wait();
      CHECK((wait >= last && wait <= 1600 * cost));
      launches += static_cast<double>(last = wait);
      CHECK(count * cost <= 0.01 * launches);
      schedule.note_launches(wait - 1);
      CHECK_FALSE(schedule.is_due());
      schedule.note_launches(1);
      CHECK(schedule.is_due());
    }
    CHECK(20 * cost < 0.001 * launches);
  }
}

}  // namespace
