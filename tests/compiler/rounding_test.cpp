#include "compiler/analysis/rounding.hpp"

#include <fmt/core.h>

#include "compiler/sources.hpp"

using namespace testing;

namespace {

/// What is found in a kernel with this body, as words.
std::string risks_of(const std::string& body, bool with_constants) {
  const Parsed parsed(
      "constant float weights[2] = {0.3f, 0.7f};\nfloat square(float x) { return x * x; }\n"
      "kernel void k(global const float* a, global float* o, float s, int n) { int i = get_global_id(0); " +
      body + " }");
  REQUIRE(parsed.facts().unproven.empty());
  const detail::Rounding found = find_rounding(*parsed.tree, parsed.kernel(), with_constants);
  return std::string(found.folded ? "folded " : "") + (found.folded_quotient ? "quotient " : "") +
         (found.fused_afar ? "afar " : "") + (found.fused_nearby ? "nearby " : "") +
         std::string(found.converted.size(), '+');
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("the places where a compiler could round in two ways are found, and no others") {
    // A body, what any rewrite risks, and what constants do. Each `+` is a mention that must stay an argument.
    const std::vector<std::array<std::string, 3>> cases{
        {"o[i] = a[i] * a[i + 1] + a[i + 2] * s;", "", ""},
        {"o[i] *= s; for (int k = 0; k < n; k++) o[i] += s * a[i + k] * a[k];", "", ""},
        {"o[i] = 0; for (int k = 0; k < n; k++) o[i] += a[i + k]; o[i] /= n;", "+", "+"},
        {"float z = 0; for (int k = 0; k < n; k++) { float e = a[k] - s; z += e * e; } o[i] = sqrt(z);", "", ""},
        {"float z = 0; for (int k = 0; k < 2; k++) z += weights[k] * a[k]; o[i] = z;", "", ""},
        {"for (int k = 0; k < n; k++) i += k * 0x9E3779B97F4A7C15UL * 'a' * sizeof(n) * INT_MAX; o[0] = i;", "", ""},
        {"float u, v; u = +0.2; v = -0.3; if (n) o[i] = u * a[i] + v * a[n];", "", ""},
        {"int area = n * n; o[i] = a[i] + area * 0.37f;", "++", "++"},
        {"const float h = 0.3f; if (n) o[i] = a[i] + h * 0.7f;", "", ""},
        // These gave other bits on an H100, once they were rewritten by hand.
        {"float t = a[i] * s; if (n > 2) o[i] = t + a[i + 2]; else o[0] = t;", "afar ", "afar "},
        {"float t = a[i] / s; if (n > 2) o[i] = t + a[i + 2]; else o[0] = t;", "afar ", "afar "},
        {"for (int k = 0; k < n; k++) { float t = a[i] * a[1]; o[i] += t; }", "afar ", "afar "},
        {"for (int k = 0; k < n; k++) o[i] += a[i] / a[1];", "afar ", "afar "},
        {"for (int k = 0; k < n; k++) o[i] = -(a[i] * a[1]) + o[i];", "afar ", "afar "},
        {"float t = a[i] * s; if (n > 2) o[i] = a[1] * 1.0f + t; else o[0] = t;", "afar ", "afar "},
        // Their like.
        {"for (int k = 0; k < n; k++) { float t = a[i]; t *= s; o[i] += t; }", "afar ", "afar "},
        {"float t = 0; again: o[i] += t; t = a[n] * s; if (--n) goto again;", "afar ", "afar "},
        {"float t[1] = {a[i] * s}; o[i] = t[0] + s;", "afar ", "afar "},
        {"o[i] = a[i] * s; global float* p = o + i; *p += s;", "afar ", "afar "},
        {"float t = a[i] * s, u = a[n] * s; o[i] = t + u;", "afar ", "afar "},
        {"for (int k = 0; k < n; k++) o[i] += exp(a[i + k]);", "nearby ", "nearby "},
        {"o[i] = square(a[i]) + s;", "nearby ", "nearby "},
        {"for (int k = 0; k < n; k++) o[i] += k * 0.3f;", "folded ", "folded "},
        {"float w = 1; for (int k = 0; k < n; k++) { o[i] = a[k] + w * 0.3f; w = -w; }", "folded ", "folded "},
        {"o[i] = a[i] + (n > 2 ? 0.3f : 0.4f) * 0.7f;", "folded ", "folded "},
        {"for (int k = 0; k < n; k++) o[i] = a[i] * cos((float)k);", "folded ", "folded "},
        {"if (i == n) o[i] = a[i] + i * 0.3f;", "", "folded "},
        {"int count = 0; for (int k = 0; k < n; k++) count++; o[i] = a[i] / count;", "quotient ", "quotient "},
    };
    for (const auto& [body, always, with_constants] : cases) {
      const std::string shown = body;
      CAPTURE(shown);
      CHECK(risks_of(body, false) == always);
      CHECK(risks_of(body, true) == with_constants);
    }
  }

  TEST_CASE("code that is too long to follow is taken to round in every way") {
    // Each function calls the one before it twice.
    std::string source = "float f0(float x) { return x; }";
    for (int i = 1; i <= 40; ++i) source += fmt::format("float f{0}(float x) {{ return f{1}(f{1}(x)); }}", i, i - 1);
    const Parsed parsed(source + "kernel void k(global float* a) { *a = f40(*a); }");
    const detail::Rounding found = find_rounding(*parsed.tree, parsed.kernel(), false);
    CHECK((found.folded && found.folded_quotient && found.fused_afar && found.fused_nearby));
  }
}
