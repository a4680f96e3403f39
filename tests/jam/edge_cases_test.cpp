// Places where a jammed kernel could differ, and that random kernels seldom reach.

#include <fmt/core.h>

#include <cmath>

#include "adapt/contexts.hpp"

namespace {

using namespace testing;

/// An eager context whose kernels all get this tile in dimension 0, with lanes on a CPU.
Context jamming_context(std::size_t ids, bool constants = true) {
  const Context ctx = adapting_context("eager");
  policy_of(ctx).opening = {
      true, constants, {.shape = {{ids, 1, 1}, 0, real_gpu() ? 1 : std::min<std::size_t>(ids, 16)}}};
  return ctx;
}

/// Runs `k(in, out)` on as many ids as there are inputs, jammed and as written, and compares the bits.
template <class T>
void check_jammed(const std::string& source, const std::vector<T>& inputs, std::size_t outputs_an_id,
                  std::size_t ids = 16) {
  const Warnings warnings;
  const auto results = [&](const Context& ctx) {
    const auto out = poisoned<T>(ctx, outputs_an_id * inputs.size());
    ctx.launch(ctx.compile(source, {.options = "-w"}).kernel("k"), {inputs.size()}, ctx.buffer(inputs), out);
    std::vector<T> values = out.read();
    for (T& value : values) value = std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value;
    const auto bytes = std::as_bytes(std::span(values));
    return std::vector(bytes.begin(), bytes.end());
  };
  const Context ctx = jamming_context(ids);
  CHECK((results(ctx) == results(adapting_context("off"))));
  CHECK_MESSAGE(contains(last_adaptation(ctx), "jammed, with"), last_adaptation(ctx));
  CHECK(warnings.text == "");
}

/// Every triple of some awkward values is three neighbours somewhere.
template <class T>
std::vector<T> triples_of(const std::vector<T>& awkward) {
  std::vector<T> all = random_values<T>(256);
  for (const T a : awkward) {
    for (const T b : awkward) {
      for (const T c : awkward) all.insert(all.end(), {a, b, c});
    }
  }
  return all;
}

/// A kernel that stores each expression of `a`, `b` and `c`.
std::string kernel_storing(const std::string& type, const std::vector<std::string>& expressions, std::size_t count) {
  std::string body;
  for (std::size_t i = 0; i < expressions.size(); ++i)
    body += fmt::format("out[{} + i] = {};\n", i * count, expressions[i]);
  return fmt::format(
      "kernel void k(global const {0}* in, global {0}* out) {{ int i = get_global_id(0);\n"
      "{0} a = in[i], b = in[min(i + 1, {1})], c = in[min(i + 2, {1})];\n{2}}}",
      type, count - 1, body);
}

TEST_SUITE("jam") {
  TEST_CASE("each function that is called on vectors gives awkward values the bits that scalars get") {
    using Limits = std::numeric_limits<float>;
    const std::vector<float> reals =
        triples_of<float>({0.0F, -0.0F, 0.5F, -2.5F, 8388609.0F, -3e9F, Limits::denorm_min(), Limits::max(),
                           -Limits::infinity(), Limits::quiet_NaN()});
    std::vector<std::string> of_reals{"ceil(a)",
                                      "floor(a)",
                                      "rint(a)",
                                      "round(a)",
                                      "trunc(a)",
                                      "fabs(a)",
                                      "copysign(a, fmin(b, 1.0f))",
                                      "fmin(a, b)",
                                      "fmax(a, b)",
                                      "fma(a, b, c)",
                                      "mad(a, b, c)",
                                      "a / b",
                                      "as_float(convert_int_sat(a) & 0xffff)",
                                      "(float)convert_uchar_sat_rte(a)",
                                      "min(a, b)",
                                      "max(a, b)",
                                      "clamp(a, -1.0f, 0.0f)"};
    if (!contains(shared_context().profile().vendor, "intel")) of_reals.insert(of_reals.end(), {"sqrt(a)", "rsqrt(a)"});
    check_jammed(kernel_storing("float", of_reals, reals.size()), reals, of_reals.size());

    const std::vector<int> integers = triples_of<int>({0, 1, -1, 33, 1 << 22, INT_MAX, INT_MIN});
    const std::vector<std::string> of_integers{"abs(a)",
                                               "abs_diff(a, b)",
                                               "add_sat(a, b)",
                                               "sub_sat(a, b)",
                                               "hadd(a, b)",
                                               "rhadd(a, b)",
                                               "clz(a)",
                                               "popcount(a)",
                                               "rotate(a, b)",
                                               "mul_hi(a, b)",
                                               "mad_hi((uint)a, (uint)b, (uint)c)",
                                               "bitselect(a, b, c)",
                                               "min(a, b)",
                                               "max((uint)a, (uint)b)",
                                               "clamp(a, min(b, c), max(b, c))",
                                               "mul24(a >> 20, b >> 20)",
                                               "mad24(a >> 20, b >> 20, c >> 4)",
                                               "a >> b",
                                               "convert_char_sat(a)",
                                               "as_int(convert_float_rtz(a))",
                                               "abs((char)a)"};
    check_jammed(kernel_storing("int", of_integers, integers.size()), integers, of_integers.size());
  }

  TEST_CASE("dot products have the driver's bits, wherever they stand") {
    const Profile& profile = shared_context().profile();
    if (profile.vendor != "pocl" || std::stoi(profile.driver) >= 7) return skip("a dot product may not be jammed here");
    const auto check = [&]<class T>(const std::string& type, T) {
      std::vector<T> reals = triples_of<T>({0, -T{0}, -2.5, 8388609, std::numeric_limits<T>::max()});
      for (std::size_t i = 0; i < reals.size(); i += 2) reals[i] /= 3;
      const std::string source = fmt::format(R"(kernel void k(global const {0}* in, global {0}* out) {{
        int i = get_global_id(0), last = {1}, turns = 0;
        {0}4 p = ({0}4)(in[i], in[min(i + 1, last)], in[min(i + 2, last)], in[last - i]), q = p.wxzy;
        out[6 * i] = dot(p.xy, q.xy);
        out[6 * i + 1] = dot(p.xyz, q.xyz) + p.w * q.w;
        out[6 * i + 2] = dot(p, q * dot(p.xyz, p.yzw));
        out[6 * i + 3] = dot(p.x, q.x) + p.y;
        if (dot(p, q) > p.x) q.x = dot(q.zw, p.xy);
        out[6 * i + 4] = q.x;
        for (; dot(q, q) > p.y && turns < 5; turns++) q = q / 3;
        out[6 * i + 5] = turns;
      }})",
                                             type, reals.size() - 1);
      check_jammed(source, reals, 6);
    };
    check("float", float{});
    check("double", double{});
  }

  TEST_CASE("positions that wrap around within a tile keep their values") {
    const std::vector<std::string> expressions{"(ulong)(a + i) >> 20",
                                               "(long)(int)(b + i) >> 20",
                                               "a + i < 5u",
                                               "(int)(b + i) < 0",
                                               "(a + i) % 1000 + (a + i) / 1000",
                                               "min(a + i, 0xfffffff0u)",
                                               "i - 1u < 100 ? in[i - 1u] : 7",
                                               "(uint)i - 20 == 3"};
    std::vector<std::uint32_t> inputs = random_values<std::uint32_t>(101);
    inputs[0] = 0xffffffdb;
    inputs[1] = 0x7fffffdb;
    for (const std::string& each : expressions) {
      CAPTURE(each);
      check_jammed(
          "kernel void k(global const uint* in, global uint* out) { uint i = get_global_id(0), a = in[0], b = in[1]; "
          "out[i] = " +
              each + "; }",
          inputs, 1);
    }
  }

  TEST_CASE("a product is fused with a sum just where it was") {
    const std::vector<float> inputs = random_values<float>(200);
    const std::vector<std::string> expressions{"in[0] * in[1] + a", "a - in[2] * in[3]", "(0.1f * 0.7f) + a",
                                               "a * b + c * a"};
    check_jammed(kernel_storing("float", expressions, inputs.size()), inputs, expressions.size());
    // Other compilers fuse what they like, so these kernels are not jammed there.
    if (shared_context().profile().vendor != "pocl" || !shared_context().profile().emulated.empty()) return;
    const std::vector<std::string> apart{"(i >= 0 ? a * b : c) + c",
                                         "((float4)(a) + b * c).y",
                                         "((float4)(a) * b).x + c",
                                         "-(a * b) + c",
                                         "((float2)(a * b, c) + (float2)(c)).x",
                                         "(float)((double)a * b) + c",
                                         "i * 0.3f + a"};
    check_jammed(kernel_storing("float", apart, inputs.size()), inputs, apart.size());
  }

  TEST_CASE("a tile is not begun again after a store through a generic pointer") {
    const Context ctx = jamming_context(16, false);
    const std::string source = R"(
      #if __OPENCL_C_VERSION__ == 200 || defined __opencl_c_generic_address_space
      #define ANYWHERE
      #else
      #define ANYWHERE global
      #endif
      void count(ANYWHERE uint* p) { *p += 1; }
      kernel void k(global uint* out, uint n) { uint i = get_global_id(0); count(out + i); if (i < n) out[i] += 2; })";
    const auto out = ctx.buffer(std::vector<std::uint32_t>(64, 10));
    ctx.launch(ctx.compile(source).kernel("k"), {64}, out, 21U);
    std::vector<std::uint32_t> expected(64, 11);
    std::fill_n(expected.begin(), 21, 13);
    CHECK_SAME(out.read(), expected);
    CHECK(contains(last_adaptation(ctx), "jammed, with"));
  }

  TEST_CASE("images are read and written for each id that is on") {
    if (!shared_context().profile().images) return;
    const Context ctx = jamming_context(8);
    constexpr std::size_t width = 37;
    const cl::Image2D in(ctx.native(), CL_MEM_READ_WRITE, {CL_R, CL_UNSIGNED_INT32}, width, 3);
    const cl::Image2D out(ctx.native(), CL_MEM_READ_WRITE, {CL_R, CL_UNSIGNED_INT32}, width, 3);
    const auto pixels = random_values<std::uint32_t>(3 * width);
    std::vector<std::uint32_t> expected(pixels.size(), 0xdeadbeef);
    ctx.write_image(in, pixels);
    ctx.write_image(out, expected);
    ctx.launch(ctx.compile(R"(
      constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
      uint pixel(read_only image2d_t image, int2 at) { return read_imageui(image, nearest, at).x; }
      kernel void k(read_only image2d_t in, write_only image2d_t out) {
        const int2 at = (int2)(get_global_id(0), get_global_id(1));
        if (pixel(in, at) & 1) write_imageui(out, at, (uint4)(pixel(in, at - (int2)(1, 0)) + at.y));
      })")
                   .kernel("k"),
               {width, 3}, in, out);
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      if (pixels[i] % 2 == 1)
        expected[i] = pixels[i - (i % width != 0 ? 1 : 0)] + static_cast<std::uint32_t>(i / width);
    }
    CHECK_SAME(ctx.read_image<std::uint32_t>(out), expected);
    CHECK_MESSAGE(contains(last_adaptation(ctx), "jammed, with"), last_adaptation(ctx));
  }

  TEST_CASE("a variant without constants serves any size and offset, and a required group") {
    const Context ctx = jamming_context(8, false);
    const Kernel kernel = ctx.compile(R"(kernel void k(global uint* out) {
      out[get_global_id(0) - get_global_offset(0)] = get_global_id(0) * 3 + 1;
    })")
                              .kernel("k");
    for (const std::size_t size : {130, 129, 255, 128}) {
      const auto out = poisoned<std::uint32_t>(ctx, 256);
      std::vector<std::uint32_t> expected = out.read();
      for (std::size_t i = 0; i < size; ++i) expected[i] = static_cast<std::uint32_t>((i + size % 7) * 3 + 1);
      ctx.launch(kernel, Range{size}.offset(size % 7), out);
      CHECK_SAME(out.read(), expected);
      CHECK(contains(last_adaptation(ctx), "jammed, with 8 ids"));
    }
    CHECK(builds_of(kernel) == 1);
    check_jammed(
        R"(kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k(global const uint* in, global uint* out) {
      local uint row[64];
      row[get_local_id(0)] = in[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_global_id(0)] = row[63 - get_local_id(0)] + get_local_size(0);
    })",
        random_values<std::uint32_t>(256), 1, real_gpu() ? 4 : 64);
  }
}

}  // namespace
