#include "compiler/sources.hpp"

using namespace testing;

namespace {

detail::KernelFacts facts_of(const std::string& source) { return Parsed(source).facts(); }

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
        {"#define ID(what) get_##what##_id(0)\nkernel void k(global int* a) { *a = ID(local); }", KernelClass::indexed},
        {"#define ID(what) get_##what##_id(0)\nkernel void k(global int* a) { *a = ID(global); }", KernelClass::free},
        {"#define CALL(f, ...) f(__VA_ARGS__)\n#define SYNC barrier\nkernel void k() { CALL(SYNC, 1); }",
         KernelClass::cooperative},
        {"#define MAKE(name) kernel void name() { local int t[4]; }\nMAKE(k)", KernelClass::cooperative},
        {"void s(); kernel void k() { s(); } void s() { sub_group_reduce_add(1); }", KernelClass::cooperative},
        {"__attribute__((vec_type_hint(int))) kernel void k() __attribute__((x)) { asm(\"\"); }",
         KernelClass::cooperative},
        {"__attribute__((vendor_hint(2))) kernel void k(global int* a) { *a = 1; }", KernelClass::free},
        {R"(kernel void k(global uint* a) { asm("add.u32 %0, %1, 1;" : "=r"(*a) : "r"(a[1])); })", KernelClass::free},
        {R"(kernel void k(global uint* a) { asm("mov.u32 %0, %%laneid;" : "=r"(*a)); })", KernelClass::cooperative},
        {R"(kernel void k(global uint* a) { asm("bar.sync 0;"); })", KernelClass::cooperative},
        {"kernel void k() { { }", KernelClass::cooperative},
        {"kernel void k(float barrier, int get_local_id) { barrier = get_local_id; }", KernelClass::free},
        {"kernel void c() { barrier(0); } kernel void k(int c) { c++; }", KernelClass::free},
        {"kernel void c() { barrier(0); } kernel void k() { { int c; } c(); }", KernelClass::cooperative},
        {"typedef struct { int barrier; } S; kernel void k(S s) { barrier: s.barrier++; goto barrier; }",
         KernelClass::free},
        {"kernel void k() { for (int barrier = 0; barrier < 1; ++barrier) {} (barrier)(0); }",
         KernelClass::cooperative},
        {"typedef local int Shared; kernel void k() { Shared t[4]; }", KernelClass::cooperative},
        {"typedef int T; kernel void k() { { float T; T * get_global_size(0); } }", KernelClass::indexed},
        {"kernel void k() { vendor_thing(1); }", KernelClass::cooperative},
        {"kernel void k() { int x = VENDOR_VALUE; }", KernelClass::cooperative},
        {"int linked(void); kernel void k() { linked(); }", KernelClass::cooperative},
        {"kernel void k() { int x __attribute__((cleanup(f))); }", KernelClass::cooperative},
        {"void odd() { ^{}; } kernel void k() { float x = sqrt(M_PI_F) + as_float(INT_MAX); }", KernelClass::free}};
    for (const auto& entry : cases) CHECK_MESSAGE(facts_of(entry.first).kernel_class() == entry.second, entry.first);
  }

  TEST_CASE("a const pointer counts as read only while no use can shed const") {
    const std::string helpers =
        "typedef struct { float x; float v[4]; } S; float look(global const float* p) { return p[1]; }"
        "void poke(global float* p) { *p = 1; } void sly(global const float* p) { poke(p); }"
        "typedef struct { int x, y; } Pt; void two(Pt p, global const float* q) { ((global float*)q)[p.x] = 1; }"
        "global float* back(global const float* p) { return p; }";
    const auto keeps = [&](const std::string& body, const std::string& parameter = "global const float* a") {
      const detail::PointerUse use =
          facts_of(helpers + "kernel void k(" + parameter + ", global float* o, int i) {" + body + "}")
              .parameters.at(0)
              .use;
      return !use.written && !use.escapes && !use.loses_const;
    };
    for (const char* body :
         {"o[i] = 2 * a[i] + *a + *(a + 1) + (a + i)[2];", "o[0] = look(a + i) + look(&a[2]) + vload4(i, a).x;",
          "global const float* p = a + i; o[0] = *p++ + p[0];", "o[0] = ((global const float4*)a)[i].x + (int)a[0];",
          "{ global float* a = o; a[0] = 1; } o[0] = a[1];", "a += i; if (a) o[0] = i & (int)a[0];",
          "for (global const float* p = a; p < a + 4; ++p) *o += *p;"}) {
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
                             "poke((0, a));",
                             "two((Pt){i, 0}, a);",
                             "if (i) {} poke(a);",
                             "poke(({ a; }));",
                             "poke(o + (a - o));",
                             "global const float* t[1] = {a};",
                             "__asm__(\"\" :: \"l\"(a));",
                             "fract(1.0f, a);",
                             "vendor_thing(a);"}) {
      CHECK_MESSAGE(!keeps(body), std::string(body));
    }
    CHECK(keeps("o[0] = a[i].x + a->v[2];", "global const S* a"));
    CHECK_FALSE(keeps("poke(a[i].v);", "global const S* a"));
    CHECK(keeps("o[0] = a[i][2];", "global const float (*a)[4]"));
    CHECK_FALSE(keeps("poke(a[i]);", "global const float (*a)[4]"));
  }

  TEST_CASE("a cast or a call tells what alignment a pointer is taken to have") {
    const auto alignment = [](const std::string& body) {
      return facts_of(
                 "typedef struct __attribute__((aligned(32))) { int a; } Wide; float4 get(global float4* p) { return "
                 "*p; }"
                 "kernel void k(global float* a) {" +
                 body + "}")
          .parameters.at(0)
          .use.alignment;
    };
    CHECK(alignment("a[0] = vload4(0, a + 1).x + *(global uchar*)a;") <= 4);
    CHECK(alignment("get((global float4*)(a + 4));") == 16);
    CHECK(alignment("global void* p = a; global Wide* w = p;") == 32);
    CHECK(alignment("a[0] = (ulong)a & 15;") == 128);
  }

  TEST_CASE("a kernel that may depend on its group is told from one that cannot, with the size that it assumes") {
    const auto use = [](const std::string& body) {
      const detail::GroupUse group = facts_of(
                                         "constant int THREADS = 128; enum { WIDTH = 16 * 4 };"
                                         "kernel void k(global int* x, int n) {" +
                                         body + "}")
                                         .group[0];
      return !group.depends ? -1 : group.ambiguous ? 0 : static_cast<int>(group.assumed);
    };
    for (const char* body :
         {"x[get_global_id(0)] = get_global_size(0);", "x[get_local_size(0) * get_group_id(0) + get_local_id(0)] = 1;",
          "int t = get_local_id(0), b; b = get_group_id(0); uint s = get_local_size(0); x[t + n + b * s] = 1;",
          "for (int i = get_global_id(0); i < n; i += get_num_groups(0) * get_local_size(0)) x[i] = 1;",
          "const size_t unused = get_local_id(0);"}) {
      CHECK_MESSAGE(use(body) == -1, std::string(body));
    }
    for (const char* body :
         {"x[get_local_id(0)] = 1;", "x[get_group_id(0)] = 1;", "if (get_local_id(0)) *x = 1;",
          "*x = get_local_size(0);", "x[get_group_id(0) * n + get_local_id(0)] = 1;",
          "x[get_group_id(0) * get_local_size(1) + get_local_id(0)] = 1;",
          "int t = get_local_id(0); t++; x[get_group_id(0) * get_local_size(0) + t] = 1;",
          "char t = get_local_id(0); x[get_group_id(0) * get_local_size(0) + t] = 1;", "x[get_local_id(n)] = 1;",
          "*x = get_group_id(0) * get_local_size(0) + 0.5f + get_local_id(0);",
          "int i = get_group_id(0) * 512 + get_local_id(0); x[i] = x[i + 256];"}) {
      CHECK_MESSAGE(use(body) == 0, std::string(body));
    }
    CHECK(use("int i = get_group_id(0) * 256 + get_local_id(0); if (i < n) x[i] += 32;") == 256);
    CHECK(use("int bx = get_group_id(0); int tx = get_local_id(0); int ei = (bx * THREADS) + tx; x[ei + 1] = 1;") ==
          128);
    CHECK(use("(x + WIDTH * get_group_id(0))[get_local_id(0)] = 1;") == 64);
    CHECK(use("x[get_local_id(0) + (get_group_id(0) << 5)] = 1;") == 32);
  }

  TEST_CASE("variables that outlast a launch are known, however a kernel reaches them") {
    const std::string variables =
        "global int count; global int* constant where = &count; constant int table[2] = {1, 2};";
    const auto has_state = [&](const std::string& rest) { return facts_of(variables + rest).has_state; };
    CHECK(has_state("void add(void) { ++count; } kernel void k() { add(); }"));
    CHECK(has_state("kernel void k() { *where = 1; }"));
    CHECK(has_state("kernel void k() { static global int calls; ++calls; }"));
    CHECK_FALSE(has_state("kernel void k(int count) { count = table[1]; }"));
  }
}
