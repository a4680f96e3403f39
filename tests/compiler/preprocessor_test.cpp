#include <fmt/core.h>

#include "compiler/preprocess/line_map.hpp"
#include "compiler/sources.hpp"
#include "support/text.hpp"

using namespace testing;

namespace {

/// The tokens that the compiler would get, or the cause if there are none.
std::string expanded(const std::string& source, const BuildOptions& options = {},
                     const detail::DriverMacros& driver = {}) {
  const detail::Preprocessed result = preprocess_files({{"main.cl", source}}, options, driver);
  return result.problem ? result.problem->cause : spaced_tokens(result.listing());
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("macros are replaced by the rules of C99") {
    for (const auto& [source, tokens] : std::vector<std::pair<std::string, std::string>>{
             {"#define A B + A\n#define B A - B\nA B", "A - B + A B + A - B"},
             {"#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g"},
             {"#define S(x) #x\n#define T(x) S(x)\n#define N 4\nS( N  + \"a\\n\" ) T(N) S()",
              R"("N + \"a\\n\"" "4" "")"},
             {"#define J(a, b, c) a##b##c\nJ(1, , 3) J(, , ) J(<, <, =) J(x, y z, w)", "13 <<= xy zw"},
             {"#define P(f, ...) p(f, ##__VA_ARGS__)\n#define Q(rest...) q(rest)\nP(1) P(1, 2, 3) Q(4, 5)",
              "p ( 1 ) p ( 1 , 2 , 3 ) q ( 4 , 5 )"},
             {"#define F(x) [x]\nF\n(\n#ifdef F\n1\n#else\n2\n#endif\n) F", "[ 1 ] F"},
             {"#define MINUS -\n-MINUS 1", "- - 1"},
             {"%:define X <: ?\?( a\\\nb\nX", "[ [ ab"},
             {"#define X 1\n#pragma push_macro(\"X\")\n#undef X\n#define X 2\nX\n#pragma pop_macro(\"X\")\nX",
              "# pragma push_macro ( \"X\" ) # undef X 2 # pragma pop_macro ( \"X\" ) 1"},
             {"#define N 4\n#define U _Pragma(\"unroll N\")\na U b", "a # pragma unroll 4 b"},
             {"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__\n#line 70 \"made.y\"\n__LINE__ __FILE__",
              "2 \"main.cl\" 0 1 70 \"made.y\""},
             {"#if 0\n# elements don't count\n#if 1/0\n#else\nno\n#endif\n#elif 2 > 1 ? 'a' == 97 : "
              "0\nyes\n#else\nno\n#endif",
              "yes"},
             {"#if 0 && 1 / 0 || -1 < 0 && defined X == 0\nyes\n#endif", "yes"}}) {
      CHECK(expanded(source) == tokens);
    }
  }

  TEST_CASE("a define may have quotes, several lines and comments") {
    CHECK(expanded("A", {.defines = {{"A", "1 // one\n+ 2 /* two\n*/ \\\n+ \"//\""}}}) == "1 + 2 + \"//\"");
    CHECK(expanded("C D E F(2) G", {.options = R"(-DC='i' -D D='\n' -DE='1 + 2' -DF(x)=#x -DG=\"g\")"}) ==
          R"('i' '\n' 1 + 2 "2" "g")");
  }

  TEST_CASE("the driver's macros decide branches, and what was assumed of them is reported") {
    const std::string source =
        "#define J(a, b) a##b\n#define K(a, b) J(a, b)\n#if VERSION >= 120 && !defined(OTHER)\nK(v, VERSION) VERSION\n"
        "#endif\n#if __has_builtin(thing) || 0xFFFFFFFFFFFFFFFF < 0\nodd\n#endif\n#undef VERSION\n#ifdef "
        "VERSION\nno\n#endif";
    CHECK(expanded(source) == "# undef VERSION");
    const std::string question = "? __has_builtin ( thing ) || 0xFFFFFFFFFFFFFFFF < 0";
    const detail::DriverMacros driver{{"VERSION", "300"}, {"UNUSED", "1"}, {question, "1"}};
    CHECK(expanded(source, {}, driver) == "v300 VERSION odd # undef VERSION");
    CHECK(preprocess_files({{"main.cl", source}}, {}, driver).assumed ==
          detail::DriverMacros{{"VERSION", "300"}, {"OTHER", std::nullopt}, {"v", std::nullopt}, {question, "1"}});
  }

  TEST_CASE("only live includes are opened, and the inputs list what was missing too") {
    const Files files{
        {"main.cl",
         "#define TEXT(x) #x\n#define PATH(x) TEXT(x)\n#include PATH(DIR/a.h)\n#if 0\n#include \"dead.h\"\n"
         "#endif\n#if __has_include(\"b.h\") && !__has_include(<c.h>)\n#include \"b.h\"\n#endif"},
        {"inc/a.h", "a __FILE__"},
        {"inc/b.h", "b"},
        {"dead.h", "dead"}};
    const detail::Preprocessed result = preprocess_files(files, {{{"DIR", "inc"}}, {"inc"}});
    CHECK(spaced_tokens(result.listing()) == "a \"inc/a.h\" b");
    CHECK(result.texts->inputs == detail::Inputs{{"inc/a.h", detail::digest(files.at("inc/a.h"))},
                                                 {"inc/b.h", detail::digest("b")},
                                                 {"b.h", ""},
                                                 {"inc/c.h", ""},
                                                 {"<c.h>", ""}});
  }

  TEST_CASE("what cannot be preprocessed is named, with its place") {
    for (const auto& [source, cause] : std::vector<std::pair<std::string, std::string>>{
             {"\n#error it won't do", "main.cl:2: #error it won't do"},
             {"#if 1\n", "main.cl:1: this conditional has no #endif"},
             {"#else\n", "has no #if"},
             {"a\n/* b\n", "main.cl:2: a comment that begins here never ends"},
             {"#define F(a, a)\n", "different names"},
             {"#define F(a) a\nF(1, 2)", "takes 1 arguments, and 2"},
             {"#define F(a) a\nF(1", "has no ')'"},
             {"#include HEADER\n", "file name in quotes"},
             {"#define J(a, b) a##b\nJ(+, x)", "not one token"}}) {
      const std::string text = expanded(source);
      const bool names_cause = detail::contains(text, cause);
      CHECK_MESSAGE(names_cause, text);
    }
    std::string laughs = "#define L0 x x\n";
    for (int i = 1; i < 40; ++i) laughs += fmt::format("#define L{0} L{1} L{1}\n", i, i - 1);
    CHECK(
        detail::contains(expanded("#define DROP(x)\n#define EAT(x) DROP(x)\n" + laughs + "#undef L0\n#define L0\nL39"),
                         "more tokens than"));
  }

  TEST_CASE("every driver's log is put in the caller's terms") {
    const std::string flat = "int a;\n" + detail::line_mark(7, "données/a b.h") + "x\n  oops\n";
    const std::map<std::string, std::string> files{{"données/a b.h", "\n\n\n\n\n\nx\n  oops // here\n"}};
    for (const char* log : {"<kernel>:4:3: error: bad\n  oops\n  ^\n", "error: /tmp/pocl/tempfile_a1.cl:4:3: bad\n",
                            "input.cl:4:3: error: bad\n", "error: /tmp/t.cl:4:3 <Spelling=/tmp/t.cl:1:1>: bad\n",
                            "/tmp/comgr-1/input/CompileSource:4:3: error: bad\n"}) {
      CHECK(detail::translate_log(log, detail::LineMap(flat), files) ==
            "données/a b.h:8:3: error: bad\n    8 |   oops // here\n      |   ^\n");
    }
  }

  TEST_CASE("includes that would never end are refused, and guarded ones cost their size") {
    Files deep{{"main.cl", "#include \"0\""}};
    auto doubling = deep;
    for (int i = 0; i < 300; ++i) {
      const std::string next = fmt::format("#include \"{}\"\n", i + 1);
      deep[std::to_string(i)] = next;
      if (i <= 60) doubling[std::to_string(i)] = std::string(4000, 'x').append("\n").append(i < 60 ? next + next : "");
    }
    check_error<BuildError>([&] { preprocess_files(deep); }, {"deeper", "200"});
    check_error<BuildError>([&] { preprocess_files(doubling); }, {"limit of 67,108,864 bytes", "guards"});
    check_error<BuildError>([] { preprocess_files({{"main.cl", "#include \"main.cl\""}}); }, {"includes itself"});
    check_error<BuildError>([] { preprocess_files({{"main.cl", std::string(5'000'000, '\n')}}); }, {"limit"});

    // Each header includes all earlier ones, and is so long that reading each of those again would pass the limit.
    for (const int style : {0, 1, 2}) {
      Files guarded{{"main.cl", "#include \"99\""}};
      std::string earlier;
      for (int i = 0; i < 100; ++i) {
        const std::string guard = style == 0 ? "" : fmt::format("#ifndef G{0}\n#define G{0}\n", i);
        guarded[std::to_string(i)] = fmt::format("{}{}{}/*{}*/ x\n{}", style != 1 ? "#pragma once\n" : "", guard,
                                                 earlier, std::string(20'000, ' '), style == 0 ? "" : "#endif\n");
        earlier += fmt::format("#include \"{}\"\n", i);
      }
      CHECK(preprocess_files(guarded).tokens.size() == 100);
    }
  }
}
