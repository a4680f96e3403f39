// What jamming makes of a kernel, and what it refuses, with no device.

#include <fmt/core.h>

#include "jam/variants.hpp"
#include "support/text.hpp"

namespace {

using namespace testing;
using detail::contains;

/// For a processor with 16 lanes, under PoCL.
std::unique_ptr<StudiedKernel> on_processor(const std::string& body, const std::string& helpers = "",
                                            bool knows_dot = true) {
  Profile profile;
  profile.wave_width = 16;
  profile.compute_units = 2;
  profile.doubles = true;
  profile.max_group_size = 256;
  profile.max_group_shape = {256, 256, 256};
  detail::Quirks quirks;
  quirks.fuses_statements = quirks.approximates_division = quirks.vectors_round_apart = false;
  quirks.adds_dots_in_pairs = knows_dot;
  return std::make_unique<StudiedKernel>(
      helpers + "\nkernel void k(global const float* a, global float* o, global int* m, int n) {\n" + body + "\n}", "k",
      profile, quirks);
}

/// The first variant on 1024 by 1024 ids, up to its code for the edges.
std::string interior_of(const std::string& body) {
  const auto kernel = on_processor("int x = get_global_id(0), y = get_global_id(1);\n" + body);
  const detail::Variant variant = kernel->first_variant({2, {}, {1024, 1024, 1}, {32, 8, 1}}, 1024);
  REQUIRE_MESSAGE(is_on(variant.jam), kernel->legality.against<detail::Flatten>());
  const std::string text = kernel->text_of(variant);
  const std::size_t start = text.find("kernel void k");
  return text.substr(start, text.find("wavecl_column") - start);
}

TEST_SUITE("host") {
  TEST_CASE("what stands in the way of jamming is named, with its line") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"again: if (--n) goto again;", "it has a label near line 3"},
        {"m[1] = atomic_inc(m);", "it has the result of 'atomic_inc' near line 3"},
        {"\natomic_xchg(m, n);", "it has a call of 'atomic_xchg' near line 4"},
        {"while (*(volatile global int*)m) n++;", "it has a volatile access near line 3"},
        {"mem_fence(CLK_GLOBAL_MEM_FENCE);", "it has a call of 'mem_fence' near line 3"},
        {"m[get_global_id(n)] = 1;", "it has a call of 'get_global_id' that names no dimension near line 3"},
        {"typedef int Own; m[0] = (Own)1;", "it has a type of its own near line 3"},
        {"for (int k = 0; k < n; k++) o[k] += k * 0.3f;",
         "a product or a function of constants near line 3 could round differently"},
        {"int i = get_global_id(0); if (i == 5) o[i] = a[i] + i * 0.3f;",
         "a product or a function of constants near line 3 could round differently"},
        {"int i = m[0]; if (i > 4 && i < 6) o[i] = a[i] + i * 0.3f;",
         "a product or a function of constants near line 3 could round differently"},
        {"{\n#pragma OPENCL FP_CONTRACT OFF\no[0] = a[0] * a[1] + a[2]; }",
         "FP_CONTRACT is not the same for all of its code"},
        {"atomic_add(m, n); for (int k = 1; k < n; k *= 2) if (k < get_global_id(0)) o[k] = 1;", ""},
        {"int i = get_global_id(0); if (i < n) o[i] = a[i] + i * 0.3f;", ""},
    };
    for (const auto& [body, reason] : cases) {
      const std::string shown = body;
      CAPTURE(shown);
      CHECK(on_processor(body)->legality.against<detail::Flatten>() == reason);
    }
  }

  TEST_CASE("helpers that would multiply without end are refused quickly") {
    std::string helpers = "int f0(int x) { return x + 1; }";
    for (int i = 1; i <= 14; ++i) helpers += fmt::format("int f{0}(int x) {{ return f{1}(f{1}(x)); }}", i, i - 1);
    CHECK(contains(on_processor("m[0] = f14(m[1]);", helpers)->legality.against<detail::Flatten>(),
                   "more code than can be repeated"));
  }

  TEST_CASE("the interior has no guard and no clamp, and its sums stay in variables") {
    const std::string text = interior_of(
        "if (x >= n || y >= n) return; o[y * n + x] = 0;"
        "for (int d = -2; d <= 2; d++) if (y + d >= 0) o[y * n + x] += a[min(y + d, n - 1) * n + clamp(x + d, 0, n - "
        "1)];");
    INFO(text);
    CHECK(contains(text, "wavecl_first0 >= 2 && "));
    CHECK(contains(text, " <= 1021"));
    CHECK(contains(text, "float16 sum"));
    CHECK(contains(text, "wavecl_load_global_float(&a["));
    for (const char* gone : {"clamp", "gather", "masked", "wavecl_any", "(&o[at]) +"})
      CHECK_FALSE(contains(text, gone));
  }

  TEST_CASE("the rows of a tile follow the dimension in which addresses are neighbours") {
    for (const std::size_t along : {0, 1}) {
      const auto kernel = on_processor(fmt::format(
          "int at = get_global_id({}) * n + get_global_id({}); for (int k = 0; k < n; k++) o[at] += a[at + k];",
          1 - along, along));
      CHECK(kernel->first_variant({2, {}, {1024, 1024, 1}, {32, 8, 1}}, 1024).jam.shape.along == along);
    }
  }

  TEST_CASE("a kernel whose ids go their own ways through memory is not jammed first") {
    const auto kernel =
        on_processor("int i = get_global_id(0); for (int e = m[i]; e < m[i + 1]; e++) o[i] += a[m[e]];");
    CHECK_FALSE(is_on(kernel->first_variant({1, {}, {1 << 20, 1, 1}, {256, 1, 1}}, 1024).jam));
  }

  TEST_CASE("a kernel that the driver could put into lanes is jammed first only if its time shows that it has not") {
    const auto kernel = on_processor(R"(int x = get_global_id(0), y = get_global_id(1);
      o[y * n + x] = a[y * n + max(x - 1, 0)] + a[y * n + min(x + 1, n - 1)] + a[max(y - 1, 0) * n + x];)");
    const auto is_jammed = [&](double seconds) {
      return is_on(kernel->first_variant({2, {}, {1024, 1024, 1}, {32, 8, 1}}, 1024, seconds).jam);
    };
    CHECK((!is_jammed(0) && !is_jammed(0.5e-3) && is_jammed(3e-3)));
  }

  TEST_CASE("a dot product is done in lanes only where the driver's own is known") {
    for (const bool knows_dot : {false, true}) {
      const auto kernel = on_processor(R"(int i = get_global_id(0); float3 p = (float3)(a[i], a[i + n], a[i + 2 * n]);
        for (int k = 0; k < n; k++) o[i] += dot(p, p * a[k]);)",
                                       "", knows_dot);
      CHECK((kernel->legality.tallies[0].calls == 0) == knows_dot);
      const detail::Variant variant = kernel->first_variant({1, {}, {4096, 1, 1}, {64, 1, 1}}, 4096);
      if (knows_dot) REQUIRE(is_on(variant.jam));
      CHECK(contains(kernel->text_of(variant), "dot(") != knows_dot);
    }
  }

  TEST_CASE("a variant requires no group of a driver that aborts if its binary is then taken while it runs") {
    const auto kernel = on_processor("for (int k = 0; k < n; k++) o[get_global_id(0)] += a[k];");
    const detail::Variant variant = kernel->first_variant({1, {}, {4096, 1, 1}, {256, 1, 1}}, 1024);
    for (const bool collides : {false, true}) {
      kernel->device.quirks.shapes_collide = collides;
      CHECK(contains(kernel->text_of(variant), "reqd_work_group_size") != collides);
    }
  }

  TEST_CASE("an id that becomes a factor is hidden from the compiler, and only then") {
    CHECK(contains(interior_of("for (int k = 0; k < n; k++) o[y * n + x] += x * 0.3f + a[k];"), " ^ "));
    CHECK_FALSE(contains(interior_of("for (int k = 0; k < n; k++) o[y * n + x] += x * a[k];"), "^"));
  }
}

}  // namespace
