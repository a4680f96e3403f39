#include <clocale>
#include <locale>

#include "program/answer.hpp"

using namespace testing;

namespace {

constexpr const char* answer_source = "#include \"value.h\"\nkernel void answer(global float* out) { *out = VALUE; }";

std::string as_utf16(const std::string& text, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("editing only an included file runs the new code") {
    const TempDir dir;
    const Context& ctx = shared_context();
    const auto file = dir.write("k.cl", answer_source);
    dir.write("value.h", "#define VALUE 1");
    CHECK(answer(ctx, ctx.load(file)) == 1);
    dir.write("value.h", "#define VALUE 2");
    CHECK(answer(ctx, ctx.load(file)) == 2);
  }

  TEST_CASE("sources build the same however they are saved, and from any folder") {
    const TempDir dir;
    const Context& ctx = shared_context();
    const std::string clean = "// caf\xE9\n#define VALUE \\\n 5 /* \xB5\n */ + 1";
    std::string crlf;
    for (const char c : clean) crlf += c == '\n' ? "\r\n" : std::string(1, c);
    std::string cr = clean;
    std::ranges::replace(cr, '\n', '\r');
    const std::string pasted = "\xC2\xA0#define\xC2\xA0VALUE 5\xC2\xA0+ 1";
    for (const std::string& bytes :
         {clean, pasted, "\xEF\xBB\xBF" + crlf, cr, as_utf16(crlf, false), as_utf16(clean, true)}) {
      dir.write("a b/données/value.h", bytes);
      CHECK(answer(ctx, ctx.load(dir.write("k.cl", as_utf16(answer_source, false)),
                                 {.include_dirs = {dir.path / "a b/données"}})) == 6);
    }
    CHECK(answer(ctx, ctx.compile(answer_source, {.options = "-I \"" + (dir.path / "a b/données").string() +
                                                             "\" -cl-mad-enable"})) == 6);
  }

  TEST_CASE("only the branches that the compiler takes count") {
    const TempDir dir;
    dir.write("once.h", "#pragma once\nint one(void) { return 1; }");
    const auto file = dir.write("k.cl", R"(#ifdef NEVER
#include "missing.h"
#endif
#include HEADER
#include "once.h"
kernel void k(global int* out) {
#if __OPENCL_VERSION__ >= 100 && SYNC
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  *out = one();
})");
    const Program plain = shared_context().load(file, {.defines = {{"SYNC", 0}, {"HEADER", "\"once.h\""}}});
    CHECK(plain.kernel("k").signature().kernel_class == KernelClass::free);
    CHECK(plain.kernel("k").signature().line == 6);
    CHECK(plain.kernels().size() == 1);
    CHECK(plain.with({{"SYNC", 1}}).kernel("k").signature().kernel_class == KernelClass::cooperative);
    check_error<BuildError>([&] { plain.with({{"NEVER"}}); }, {"k.cl:2:", "missing.h", "include_dirs"});
  }

  TEST_CASE("an error names the included file, its line and its text") {
    const TempDir dir;
    const Context& ctx = shared_context();
    dir.write("value.h", "/* one\n two */\nint broken(void) { return nowhere; }\n#define VALUE 1");
    check_error<BuildError>(
        [&] {
          ctx.load(dir.write("k.cl", answer_source), {.defines = {{"A", 1}}});
        },
        {"value.h:3:", "nowhere", "3 | int broken"});
    check_error<BuildError>([&] { ctx.load(dir.path / "absent.cl"); }, {"absent.cl", "No such file"});
    check_error<BuildError>([&] { ctx.compile("", {.defines = {{"A B", 1}}}); }, {"'A B'"});
    check_error<BuildError>([&] { ctx.compile(saxpy_source, {.options = "-cl-no-such-thing"}); },
                            {"-cl-no-such-thing"});
    check_error<ArgumentError>([&] { ctx.compile(saxpy_source).kernel("daxpy"); }, {"daxpy", "saxpy"});
    check_error<ArgumentError>([&] { ctx.launch(Kernel{}, {1}); }, {"empty"});
  }

  TEST_CASE("defines are exact under a German locale") {
    struct German : std::numpunct<char> {
      char do_decimal_point() const override { return ','; }
      char do_thousands_sep() const override { return '.'; }
      std::string do_grouping() const override { return "\3"; }
    };
    const std::locale before = std::locale::global(std::locale(std::locale::classic(), new German));
    std::setlocale(LC_ALL, "de_DE.UTF-8");
    const BuildOptions options{.defines = {{"HALF", 0.5F}, {"COUNT", 1000}, {"MINUS", -2}, {"WHOLE", 3.0F}}};
    std::locale::global(before);
    CHECK(options.defines[0].value + " " + options.defines[1].value == "0.5f 1000");
    const Context& ctx = shared_context();
    CHECK(answer(ctx, ctx.compile("kernel void answer(global float* out) { *out = HALF * COUNT-MINUS + WHOLE / 2; }",
                                  options)) == 503.5F);
  }

  TEST_CASE("a kernel may have no parameters") {
    const Context& ctx = shared_context();
    const Program program = ctx.compile(
        "kernel void bare(void) {} kernel void empty() {} kernel void answer(global float* out) { *out = 4; }");
    CHECK(program.kernel("bare").signature().parameters.empty());
    ctx.launch(program.kernel("empty"), {1009}).wait();
    CHECK(answer(ctx, program) == 4);
  }

  TEST_CASE("WAVECL_KERNEL_PATH comes before the embedded kernels") {
    const TempDir dir;
    dir.write("wavecl/wave.cl", "#define VALUE 9");
    const ScopedVariable path("WAVECL_KERNEL_PATH", dir.path.string());
    const Context& ctx = shared_context();
    CHECK(answer(ctx, ctx.compile(
                          "#include <wavecl/wave.cl>\nkernel void answer(global float* out) { *out = VALUE; }")) == 9);
  }
}
