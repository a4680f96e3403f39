// Vectors, halves, bool and structs as elements.

#include <bit>
#include <cmath>

#include "algorithms/cases.hpp"

using namespace testing;

namespace {

WAVECL_STRUCT(Matrix, uint m[16];);
WAVECL_STRUCT(Stats, float n, mean, m2;);
WAVECL_STRUCT(Three, uchar r, g, b;);
WAVECL_STRUCT(Mixed, char tag; float4 place; Three colours[2]; ulong id;);
#pragma pack(push, 1)
WAVECL_STRUCT(Packed, char tag; int value;);
#pragma pack(pop)

Matrix matrix_product(const Matrix& a, const Matrix& b) {
  Matrix c{};
  for (int k = 0; k < 64; ++k) c.m[k / 4] += a.m[k / 16 * 4 + k % 4] * b.m[k % 4 * 4 + k / 4 % 4];
  return c;
}

/// Products of these never fall to zero, since their determinants are odd.
std::vector<Matrix> invertible_matrices(std::size_t n) {
  const auto words = random_values<std::uint32_t>(16 * n);
  std::vector<Matrix> all(n);
  for (std::size_t k = 0; k < words.size(); ++k) all[k / 16].m[k % 16] = (words[k] & ~1U) | (k % 16 % 5 == 0 ? 1 : 0);
  return all;
}

std::vector<Half> halves(const std::vector<float>& values) { return {values.begin(), values.end()}; }

}  // namespace

