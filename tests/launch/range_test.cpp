#include <rapidcheck.h>

#include "launch/planner.hpp"
#include "support/math.hpp"
#include "support/text.hpp"
#include "testing.hpp"

using namespace testing;

namespace {

constexpr const char* range_source = R"(
kernel void visit(global int* out, int width, int height) { out[(get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0)] += 1; }
kernel void sizes(global int* out) { out[get_global_id(0)] = get_global_size(0); }
kernel void bounded(global int* out, int n) { if (get_global_id(0) < n) out[get_global_id(0)] = get_local_size(0); }
kernel __attribute__((reqd_work_group_size(8, 1, 1))) void eight(global int* out) { out[get_global_id(0)] = get_local_id(0); }
kernel __attribute__((reqd_work_group_size(512, 1, 1))) void wide(global int* out) { *out = 1; }
kernel void textbook(global int* out) { local int t[256]; t[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = t[0]; }
kernel void total(global const int* in, local int* t, global int* out) {
  t[get_local_id(0)] = in[get_global_id(0)];
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < step) t[get_local_id(0)] += t[get_local_id(0) + step];
  }
  if (get_local_id(0) == 0) atomic_add(out, t[0]);
})";

Kernel range_kernel(const char* name, const Context& ctx = shared_context()) {
  return ctx.compile(range_source).kernel(name);
}

