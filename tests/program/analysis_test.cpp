#include "program/analysis.hpp"

#include "program/line_map.hpp"
#include "program/source.hpp"
#include "support/text.hpp"
#include "testing.hpp"

using namespace testing;

namespace {

detail::KernelFacts facts_of(const std::string& source) {
  const detail::TokenStream tokens = detail::preprocess(source + "\n", {});
  return detail::analyse_kernel(detail::Outline(tokens), "k");
}

detail::FlatSource flatten_files(const std::map<std::string, std::string>& files) {
  return detail::flatten({"main.cl", {}, files.at("main.cl"), {}}, [&](const std::filesystem::path& path) {
    const auto found = files.find(path.string());
    return found == files.end() ? std::nullopt : std::optional(found->second);
  });
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("a kernel is classed by what it reaches, through calls and macros") {
    const std::vector<std::pair<std::string, KernelClass>> cases{
        {"kernel void k(global int* a) { a[get_global_id(0)] = 1; /* barrier(0) */ printf(\"barrier\"); }",
         KernelClass::free},
        {"void s() { barrier(0); } kernel void other() { s(); } kernel void k(int work_group_size) { "
         "work_group_size++; }",
         KernelClass::free},
        {"#define UNUSED barrier(0)\nkernel void k() {}", KernelClass::free},
        {"int n() { return get_global_size(0); } int m() { return n(); } kernel void k() { m(); }",
         KernelClass::indexed},
        {"#define ID(what) get_##what##_id(0)\nkernel void k() { ID(local); }", KernelClass::indexed},
        {"#define ID(what) get_##what##_id(0)\nkernel void k() { ID(global); }", KernelClass::free},
        {"#define CALL(f, ...) f(__VA_ARGS__)\n#define SYNC barrier\nkernel void k() { CALL(SYNC, 1); }",
         KernelClass::cooperative},
        {"#define MAKE(name) kernel void name() { local int t[4]; }\nMAKE(k)", KernelClass::cooperative},
        {"void s(); kernel void k() { s(); } void s() { sub_group_reduce_add(1); }", KernelClass::cooperative},
        {"__attribute__((vec_type_hint(int))) kernel void k() __attribute__((x)) { asm(\"\"); }",
         KernelClass::cooperative},
        {"kernel void k() { { }", KernelClass::cooperative}};
    for (const auto& entry : cases) CHECK_MESSAGE(facts_of(entry.first).kernel_class == entry.second, entry.first);
  }

  TEST_CASE("a const pointer counts as read only while no use can shed const") {
    const std::string helpers =
        "typedef struct { float x; float v[4]; } S; float look(global const float* p) { return p[1]; }"
        "void poke(global float* p) { *p = 1; } void sly(global const float* p) { poke(p); }"
        "global float* back(global const float* p) { return p; }";
    const auto keeps = [&](const std::string& body, const std::string& parameter = "global const float* a") {
      return static_cast<bool>(
          facts_of(helpers + "kernel void k(" + parameter + ", global float* o, int i) {" + body + "}")
              .keeps_const.at(0));
    };
    for (const char* body :
         {"o[i] = 2 * a[i] + *a + *(a + 1) + (a + i)[2];", "o[0] = look(a + i) + look(&a[2]) + vload4(i, a).x;",
          "global const float* p = a + i; o[0] = *p++ + p[0];", "o[0] = ((global const float4*)a)[i].x + (int)a[0];",
          "a += i; if (a) o[0] = i & (int)a[0];", "for (global const float* p = a; p < a + 4; ++p) *o += *p;"}) {
      CHECK_MESSAGE(keeps(body), std::string(body));
    }
    for (const char* body : {"((global float*)a)[0] = 1;",
                             "*(global float*)&a[i] = 1;",
                             "*(global float*)(a + 1) = 1;",
                             "global float* p = a; *p = 1;",
                             "poke(a);",
                             "poke(&(a[1]));",
                             "sly(a);",
                             "vstore2((float2)1, 0, a);",
                             "atomic_xchg(a, 1);",
                             "size_t n = (size_t)a;",
                             "ulong n = a;",
                             "o = a;",
                             "union { global const float* c; global float* m; } u; u.c = a;",
                             "union { global const float* c; global float* m; } u = {a};",
                             "global const float* p = a; poke(p);",
                             "global const float** pp = &a;",
                             "*back(a) = 1;",
                             "poke(i ? a : o);",
                             "if (i) (void)0, poke(a);",
                             "global float* const p = a;",
                             "global const float *p = o, *q = a; poke(q);",
                             "poke((0, a));"}) {
      CHECK_MESSAGE(!keeps(body), std::string(body));
    }
    CHECK(keeps("o[0] = a[i].x + a->v[2];", "global const S* a"));
    CHECK_FALSE(keeps("poke(a[i].v);", "global const S* a"));
    CHECK(keeps("o[0] = a[i][2];", "global const float (*a)[4]"));
    CHECK_FALSE(keeps("poke(a[i]);", "global const float (*a)[4]"));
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
    std::map<std::string, std::string> deep{{"main.cl", "#include \"0\""}};
    auto doubling = deep;
    auto guarded = deep;
    for (int i = 0; i < 300; ++i) {
      const std::string next = "#include \"" + std::to_string(i + 1) + "\"\n";
      deep[std::to_string(i)] = next;
      if (i >= 60) continue;
      doubling[std::to_string(i)] = std::string(4000, 'x').append("\n").append(next).append(next);
      guarded[std::to_string(i)] =
          (i % 2 ? "#pragma once\n" : "#ifndef G" + std::to_string(i) + "\n#define G" + std::to_string(i) + "\n")
              .append(next)
              .append(next)
              .append(i % 2 ? "" : "#endif\n");
    }
    check_error<BuildError>([&] { flatten_files(deep); }, {"deeper", "200"});
    check_error<BuildError>([&] { flatten_files(doubling); }, {"limit of 67,108,864 bytes", "guards"});
    CHECK(flatten_files(guarded).text.size() < 20'000);
    CHECK(detail::contains(flatten_files({{"main.cl", "#include \"main.cl\""}}).text, "includes itself"));
    check_error<BuildError>([] { flatten_files({{"main.cl", std::string(5'000'000, '\n')}}); }, {"limit"});
  }
}
