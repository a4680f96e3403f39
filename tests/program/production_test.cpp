// Sources and programs as real projects have them.

#include <fmt/core.h>

#include "program/answer.hpp"

using namespace testing;

namespace {

constexpr const char* answer_kernel = "\nkernel void answer(global float* out) { *out = VALUE; }";

cl::Program built_natively(const Context& ctx, const std::string& source, const std::string& options = "") {
  cl::Program program(ctx.native(), source);
  REQUIRE(program.build(options.c_str()) == CL_SUCCESS);
  return program;
}

/// What the kernel `answer` gives through plain OpenCL calls.
float plain_answer(const Context& ctx, const cl::Program& program) {
  cl::Kernel kernel(program, "answer");
  const auto result = poisoned<float>(ctx, 1);
  ctx.external(write(result), [&](cl::CommandQueue& queue, cl::Buffer& out) {
    kernel.setArg(0, out);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1));
  });
  return result.read()[0];
}

/// Options under which the device has program-scope variables, if it has them.
std::optional<std::string> options_for_variables(const Context& ctx) {
  for (const char* options : {"-cl-std=CL3.0", "-cl-std=CL2.0"}) {
    const std::string test =
        "#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_program_scope_global_variables)\n"
        "kernel void has(int unused) {}\n#endif\nkernel void always(int unused) {}";
    // PoCL 3.1 claims them, and gives each kernel its own.
    if (ctx.profile().platform.starts_with("Portable") && ctx.profile().driver.starts_with("3.")) break;
    if (ctx.compile(test, {.options = options}).kernels().size() == 2) return options;
  }
  return std::nullopt;
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("an include may be computed, chosen in a branch or asked for, and a new file is noticed") {
    const TempDir dir;
    dir.write("inc/v.h", "#define VALUE 1");
    dir.write("inc/w.h", "#define VALUE 2");
    const auto value_of = [&](const std::string& source, const std::vector<Define>& defines = {}) {
      const Context ctx({.cache_dir = dir.path / "cache"});
      return answer(ctx, ctx.load(dir.write("k.cl", source + answer_kernel), {defines, {dir.path / "inc"}}));
    };
    CHECK(value_of("#define T(x) #x\n#define S(x) T(x)\n#include S(DIR/v.h)", {{"DIR", "inc"}}) == 1);
    CHECK(value_of("#define D \"w.h\"\n#ifdef FAST\n#define H \"v.h\"\n#else\n#define H D\n#endif\n#include H") == 2);
    const std::string asking = "#if __has_include(\"x.h\")\n#include \"x.h\"\n#else\n#define VALUE 0\n#endif";
    CHECK(value_of(asking) == 0);
    dir.write("inc/x.h", "#define VALUE 3");
    CHECK(value_of(asking) == 3);
    dir.write("x.h", "#define VALUE (__LINE__ + sizeof __FILE__)");
    CHECK(value_of(asking) == 6 + (dir.path / "k.cl").string().size() + 1);
  }

  TEST_CASE("branches on the driver's macros go as the driver's own would") {
    const TempDir dir;
    const std::string source = R"(
      #define J(a, b) a##b
      #define K(a, b) J(a, b)
      kernel void answer(global float* out) {
        *out = K(__OPENCL_C_VERSION__, 0);
      #if defined(CL_VERSION_1_1) && __OPENCL_VERSION__ >= CL_VERSION_1_1
        *out += 1;
      #ifdef FLT_RADIX
        *out += 2;
      #endif
      #endif
      #ifdef cl_khr_fp64
        *out += 4;
      #endif
      #ifdef __FAST_RELAXED_MATH__
        *out += 8;
      #endif
      #if __has_builtin(__builtin_expect) && CHAR_MAX == 127
        *out += 16;
      #endif
      #if ~0U == 0xFFFFFFFFFFFFFFFFU
        *out += 32;
      #endif
      })";
    for (const char* options : {"", "-cl-fast-relaxed-math"}) {
      const Context ctx({.cache_dir = dir.path});
      const Program program = ctx.compile(source, {.options = options});
      CHECK(answer(ctx, program) == plain_answer(ctx, built_natively(ctx, source, options)));
      CHECK(program.kernel("answer").signature().kernel_class == KernelClass::free);
    }
  }

  TEST_CASE("a mask takes the kernel that was asked for, whatever macros come later") {
    const Context& ctx = shared_context();
    const Program program = ctx.compile(
        "kernel void k(global int* out) { out[get_global_id(0)] = 2; }\n#define k k2\n#define get_global_id(d) 0\n"
        "kernel void k(global int* out) { out[get_global_id(0)] = 3; }");
    const auto out = ctx.buffer(std::vector<int>(4));
    ctx.launch(program.kernel("k"), Range{3}.local(2), out);
    CHECK_SAME(out.read(), {2, 2, 2, 0});
  }

  TEST_CASE("kernels and parameters keep the source's names, though built-ins have them too") {
    const Context& ctx = shared_context();
    const Kernel kernel =
        ctx.compile(
               "kernel void sign(global float* out, float step, int length) { out[get_global_id(0)] = step + length; }")
            .kernel("sign");
    CHECK((kernel.signature().parameters.at(1).name == "step" && kernel.signature().parameters.at(2).name == "length"));
    const auto out = ctx.buffer(std::vector<float>(4));
    ctx.launch(kernel, Range{3}.local(2), out, 2, 1);
    CHECK_SAME(out.read(), {3, 3, 3, 0});
    CHECK(kernel.native()() != nullptr);
  }

  TEST_CASE("what WaveCL cannot follow still builds and runs, under the strictest class") {
    const TempDir dir;
    const Context ctx;
    dir.write("inc/next.h", "#define NEXT 5");
    dir.write("next.h", "#include_next <next.h>");
    const std::string kernel =
        "\ntypedef int Word;\nkernel void k(global Word* out, global const int* in) { out[get_global_id(0)] = in[0] + "
        "VALUE; }";
    for (const char* front : {"#include \"next.h\"\n#define VALUE NEXT", "#define VALUE __builtin_choose_expr(1, 5, 0)",
                              "typedef struct { char a[5], b; } S;\n#define VALUE __builtin_offsetof(S, b)"}) {
      INFO(std::string(front));
      const Kernel odd = ctx.load(dir.write("k.cl", front + kernel), {.include_dirs = {dir.path / "inc"}}).kernel("k");
      CHECK(odd.signature().kernel_class == KernelClass::cooperative);
      CHECK(odd.signature().parameters.at(0).type == type_of<int>());
      CHECK(odd.signature().parameters.at(1).access == Access::read_write);
      const Warnings warnings;
      const auto out = ctx.buffer(std::vector<int>(1100));
      const auto in = ctx.buffer(std::vector{1, 2});
      ctx.launch(odd, {1009}, out.view(1, 1009), in.view(1, 1));
      std::vector<int> expected(1100);
      std::fill_n(expected.begin() + 1, 1009, 7);
      CHECK_SAME(out.read(), expected);
      CHECK((warnings.has("cannot follow") && warnings.has(".local(n)")));
    }
  }

  TEST_CASE("a program from a link or a binary runs as it is") {
    const Context& ctx = shared_context();
    const std::string source =
        "kernel void k(global int* p, short v, local int* t) { t[0] = v; p[get_global_id(0)] = t[0]; }"
        "kernel void one(global const int* p) { *(global int*)p = 1; }";
    cl::Program part(ctx.native(), source);
    REQUIRE(part.compile() == CL_SUCCESS);
    const Context other;
    const cl::Program foreign = built_natively(other, source);
    const cl::Program loaded(other.native(), {other.device().native()}, foreign.getInfo<CL_PROGRAM_BINARIES>());
    check_error<ArgumentError>([&] { ctx.adopt(loaded); }, {"no source", "Build"});
    REQUIRE(loaded.build() == CL_SUCCESS);
    for (const cl::Program& native : {cl::linkProgram(std::vector{part}), loaded}) {
      const Program program = ctx.adopt(native);
      CHECK(program.kernel("one").signature().kernel_class == KernelClass::cooperative);
      const auto out = ctx.buffer(std::vector<int>(6));
      ctx.launch(program.kernel("k"), Range{4}.local(2), out.view(1, 4), std::int16_t{9}, local<int>(1));
      ctx.launch(ctx.adopt(cl::Kernel(native, "one")), {1}, out);
      CHECK_SAME(out.read(), {1, 9, 9, 9, 9, 0});
      check_error<ArgumentError>([&] { ctx.launch(program.kernel("one"), {4}, out); },
                                 {"without its source", ".local(n)"});
      check_error<ArgumentError>([&] { program.with({{"A", 1}}); }, {"without its source"});
    }
  }

  TEST_CASE("a character in the options stays one, and an adopted program means what it did") {
    const Context& ctx = shared_context();
    const std::string source = "kernel void answer(global float* out) { int i = 0; out[i] = C; }";
    CHECK(answer(ctx, ctx.compile(source, {.options = "-DC='i'"})) == 105);
    // PoCL gives 105 too. NVIDIA's driver drops the quotes, and its program must not change by being adopted.
    const cl::Program native = built_natively(ctx, source, "-DC='i'");
    CHECK(answer(ctx, ctx.adopt(native)) == plain_answer(ctx, native));
  }

  TEST_CASE("kernels that share a program-scope variable take turns, at any size and on any view") {
    const Context& ctx = shared_context();
    const std::optional<std::string> options = options_for_variables(ctx);
    if (!options) return skip("the device has no program-scope variables");
    const std::string source = R"(global int scale; typedef atomic_int Counter;
      kernel void set(int v, int rounds) {
        uint x = v;
        for (int i = 0; i < rounds; ++i) x = x * 1664525u + (x >> 7);
        scale = v + (x == 12345);
      }
      kernel void use(global int* out) { out[get_global_id(0)] = scale; }
      kernel void count(global atomic_int* a, global Counter* b) {})";
    const Program program = ctx.compile(source, {.options = *options});
    for (const Parameter& counter : program.kernel("count").signature().parameters)
      CHECK(counter.type == type_of<int>());
    for (const int value : {7, 9}) {
      const auto out = poisoned<int>(ctx, 10'008);
      ctx.launch(program.kernel("set"), {1}, value, 20'000'000);
      ctx.launch(program.kernel("use"), Range{10'007}.local(64), out.view(1, 10'007));
      auto expected = std::vector(10'008, value);
      expected[0] = poison<int>(1)[0];
      CHECK_SAME(out.read(), expected);
    }
    const cl::Program native = built_natively(ctx, source, *options);
    cl::Kernel set(native, "set");
    set.setArg(0, 5);
    set.setArg(1, 0);
    ctx.external([&](cl::CommandQueue& queue) { queue.enqueueNDRangeKernel(set, cl::NullRange, cl::NDRange(1)); })
        .wait();
    const auto out = poisoned<int>(ctx, 1);
    ctx.launch(ctx.adopt(native).kernel("use"), {1}, out);
    CHECK(out.read()[0] == 5);
  }

  TEST_CASE("each kernel of a large program runs from a cold cache and from a warm one") {
    const TempDir dir;
    std::string source;
    for (int i = 0; i < 7; ++i)
      source += fmt::format("kernel void k{0}(global int* out) {{ out[get_global_id(0)] = {0}; }}\n", i);
    for (const int used : {1, 1, 4, 7}) {
      const Context ctx({.cache_dir = dir.path});
      const Program program = ctx.compile(source);
      for (int i = 0; i < used; ++i) {
        const auto out = poisoned<int>(ctx, 1);
        ctx.launch(program.kernels().at(i), {1}, out);
        CHECK(out.read()[0] == i);
      }
      if (used == 1 && program.from_cache()) CHECK(program.kernel("k6").native()() != nullptr);
    }
  }
}