detail::KernelInfo kernel_of_class(KernelClass kernel_class) {
  detail::KernelInfo kernel;
  kernel.kernel_class = kernel_class;
  kernel.facts = {.unproven = "",
                  .synchronises = kernel_class == KernelClass::cooperative,
                  .sees_range = kernel_class != KernelClass::free,
                  .reads_offset = false,
                  .has_state = false};
  return kernel;
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("a free kernel runs exactly the asked work-items, in 1 to 3 dimensions with offsets") {
    const Context& ctx = shared_context();
    for (const Range& range :
         {Range{10007}, Range{1000}.local(64), Range{1}.offset(5), Range{100'003}.offset(7).local(64), Range{1'048'573},
          Range{37, 19}.offset(2, 1), Range{5, 3, 7}.offset(1, 0, 2).local(4, 2, 2)}) {
      const Size3 room{range.size()[0] + 70, range.size()[1] + 3, range.size()[2] + 3};
      std::vector<int> expected(detail::volume(room));
      const auto out = ctx.buffer(expected);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const Size3 id{i % room[0], i / room[0] % room[1], i / room[0] / room[1]};
        expected[i] = std::ranges::all_of(std::array{0, 1, 2},
                                          [&](int d) { return id[d] - range.origin()[d] < range.size()[d]; });
      }
      ctx.launch(range_kernel("visit"), range, out, room[0], room[1]);
      CHECK_SAME(out.read(), expected);
    }
    // Beside cooperative kernels in its file, and at a prime size, it still gets full groups.
    const Plan plan = ctx.plan(range_kernel("visit"), {16'777'213});
    CHECK((plan.group_size() >= 128 && plan.guarded && !plan.reason.empty()));
  }

  TEST_CASE("an indexed kernel gets an exact divisor, and a warning if that is slow") {
    const Context ctx;
    const Warnings warnings;
    for (const int n : {1000, 20011}) {
      const auto out = poisoned<int>(ctx, n);
      ctx.launch(range_kernel("sizes", ctx), {n}, out);
      CHECK_SAME(out.read(), std::vector<int>(n, n));
      CHECK(warnings.has(".padded()") == (n == 20011));
    }
    const auto out = poisoned<int>(ctx, 20011);
    const Plan plan = ctx.plan(range_kernel("bounded", ctx), Range{20011}.padded());
    ctx.launch(range_kernel("bounded", ctx), plan, out, 20011);
    CHECK(plan.group_size() >= 64);
    CHECK_SAME(out.read(), std::vector<int>(20011, static_cast<int>(plan.group_size())));
  }

  TEST_CASE("a kernel gets the group that its source assumes, and is refused if it may depend on a guess") {
    const Context ctx;
    const Program program = ctx.compile(R"(
      #define THREADS 128
      kernel void assumes(global int* x) { x[get_group_id(0) * THREADS + get_local_id(0)] += 1; }
      kernel void any(global int* x) { x[get_group_id(0) * get_local_size(0) + get_local_id(0)] += 1; }
      kernel void depends(global int* x) { x[get_global_id(0)] += get_local_id(0) < 5000; })");
    const auto warnings_of = [&](const char* name, const Range& range, std::size_t items) {
      const Warnings warnings;
      const auto x = ctx.buffer(std::vector<int>(2048));
      for (int i = 0; i < 2; ++i) ctx.launch(program.kernel(name), range, x);
      std::vector<int> expected(2048);
      std::fill_n(expected.begin(), items, 2);
      CHECK_SAME(x.read(), expected);
      return warnings.text;
    };
    for (const int n : {512, 1000, 100}) CHECK(warnings_of("assumes", {n}, n).empty());
    CHECK(warnings_of("assumes", Range::groups(3), 384).empty());
    CHECK(warnings_of("assumes", Range{300}.padded(), 384).empty());
    CHECK(warnings_of("any", {1000}, 1000).empty());
    CHECK(warnings_of("depends", Range{1024}.local(auto_size), 1024).empty());
    CHECK(warnings_of("depends", Range{1024}.local(64), 1024).empty());
    check_error<ArgumentError>([&] { warnings_of("depends", {1024}, 1024); }, {"'depends'", ".local(n)", "auto_size"});
    check_error<ArgumentError>([&] { warnings_of("depends", Range::groups(4), 0); }, {"none was given"});
    CHECK(ctx.plan(program.kernel("assumes"), Range{512}.local(64)).group_size() == 64);
  }

  TEST_CASE("a caller can state a least group size") {
    const Context& ctx = shared_context();
    const Kernel total = range_kernel("total");
    CHECK(ctx.plan(total, {1000}, local_per_item<int>()).group_size() == 8);
    const Range at_least = Range{1000}.local(auto_size, 41, SIZE_MAX);
    check_error<ArgumentError>([&] { ctx.plan(total, at_least, local_per_item<int>()); },
                               {"41 or more", "64", ".padded()"});
    CHECK(ctx.plan(total, at_least.padded(), local_per_item<int>()).group_size() >= 64);
    CHECK(ctx.plan(total, Range{3}.local(auto_size, 100, 200).padded(), local_per_item<int>()).group_size() == 128);
    check_error<ArgumentError>([&] { ctx.plan(range_kernel("eight"), Range{16}.local(auto_size, 16, 64)); },
                               {"groups of 8"});
    check_error<ArgumentError>([] { return Range{8}.local(auto_size, 8, 4); }, {"least"});
  }

  TEST_CASE("a cooperative kernel's size is never guessed") {
    const Context& ctx = shared_context();
    const auto out = ctx.buffer(std::vector<int>(16));
    check_error<ArgumentError>([&] { ctx.launch(range_kernel("textbook"), {1024}, out); },
                               {"textbook", ".local(n)", "auto_size"});
    check_error<ArgumentError>([&] { ctx.launch(range_kernel("textbook"), Range{1000}.local(64), out); },
                               {"960 or 1024", "50 or 100"});
    check_error<ArgumentError>([&] { ctx.launch(range_kernel("total"), {16}, out, local<int>(16), out); },
                               {"none was given"});
    check_error<ArgumentError>([&] { ctx.launch(range_kernel("eight"), Range{16}.local(4), out); },
                               {"requires groups of 8"});
    check_error<ArgumentError>([&] { ctx.launch(range_kernel("sizes"), Range{16}.local(4, 2), out); }, {"dimensions"});
    check_error<ArgumentError>([] { Range{-1}; }, {"negative"});
    ctx.launch(range_kernel("eight"), Range::groups(2), out);
    CHECK(out.read()[13] == 5);
    CHECK(ctx.plan(range_kernel("textbook"), Range{1 << 20}.local(auto_size, 100)).group_size() == 64);
  }

  TEST_CASE("local memory that follows the group lets WaveCL choose, and shrinks the group to fit") {
    const Context& ctx = shared_context();
    const Kernel total = range_kernel("total");
    const std::size_t large = ctx.profile().local_bytes / 4 / 20;
    for (const auto& [n, each] : {std::pair<int, std::size_t>{1000, 1}, {4096, 1}, {4096, large}}) {
      const auto out = ctx.buffer(std::vector{0});
      ctx.launch(total, {n}, ctx.buffer(std::vector<int>(n, 1)), local_per_item<int>(each, 3), out);
      CHECK(out.read()[0] == n);
    }
    CHECK(ctx.plan(total, {4096}, local_per_item<int>(large)).group_size() == 16);
    CHECK(ctx.plan(total, Range{64, 64}.local(16, 8), local_tile<int>(2, 1)).local_bytes == 4 * 21 * 12);
    check_error<ArgumentError>([&] { ctx.plan(total, Range{64}.local(64), local_per_item<int>(large)); },
                               {"'t'", "at most 16"});
  }
}

