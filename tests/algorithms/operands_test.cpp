// A caller's operation may hang or fault on values that it was not written for. So it must see only elements, start
// values and folds of those.

#include "algorithms/cases.hpp"

using namespace testing;

TEST_SUITE("keyed-once") {
  TEST_CASE("an operation or a comparison is given only elements, and folds of them") {
    const Context& ctx = shared_context();
    // Every element has this mark, and so has the greater of two.
    constexpr int mark = 0x5A5A0000;
    const auto strangers = ctx.buffer<int>(1);
    const Binding flag = let("flag", strangers);
    const Binding watch = code(
        "int seen(int v, global const int* flag) { if (v >> 16 != 0x5A5A) atomic_or((volatile global "
        "int*)(size_t)flag, 1); return v; }");
    const char* greater = "max(seen(a, flag), seen(b, flag))";
    for (const std::size_t n : {std::size_t{5}, std::size_t{70'001}}) {
      std::vector<int> numbers = small_values<int>(n, 60'000);
      for (int& number : numbers) number |= mark;
      const auto in = ctx.buffer(numbers);
      const auto keys = ctx.buffer(small_values<int>(n, 2));
      const auto starts = ctx.buffer(std::vector<std::size_t>{1, 2, 2, n / 2 + 1, n - 1});
      const auto out = poisoned<int>(ctx, n);
      const auto check = [&](const std::string& call, const auto& run) {
        strangers.write(std::vector{0});
        run();
        ctx.finish();
        CHECK_MESSAGE(reduce(ctx, strangers) == 0, call, " of ", n);
      };
      check("reduce", [&] { reduce(ctx, in, greater, mark, flag, watch); });
      check("inclusive_scan", [&] { inclusive_scan(ctx, in, out, greater, flag, watch); });
      check("exclusive_scan", [&] { exclusive_scan(ctx, in, out, mark, greater, flag, watch); });
      check("scan by key", [&] { inclusive_scan(ctx, in, out, greater, flag, watch, by_key(keys)); });
      check("scan by offsets", [&] { inclusive_scan(ctx, in, out, greater, flag, watch, by_offsets(starts)); });
      check("exclusive_scan by key", [&] { exclusive_scan(ctx, in, out, mark, greater, flag, watch, by_key(keys)); });
      check("reduce_segments", [&] { reduce_segments(ctx, in, by_offsets(starts), out, greater, mark, flag, watch); });
      check("reduce_by_key",
            [&] { reduce_by_key(ctx, keys, in, ctx.buffer<int>(n), out, greater, mark, flag, watch); });
      check("reduce_by_index", [&] { reduce_by_index(ctx, keys, in, out, greater, mark, flag, watch); });
      check("unique", [&] { unique(ctx, in, out, "seen(a, flag) == seen(b, flag)", flag, watch); });
      check("copy_if", [&] { copy_if(ctx, in, out, "seen(x, flag) % 2", flag, watch); });
      check("transform", [&] { transform(ctx, in, out, "seen(x, flag)", flag, watch); });
      const char* less = "seen(a, flag) < seen(b, flag)";
      check("quicksort", [&] { quicksort(ctx, in, less, flag, watch); });
      check("lower_bound", [&] { lower_bound(ctx, in, in, out, less, flag, watch); });
      check("merge", [&] { merge(ctx, in.view(0, n / 2), in.view(n / 2, n - n / 2), out, less, flag, watch); });
      check("set_union", [&] { set_union(ctx, in.view(0, n / 2), in.view(n / 2, n - n / 2), out, less, flag, watch); });
    }
    strangers.write(std::vector{0});
    reduce(ctx, ctx.buffer(std::vector{mark, 0}), greater, mark, flag, watch);
    CHECK(reduce(ctx, strangers) == 1);
  }
}