TEST_SUITE("algorithms") {
  TEST_CASE("a scan multiplies matrices of 64 bytes in order") {
    const Context& ctx = shared_context();
    const Binding product = code(R"(
      Matrix product(Matrix a, Matrix b) {
        Matrix c = {{0}};
        for (int k = 0; k < 64; ++k) c.m[k / 4] += a.m[k / 16 * 4 + k % 4] * b.m[k % 4 * 4 + k / 4 % 4];
        return c;
      })");
    for (const std::size_t n : {1, 33, simulated() ? 600 : 40'001}) {
      auto values = invertible_matrices(n);
      const auto out = poisoned<Matrix>(ctx, n);
      inclusive_scan(ctx, ctx.buffer(values), out, "product(a, b)", product);
      std::partial_sum(values.begin(), values.end(), values.begin(), matrix_product);
      CHECK_SAME(out.read(), values);
    }
  }
}

TEST_SUITE("expressions") {
  TEST_CASE("reduce folds structs of 12 and of 64 bytes") {
    const Context& ctx = shared_context();
    const Binding join = code(R"(
      Stats join(Stats a, Stats b) {
        const float n = a.n + b.n, step = b.mean - a.mean;
        return n == 0 ? a : (Stats){n, a.mean + step * b.n / n, a.m2 + b.m2 + step * step * a.n * b.n / n};
      })");
    const Binding add =
        code("Matrix add(Matrix a, Matrix b) { for (int k = 0; k < 16; ++k) a.m[k] += b.m[k]; return a; }");
    for (const std::size_t n : {5, 100'003}) {
      const auto values = small_values<float>(n, 100);
      const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(n);
      const Stats stats = reduce(ctx, lazy<Stats>(ctx.buffer(values), "(Stats){1, x, 0}"), "join(a, b)", Stats{}, join);
      CHECK(stats.n == static_cast<float>(n));
      CHECK(stats.mean == doctest::Approx(mean));
      CHECK(stats.m2 == doctest::Approx(std::accumulate(values.begin(), values.end(), 0.0, [&](double sum, float x) {
              return sum + (x - mean) * (x - mean);
            })));

      const auto matrices = invertible_matrices(n);
      Matrix total = matrices[0];
      for (std::size_t k = 0; k < 16 * n; ++k) total.m[k % 16] += matrices[k / 16].m[k % 16];
      CHECK_SAME(std::vector{reduce(ctx, ctx.buffer(matrices), "add(a, b)", matrices[0], add)}, {total});
    }
  }

  TEST_CASE("structs with padding, vectors and other structs in them are elements and values") {
    const Context& ctx = shared_context();
    const std::size_t n = 5003;
    const auto ids = random_values<std::uint64_t>(n);
    const Mixed pattern{7, {{1, 2, 3, 4}}, {{0, 0, 0}, {5, 6, 9}}, 0};
    const auto made = poisoned<Mixed>(ctx, n);
    transform(ctx, ctx.buffer(ids), made, "(Mixed){p.tag, p.place * (float)i, {{x, x >> 8, 0}, p.colours[1]}, x}",
              let("p", pattern));
    quicksort(ctx, made, "a.id < b.id");
    const auto colours = poisoned<Three>(ctx, n);
    const std::size_t kept = copy_if(ctx, lazy<Three>(made, "x.colours[0]"), colours, "x.r > x.g");

    std::size_t wrong = 0;
    std::uint64_t last = 0;
    std::vector<Three> expected;
    for (const Mixed& got : made.read()) {
      const auto from = static_cast<std::size_t>(got.place.s[0]);
      wrong += got.tag != 7 || got.id != ids.at(from) || got.id <= last || got.colours[1].b != 9 ? 1 : 0;
      last = got.id;
      const Three colour{static_cast<std::uint8_t>(got.id), static_cast<std::uint8_t>(got.id >> 8), 0};
      if (colour.r > colour.g) expected.push_back(colour);
    }
    CHECK(wrong == 0);
    CHECK_SAME(colours.view(0, kept).read(), expected);
  }

  TEST_CASE("vectors fold lane by lane") {
    const Context& ctx = shared_context();
    const std::size_t n = 30'001;
    const auto reals = random_values<float>(4 * n);
    std::vector<float> least(4, INFINITY);
    for (std::size_t k = 0; k < reals.size(); ++k) least[k % 4] = std::min(least[k % 4], reals[k]);
    const cl_float4 found = reduce(ctx, ctx.buffer(reals).as<cl_float4>(), minimum);
    CHECK_SAME({found.s, found.s + 4}, least);

    auto shorts = random_values<std::int16_t>(2 * n);
    const auto pairs = ctx.buffer(shorts);
    inclusive_scan(ctx, pairs.as<cl_short2>(), pairs.as<cl_short2>());
    for (std::size_t k = 2; k < shorts.size(); ++k) shorts[k] = add(shorts[k], shorts[k - 2]);
    CHECK_SAME(pairs.read(), shorts);
  }

  TEST_CASE("halves are computed with as floats, and rounded once") {
    const Context& ctx = shared_context();
    const std::size_t n = 20'001;
    const auto values = small_values<float>(n, 4);
    const auto in = ctx.buffer(halves(values));
    const auto out = poisoned<Half>(ctx, n);
    std::vector<float> sums(n);
    std::inclusive_scan(values.begin(), values.end(), sums.begin());
    CHECK(reduce(ctx, in) == Half(sums.back()));
    inclusive_scan(ctx, in, out);
    CHECK_SAME(out.read(), halves(sums));

    auto thirds = values;
    for (float& value : thirds) value = (value - 2) * Half(0.3);
    transform(ctx, in, out, "(x - 2) * k", let("k", Half(0.3)));
    sort(ctx, out);
    std::ranges::sort(thirds);
    CHECK_SAME(out.read(), halves(thirds));
  }

  TEST_CASE("bool is true for anything but zero, sums to any, and has all as its minimum") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector{0.5F, 0.0F, 256.0F});
    const auto flags = ctx.buffer<bool>(3);
    transform(ctx, in, flags, "x");
    CHECK(flags.read() == std::vector{true, false, true});
    CHECK_SAME(flags.as<std::uint8_t>().read(), {1, 0, 1});
    CHECK_FALSE(reduce(ctx, flags, minimum));
    CHECK(reduce(ctx, lazy<int>(flags, "x")) == 2);
    const auto any_below = [&](int limit) { return reduce(ctx, lazy<bool>(70'000, "i < t", let("t", limit))); };
    CHECK(any_below(256));
    CHECK_FALSE(any_below(0));
  }
}

TEST_SUITE("expressions-once") {
  TEST_CASE("every half survives the host's conversions, and the device reads it alike") {
    const Context& ctx = shared_context();
    std::vector<std::uint16_t> bits(1 << 16);
    std::iota(bits.begin(), bits.end(), 0);
    const auto out = poisoned<float>(ctx, bits.size());
    transform(ctx, ctx.buffer(bits).as<Half>(), out, "x");
    const std::vector<float> read = out.read();
    std::size_t wrong = 0;
    for (const std::uint16_t pattern : bits) {
      const float value = std::bit_cast<Half>(pattern);
      const bool right = std::isnan(value)
                             ? std::isnan(read[pattern]) && std::isnan(static_cast<float>(Half(value)))
                             : value == read[pattern] && std::bit_cast<std::uint16_t>(Half(value)) == pattern;
      wrong += right ? 0 : 1;
    }
    CHECK(wrong == 0);
    CHECK(Half(2049) == 2048);
    CHECK(Half(2051) == 2052);
    CHECK(Half(-1e6) == -INFINITY);
  }

  TEST_CASE("a struct that the device lays out otherwise, or cannot fold, is refused") {
    const Context& ctx = shared_context();
    const auto out = poisoned<int>(ctx, 4);
    check_error<BuildError>([&] { transform(ctx, ctx.buffer(std::vector<Packed>(4)), out, "x.value"); },
                            {"'value' of Packed", "from byte 1", "no packing"});
    const auto stats = ctx.buffer(std::vector<Stats>(4));
    check_error<ArgumentError>([&] { reduce(ctx, stats); }, {"the struct Stats has no sum"});
    check_error<ArgumentError>([&] { reduce(ctx, stats, "a", 1); }, {"does not fit Stats"});
    check_error<BuildError>([&] { transform(ctx, stats, out, "x.count"); }, {"`x.count`", "x (Stats)", "'count'"});
    CHECK_SAME(out.read(), poison<int>(4));
  }

  TEST_CASE("a kernel of the caller's own can share a struct") {
    const Context& ctx = shared_context();
    const auto mixed = ctx.buffer(std::vector<Mixed>(2));
    const std::string source = "kernel void paint(global Mixed* m) { m[get_global_id(0)].colours[1].g = 42; }";
    ctx.launch(ctx.compile(declaration_of<Mixed>() + source).kernel("paint"), {2}, mixed);
    CHECK(mixed.read()[1].colours[1].g == 42);
  }
}
