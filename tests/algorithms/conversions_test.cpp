// What an expression's value becomes, and what its code leaves behind for other expressions.

#include <cmath>

#include "algorithms/cases.hpp"

using namespace testing;

TEST_SUITE("expressions") {
  TEST_CASE("a position is signed") {
    const Context& ctx = shared_context();
    const auto out = poisoned<float>(ctx, 4);
    store(ctx, lazy<float>(4, "i - n / 2", let("n", 4)), out);
    CHECK_SAME(out.read(), {-2, -1, 0, 1});
    store(ctx, lazy<float>(4, "0.5f * (i + shift) + (i - 1 < 0)", let("shift", -2)), out);
    CHECK_SAME(out.read(), {0, -0.5F, 0, 0.5F});
  }

  TEST_CASE("a value that does not fit an integer becomes the same number on every device") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector<float>{NAN, -INFINITY, -3e9F, -1, -0.5F, 127.9F, 300, 5e9F, INFINITY});
    const auto converted = [&]<class T>(T) {
      const auto out = poisoned<T>(ctx, in.size());
      transform(ctx, in, out, "x");
      return out.read();
    };
    CHECK_SAME(converted(0), {INT32_MIN, INT32_MIN, INT32_MIN, -1, 0, 127, 300, INT32_MAX, INT32_MAX});
    CHECK_SAME(converted(std::uint8_t{}), {255, 255, 255, 255, 0, 127, 255, 255, 255});
    check_error<BuildError>([&] { reduce(ctx, lazy<int>(4, "(float4)(i)")); }, {"not one number"});
  }

  TEST_CASE("NaN, and a value that does not fit, lie in no bin and at no position") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector<float>{NAN, 5.5F, -3, 0x1p32F, 0x1p32F + 1024, 5, INFINITY, 255, 300});
    const auto check_counts = [&](const auto& bins, std::size_t count, std::initializer_list<std::size_t> hit) {
      const auto counts = poisoned<std::uint32_t>(ctx, count);
      histogram(ctx, bins, counts);
      std::vector<std::uint32_t> expected(count);
      for (const std::size_t bin : hit) ++expected[bin];
      CHECK_SAME(counts.read(), expected);
    };
    check_counts(lazy<std::uint32_t>(in, "x"), 2000, {5, 5, 255, 300});
    check_counts(lazy<int>(lazy<int>(in, "floor(x)"), "x"), 10, {5, 5});
    check_counts(lazy<std::uint8_t>(in, "x"), 256, {5, 5, 255});
    const auto out = ctx.buffer(std::vector<int>(128));
    scatter(ctx, lazy<int>(in.size(), "1"), lazy<std::int8_t>(in, "x"), out);
    CHECK((reduce(ctx, out) == 1 && out.read()[5] == 1));
  }
}

TEST_SUITE("expressions-once") {
  TEST_CASE("an expression follows an edit of a file that its code includes") {
    const TempDir dir;
    for (const int version : {1, 2}) {
      const auto header = dir.write("edited.h", "int version(void) { return " + std::to_string(version) + "; }\n");
      CHECK(reduce(shared_context(), lazy<int>(1, "version()", code("#include \"" + header.string() + '"'))) ==
            version);
    }
  }

  TEST_CASE("the pragmas and macros of code, and of what it includes, end with its expression") {
    const Context& ctx = shared_context();
    const TempDir dir;
    const auto include = [&](const char* name, const std::string& text) {
      return code("#include \"" + dir.write(name, text).string() + '"');
    };
    const volatile float square = 0.1F * 0.1F;
    const auto inner =
        lazy<float>(ctx.buffer(std::vector{0.1F}), "x", include("fused.h", "#pragma OPENCL FP_CONTRACT ON\n"));
    CHECK(reduce(ctx, lazy<float>(inner, "x * x - s", let("s", +square))) == 0);

    const auto first =
        lazy<int>(1, "k + CHAR_BIT", include("k.h", "#define k 100\n#undef CHAR_BIT\n#define CHAR_BIT 1\n"));
    CHECK(reduce(ctx, lazy<int>(first, "x + k * CHAR_BIT", let("k", 2))) == 117);

    // Two headers share a third, whose function is declared once and whose macro both see.
    dir.write("shared.h",
              "#pragma once\n#define TEN 10\nint sum(int n) { int s = 0;\n#pragma unroll\nfor (; n; --n) s += n; "
              "return s; }\n");
    const auto left = lazy<int>(1, "sum(TEN) + OWN", include("left.h", "#include \"shared.h\"\n#define OWN 1\n"));
    const auto right = lazy<int>(1, "sum(TEN) + OWN", include("right.h", "#include \"shared.h\"\n#define OWN 2\n"));
    CHECK(reduce(ctx, lazy<int>(left, right, "a * 1000 + b + OWN", let("OWN", 0))) == 56'057);
  }
}
