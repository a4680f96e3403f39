// The names that an expression can use, and lazy inputs and views in every algorithm.

#include <cmath>

#include "algorithms/cases.hpp"
#include "algorithms/core/strategy.hpp"

using namespace testing;

namespace {

/// An input and an output of one call, each a view that starts at an odd place in a buffer of its own.
template <class T>
struct OddViews {
  OddViews(const Context& ctx, const std::vector<T>& values, std::size_t start)
      : first(start),
        in(poisoned<T>(ctx, values.size() + 9).view(start, values.size())),
        room(poisoned<T>(ctx, values.size() + 9)),
        out(room.view(8 - start, values.size())) {
    in.write(values);
  }

  /// Checks the output, and that nothing around it has changed.
  void check(const std::vector<T>& expected) const {
    auto all = poison<T>(room.size());
    std::ranges::copy(expected, all.begin() + static_cast<std::ptrdiff_t>(8 - first));
    CHECK_SAME(room.read(), all);
    room.write(poison<T>(room.size()));
  }

  std::size_t first;
  Buffer<T> in;
  Buffer<T> room;
  Buffer<T> out;
};

/// Runs every algorithm that only reads `in`, whose elements are `values`: whole numbers below 200.
void check_readers(const Context& ctx, const Input<float>& in, const std::vector<float>& values,
                   const OddViews<float>& views) {
  const std::size_t n = values.size();
  const auto& out = views.out;
  CHECK(reduce(ctx, in) == std::accumulate(values.begin(), values.end(), 0.0F));
  CHECK(argmax(ctx, in) == static_cast<std::size_t>(std::ranges::max_element(values) - values.begin()));
  store(ctx, in, out);
  views.check(values);
  reverse(ctx, in, out);
  views.check({values.rbegin(), values.rend()});

  std::vector<float> expected(n);
  std::inclusive_scan(values.begin(), values.end(), expected.begin());
  inclusive_scan(ctx, in, out);
  views.check(expected);

  expected = values;
  const auto kept = std::stable_partition(expected.begin(), expected.end(), [](float x) { return x < 60; });
  CHECK(partition(ctx, in, out, "x < 60") == static_cast<std::size_t>(kept - expected.begin()));
  views.check(expected);
  copy_if(ctx, in, out, "x < 60");
  views.check({expected.begin(), kept});

  expected.assign(n / 3, 0);
  for (std::size_t i = 0; i < n; ++i) expected[i % (n / 3)] += values[i];
  reduce_axis(ctx, in, out, {3, n / 3}, 0);
  views.check(expected);

  expected.assign(n - 2, 0);
  for (std::size_t i = 0; i + 2 < n; ++i) expected[i] = values[i] + values[i + 1] + values[i + 2];
  sliding_sum(ctx, in, out, 3);
  views.check(expected);

  expected.resize(n);
  for (std::size_t i = 0; i < n; ++i) expected[i] = values[(i + n / 3) % n] - 2 * values[i];
  stencil(ctx, in, out, {n / 3, 3}, {{0}, {-2}, {1}}, Boundary::wrap);
  views.check(expected);
}

}  // namespace

