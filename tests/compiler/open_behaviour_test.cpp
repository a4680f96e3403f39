#include "compiler/analysis/open_behaviour.hpp"

#include "compiler/sources.hpp"

using namespace testing;

namespace {

/// What is found in a kernel with this body, as words. Each `+` is a mention of an argument that is used as data, and
/// each `/` one that is a divisor.
std::string open_behaviour_of(const std::string& body) {
  const Parsed parsed(
      "int scaled(int x, int by) { return x * by; }\n"
      "kernel void k(global const int* a, global const float* f, global int* o, global uchar* c, int n) { int i = "
      "get_global_id(0); " +
      body + " }");
  REQUIRE(parsed.facts().unproven.empty());
  const auto found = find_open_behaviour(*parsed.tree, parsed.kernel());
  if (!found) return "too long";
  return std::string(found->overflow ? "overflow " : "") + (found->divisor ? "divisor " : "") +
         (found->conversion ? "conversion " : "") + (found->punning ? "punning " : "") +
         std::string(found->computing.size(), '+') + std::string(found->divisors.size(), '/');
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("what C leaves open is found, with the arguments that would let a compiler exploit it") {
    const std::vector<std::array<std::string, 2>> cases{
        // These only steer.
        {"for (int k = 0; k < n; k++) o[i * n + k] = a[k * n + i];", ""},
        {"if (i >= n - 1) return; o[clamp(i + 1, 0, n)] = a[i];", ""},
        {"o[i] = a[i / n] + a[i % n];", "//"},
        // Arithmetic on data.
        {"o[i] = a[i] * n;", "+"},
        {"o[i] = n;", "+"},
        {"o[i] = scaled(a[i], n);", "+"},
        {"int t = n + 1; if (a[i] * t < 0) o[i] = 1;", "+"},
        {"o[i] = a[i] / n;", "+/"},
        {"o[i] = a[i / (n - 4)];", "+"},
        {"int h = (i & 0xffff) * n + 7; o[i] = h % 1000;", "+"},
        // What a compiler can find with no help.
        {"int h = (i & 0xffff) * 668265261; o[i] = h % 1000;", "overflow "},
        {"uint h = (i & 0xffff) * 668265261u; o[i] = h % 1000;", ""},
        {"for (int k = 0; k < n; k++) o[i] += a[i] / k;", "divisor "},
        {"c[i] = (uchar)(c[i] * f[0]);", "conversion "},
        {"c[i] = f[i];", "conversion "},
        {"o[i] = convert_uint(f[i]);", "conversion "},
        {"c[i] = convert_uchar_sat(f[i]) + (uchar)clamp(f[i], 0.0f, 255.0f);", ""},
        {"uint w[4]; ushort* v = (ushort*)w; w[0] = a[i]; v[n] = 1; o[i] = w[0];", "punning "},
        {"((global float*)o)[i] = f[i]; o[i + n] = o[i];", "punning "},
        {"uint w[4]; uchar* v = (uchar*)w; w[0] = a[i]; v[n] = 1; o[i] = w[0];", ""},
        {"((global int4*)o)[i] = ((global const int4*)a)[i];", ""}};
    for (const auto& entry : cases)
      CHECK_MESSAGE(open_behaviour_of(std::get<0>(entry)) == std::get<1>(entry), std::get<0>(entry));
  }
}