TEST_SUITE("host") {
  TEST_CASE("what would pass a card's limits fails the same way under emulation") {
    const Context nvidia = cpu_context("nvidia");
    const Context amd = cpu_context("amd-cdna");
    check_error<ArgumentError>(
        [&] { nvidia.plan(range_kernel("total", nvidia), Range{64}.local(64), local<int>(12288)); },
        {"49,152", "49,151"});
    check_error<ArgumentError>([&] { nvidia.plan(range_kernel("visit", nvidia), Range{4096}.local(2048)); },
                               {"2048", "1024"});
    check_error<ArgumentError>([&] { nvidia.plan(range_kernel("visit", nvidia), {std::size_t{1} << 33}); },
                               {"4,294,967,295", "pieces"});
    check_error<ArgumentError>([&] { amd.plan(range_kernel("visit", amd), Range{512}.local(512)); },
                               {"256", "reqd_work_group_size"});
    CHECK(amd.plan(range_kernel("wide", amd), {512}).group_size() == 512);
    const Kernel table =
        nvidia.compile("kernel void k(constant float* t, global float* out) { *out = t[0]; }").kernel("k");
    check_error<ArgumentError>([&] { nvidia.launch(table, {1}, nvidia.buffer<float>(20000), nvidia.buffer<float>(1)); },
                               {"80,000", "65,536"});
  }

  TEST_CASE("the default group follows occupancy and the access pattern") {
    const Profile card = cpu_context("nvidia").profile();
    const auto chosen = [&](const Range& range, std::size_t registers, bool strided) {
      detail::KernelInfo kernel = kernel_of_class(KernelClass::free);
      kernel.max_group_size = kernel.safe_group_size = 256;
      kernel.registers = registers;
      kernel.facts.strided_writes = strided;
      return detail::make_plan({card, kernel, range, {}}).group;
    };
    CHECK(chosen({1 << 24}, 32, false) == Size3{256, 1, 1});
    CHECK(chosen({1 << 24}, 168, false) == Size3{128, 1, 1});
    CHECK(chosen({4096, 4096}, 32, true) == Size3{4, 64, 1});
  }

  TEST_CASE("any plan covers its range and keeps within the limits") {
    const Profile base = cpu_context("amd-cdna").profile();
    CHECK(rc::check([&] {
      const auto between = [](std::size_t low, std::size_t high) {
        return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
      };
      Profile profile = base;
      profile.kind = *rc::gen::element(DeviceKind::cpu, DeviceKind::gpu);
      profile.wave_width = *rc::gen::element<std::size_t>(8, 32, 64);
      detail::KernelInfo kernel =
          kernel_of_class(*rc::gen::element(KernelClass::free, KernelClass::indexed, KernelClass::cooperative));
      kernel.max_group_size = kernel.safe_group_size = *rc::gen::element<std::size_t>(1, 12, 64, 256, 1024);
      const Range range{between(1, 5000), between(1, 70), between(1, 9)};
      std::vector<Local> locals;
      if (kernel.kernel_class == KernelClass::cooperative) locals.push_back(local_per_item<float>(between(1, 9000)));
      const Plan plan = detail::make_plan({profile, kernel, range, locals});
      RC_ASSERT(plan.group_size() <= kernel.max_group_size && plan.local_bytes <= profile.local_bytes);
      RC_ASSERT(locals.empty() || std::has_single_bit(plan.group_size()));
      for (std::size_t d = 0; d < 3; ++d) {
        RC_ASSERT(plan.groups[d] * plan.group[d] - range.size()[d] <
                  (plan.guarded && kernel.kernel_class == KernelClass::free ? plan.group[d] : 1));
      }
      // Without a variant, the pieces are whole groups, and together they are the range.
      kernel.facts.has_state = true;
      const detail::PlanRequest request{profile, kernel, range, locals};
      std::size_t items = 0;
      for (const detail::Piece& piece : detail::pieces_of(request, detail::make_plan(request))) {
        items += detail::volume(piece.size);
        for (std::size_t d = 0; d < 3; ++d)
          RC_ASSERT(piece.size[d] % piece.group[d] == 0U && piece.origin[d] + piece.size[d] <= range.size()[d]);
      }
      RC_ASSERT(items == detail::volume(range.size()));
    }));
  }
}