TEST_SUITE("expressions") {
  TEST_CASE("every algorithm reads and writes views that start anywhere") {
    const Context& ctx = shared_context();
    for (const std::size_t n : {6, 70'011}) {
      for (const std::size_t start : {1, 2, 3, 4}) {
        INFO(n, " elements from ", start);
        auto values = small_values<float>(n, 200, start);
        const OddViews views(ctx, values, start);
        check_readers(ctx, views.in, values, views);

        std::vector<float> order(n);
        std::iota(order.begin(), order.end(), 0.0F);
        views.out.write(order);
        std::ranges::stable_sort(order, {}, [&](float i) { return values[static_cast<std::size_t>(i)]; });
        sort_by_key(ctx, views.in, views.out);
        views.check(order);
        views.out.write(values);
        quicksort(ctx, views.out, "a < b");
        std::ranges::sort(values);
        views.check(values);
        CHECK_SAME(views.in.read(), values);
      }
    }
  }

  TEST_CASE("every algorithm evaluates a nested lazy input, with each kind of name") {
    const Context& ctx = shared_context();
    const auto entries = small_values<std::int32_t>(7, 20);
    for (const std::size_t n : {6, 70'011}) {
      for (const std::size_t start : {1, 4}) {
        INFO(n, " elements from ", start);
        const auto bytes = random_values<std::uint8_t>(n, start);
        const auto reals = small_values<float>(n, 50, start);
        const OddViews views(ctx, reals, start);
        const auto inner =
            lazy<std::int16_t>(ctx.buffer(bytes), "f(x) + k", let("k", 2), code("int f(int v) { return v % 30; }"));
        const auto outer = lazy<float>(inner, "f(x) + k * s + table[i % 7]", let("k", 2.0F), each("s", views.in),
                                       let("table", ctx.buffer(entries)), code("float f(float v) { return 40 - v; }"));
        std::vector<float> values(n);
        for (std::size_t i = 0; i < n; ++i)
          values[i] = static_cast<float>(40 - (bytes[i] % 30 + 2) + entries[i % 7]) + 2 * reals[i];
        check_readers(ctx, outer, values, views);
      }
    }
  }

  TEST_CASE("neighbouring views give differences, and the rejected side of a partition can be reduced") {
    const Context& ctx = shared_context();
    const auto values = small_values<float>(5001, 200);
    const auto x = ctx.buffer(values);
    const auto out = poisoned<float>(ctx, 5001);
    std::vector<float> expected(values.size());
    std::adjacent_difference(values.begin(), values.end(), expected.begin());
    transform(ctx, x.view(1, 5000), x.view(0, 5000), out, "a - b");
    CHECK_SAME(out.view(0, 5000).read(), {expected.begin() + 1, expected.end()});

    const std::size_t kept = partition(ctx, x, out, "x < 60");
    CHECK(
        reduce(ctx, out.view(kept, 5001 - kept)) ==
        std::accumulate(values.begin(), values.end(), 0.0F, [](float sum, float v) { return sum + (v < 60 ? 0 : v); }));
  }

  TEST_CASE("predicates, operations and comparisons take names too") {
    const Context& ctx = shared_context();
    const std::size_t n = 20'003;
    const auto values = small_values<std::uint32_t>(n, 1000);
    const auto in = ctx.buffer(values);
    const auto out = poisoned<std::uint32_t>(ctx, n);

    std::vector<std::uint32_t> expected;
    for (std::uint32_t i = 0; i < n; ++i) {
      if (values[i] > 700 && i % 3 != 0) expected.push_back(i);
    }
    const auto positions = lazy<std::uint32_t>(n, "i");
    CHECK(copy_if(ctx, positions, out, "v > t && i % 3", each("v", in), let("t", 700)) == expected.size());
    CHECK_SAME(out.view(0, expected.size()).read(), expected);

    const auto add_modulo = [](std::uint32_t a, std::uint32_t b) { return (a + b) % 1009; };
    expected.resize(n);
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), 5U, add_modulo);
    exclusive_scan(ctx, in, out, 5, "(a + b) % m", let("m", 1009U));
    CHECK_SAME(out.read(), expected);
    CHECK(reduce(ctx, in, "(a + b) % m[0]", 5, let("m", ctx.buffer(std::vector{1009U}))) ==
          add_modulo(expected.back(), values.back()));

    std::iota(expected.begin(), expected.end(), 0);
    out.write(expected);
    std::ranges::stable_sort(expected, {}, [&](std::uint32_t i) { return values[i]; });
    quicksort(ctx, out, "key[a] != key[b] ? key[a] < key[b] : a < b", let("key", in));
    CHECK_SAME(out.read(), expected);
  }

  TEST_CASE("a start value is folded in once, and an accumulator may be wider than the elements") {
    const Context& ctx = shared_context();
    for (const std::size_t n : {0, 3, 300'001}) {
      const auto ones = ctx.buffer(std::vector<int>(n, 1));
      CHECK(reduce(ctx, ones, "a + b", 100) == static_cast<int>(100 + n));
      const auto sums = poisoned<int>(ctx, 1);
      reduce_axis(ctx, ones, sums, {n}, 0, "a + b", 100);
      CHECK(sums.read()[0] == static_cast<int>(100 + n));
      const auto bytes = random_values<std::uint8_t>(n);
      CHECK(reduce(ctx, lazy<std::uint64_t>(ctx.buffer(bytes), "x")) ==
            std::accumulate(bytes.begin(), bytes.end(), std::uint64_t{0}));
    }
  }

  TEST_CASE("the minimum passes over NaN, and is NaN where there is nothing else") {
    const Context& ctx = shared_context();
    for (const std::size_t n : {2, 40'001}) {
      const auto in = ctx.buffer(std::vector<float>(n, NAN));
      const auto out = poisoned<float>(ctx, n);
      CHECK(std::isnan(reduce(ctx, in, minimum)));
      ctx.fill(in.view(n - 1, 1), 7);
      CHECK(reduce(ctx, in, minimum) == 7);
      inclusive_scan(ctx, in, out, minimum);
      CHECK(std::isnan(out.read()[n - 2]));
      CHECK(out.read()[n - 1] == 7);
    }
    CHECK(reduce(ctx, ctx.buffer<float>(0), minimum) == INFINITY);
  }
}

TEST_SUITE("expressions-once") {
  TEST_CASE("a thousand values of a name cost one build") {
    const Context ctx;
    const auto total = ctx.buffer(std::vector<int>{0, 0});
    for (int k = 1; k <= 1000; ++k) {
      const auto step = ctx.buffer(std::vector<int>(static_cast<std::size_t>(k), 2));
      transform(ctx, total, total, "x + k * step[i / 2]", let("k", k), let("step", step));
    }
    CHECK(total.read() == std::vector{1001000, 1001000});
    CHECK(detail::strategies_of(ctx).known.size() == 1);
  }

  TEST_CASE("a lazy input keeps its buffers, and reads them where the data flow has got to") {
    const Context& ctx = shared_context();
    cl::UserEvent gate(ctx.native());
    const auto table = ctx.buffer(std::vector{1, 1});
    const auto scaled = lazy<int>(ctx.buffer(std::vector{1, 2, 3}), "x * t[1]", let("t", table));
    const std::array totals{poisoned<int>(ctx, 1), poisoned<int>(ctx, 1)};
    ctx.fill(table, 10, after(ctx.adopt(gate)));
    const Event first = reduce_into(ctx, scaled, totals[0]);
    ctx.fill(table, 100);
    reduce_into(ctx, scaled, totals[1]);
    CHECK_FALSE(first.done());
    gate.setStatus(CL_COMPLETE);
    CHECK(totals[0].read()[0] == 60);
    CHECK(totals[1].read()[0] == 600);
  }

  TEST_CASE("a lazy input that is used twice at each of 60 levels is evaluated once at each") {
    const Context& ctx = shared_context();
    auto doubled = lazy<std::uint64_t>(3, "i");
    for (int level = 0; level < 60; ++level) doubled = lazy<std::uint64_t>(doubled, doubled, "a + b");
    CHECK(reduce(ctx, doubled) == std::uint64_t{3} << 60);
  }

  TEST_CASE("the caller's names and code may be any that WaveCL's kernels use, and text may be saved in any way") {
    const Context& ctx = shared_context();
    const auto out = poisoned<int>(ctx, 3);
    const char* helpers =
        "\xEF\xBB\xBF#define ITEMS 1000\r\n"
        "typedef struct { int combine; } Input;  // caf\xC3\xA9\r\n"
        "enum { GROUP = 100 };\r\n"
        "constant int tile_get[] = {10, 20, 30};\r\n"
        "int combine(int k) { Input held = {tile_get[k]}; return held.combine; }  // no line end";
    inclusive_scan(ctx,
                   lazy<int>(3, "ITEMS + GROUP + combine(i) +\r\n n + in + T  // why", code(helpers), let("n", 1),
                             let("in", 2), let("T", 3)),
                   out, "combine(a, b)", code("int combine(int a, int b) { return a + b; }"));
    CHECK_SAME(out.read(), {1116, 2242, 3378});
  }

  TEST_CASE("a signed sum wraps, and the device's compiler may not assume otherwise") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector<std::int32_t>(3, INT32_MAX));
    CHECK(reduce(ctx, in) == INT32_MAX - 2);
    inclusive_scan(ctx, in, in);
    CHECK_SAME(in.read(), {INT32_MAX, -2, INT32_MAX - 2});
  }

  TEST_CASE("an expression that asks for a work-item's id is refused, each time, and so is its code") {
    const Context& ctx = shared_context();
    const auto out = ctx.buffer(std::vector{7, 8});
    for (int round = 0; round < 2; ++round)
      check_error<ArgumentError>([&] { store(ctx, lazy<int>(2, "get_global_id(0)"), out); },
                                 {"calls get_global_id", "Use `i`"});
    check_error<ArgumentError>(
        [&] { transform(ctx, out, out, "own()", code("int own() { return get_local_id(0); }")); },
        {"calls get_local_id"});
    CHECK_SAME(out.read(), {7, 8});
  }

  TEST_CASE("errors speak of the caller's expression, and leave the data") {
    const Context& ctx = shared_context();
    const auto values = random_values<float>(100);
    const auto in = ctx.buffer(values);
    const auto out = poisoned<float>(ctx, 100);
    const auto refused = [&](const Binding& first, const Binding& second, std::initializer_list<std::string> parts) {
      check_error([&] { transform(ctx, in, out, "x + k", first, second); }, parts);
    };
    const Binding k = let("k", 1);
    refused(k, let("k", 2.0F), {"transform", "'k'", "`x + k`", "bound twice"});
    refused(k, let("x", 1), {"'x'", "operand"});
    refused(k, let("i", 1), {"'i'", "position"});
    refused(k, let("two words", 1), {"'two words'", "not an identifier"});
    refused(k, let("float4", 1), {"'float4'", "OpenCL C"});
    refused(k, let("wavecl_half", 1), {"'wavecl_half'", "WaveCL's own"});
    refused(k, let("M_PI_F", 1), {"'M_PI_F'", "macro"});
    refused(k, each("s", in.view(0, 99)), {"'s' has 99 elements", "100"});
    refused(k, code("int k(void) { return 1; }"), {"'k' names a value", "Rename"});
    refused(k, code("int f(void) { return missing; }"), {"the code given for `x + k`", "'missing'"});
    refused(k, code("int f(void) { return 1;"), {"the code given for `x + k`", "not paired"});
    refused(k, let("t", out.view(99, 1)), {"'t' overlaps the output"});
    refused(let("j", 1), let("t", in), {"`x + k`", "x (float), j (int), t (float*) and i (long)", "'k'"});
    refused(k, let("t", Context().buffer(values)), {"another wavecl::Context"});

    check_error<BuildError>([&] { transform(ctx, in, out.as<int>(), "x % 2"); }, {"`x % 2`", "x (float)"});
    check_error<BuildError>([&] { reduce(ctx, lazy<float>(lazy<float>(in, "x + y"), "x * x")); },
                            {"reduce", "`x + y`", "'y'"});
    check_error<BuildError>([&] { reduce(ctx, in, "a + i", 0); }, {"`a + i`", "a (float) and b (float)"});
    check_error<ArgumentError>([&] { reduce(ctx, in, "a + s", 0, each("s", in)); }, {"each(\"s\")", "lazy"});
    check_error<ArgumentError>([&] { reduce(ctx, in, k); }, {"no expression"});
    check_error<ArgumentError>([&] { lazy<float>(in, in.view(0, 5), "a + b"); }, {"'b' has 5 elements"});
    check_error<ArgumentError>([&] { lazy<float>(-1, "i"); }, {"length is -1"});
    check_error<ArgumentError>([&] { store(ctx, lazy<float>(out.view(1, 99), "x"), out); }, {"store", "overlaps"});
    check_error<ArgumentError>([&] { store(ctx, lazy<float>(out.as<short>().view(0, 100), "x"), out); }, {"overlaps"});
    check_error<ArgumentError>([&] { copy_if(ctx, in, out, "s > 0", each("s", out)); }, {"copy_if", "overlaps"});
    check_error<ArgumentError>([&] { quicksort(ctx, out, "t[0] * a < b", let("t", out)); }, {"'t' overlaps"});

    auto deep = lazy<float>(in, "x");
    for (int level = 0; level < 100; ++level) deep = lazy<float>(deep, in, "a + b");
    check_error<ArgumentError>([&] { store(ctx, deep, out); }, {"room for 896", "store part"});
    check_error<ArgumentError>(
        [&] {
          for (int level = 0; level < 1000; ++level) deep = lazy<float>(deep, "x");
        },
        {"more than 256 deep"});
    CHECK_SAME(in.read(), values);
    CHECK_SAME(out.read(), poison<float>(100));
  }
}
