// What a launch learns from the kernel's typed tree.

#include <future>
#include <set>

#include "testing.hpp"

using namespace testing;

namespace {

WAVECL_STRUCT(Body, float mass; int id;);
WAVECL_STRUCT(Cluster, Body first; float4 centre;);

Kernel kernel_of(const Context& ctx, const std::string& source) { return ctx.compile(source).kernel("k"); }

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("a launch that is certain to overrun is refused before it runs, and one that may not is let through") {
    if (simulated()) return skip("a simulator reports overruns as they happen");
    const Context& ctx = shared_context();
    const std::vector<int> before(16, 9);
    Buffer<int> data = ctx.buffer(before);
    const Kernel plain = kernel_of(ctx, "kernel void k(global int* a) {\n  a[get_global_id(0)] = 5;\n}");
    for (int repeat = 0; repeat < 2; ++repeat) {
      check_error<ArgumentError>([&] { ctx.launch(plain, {8}, data.view(0, 4)); },
                                 {"'a'", "line 2", "(7) writes bytes 28 to 31", "has 16"});
    }
    check_error<ArgumentError>([&] { ctx.launch(plain, Range{4}.offset(1), data.view(4, 4)); }, {"(4) writes"});
    check_error<ArgumentError>([&] { ctx.launch(plain, {1}, nullptr); }, {"has 0"});
    const Kernel shift = kernel_of(ctx,
                                   "void put(global int* p, int i, int v) { p[i] = v; }\n"
                                   "kernel void k(global int* a, global const int* b, int n, int by) { int i = "
                                   "get_global_id(0); if (i < n) put(a, i, b[i + by]); }");
    Buffer<int> source = ctx.buffer(std::vector<int>{1, 2, 3, 4});
    check_error<ArgumentError>([&] { ctx.launch(shift, {64}, data, source, 5, 0); }, {"'b'", "(4) reads"});
    check_error<ArgumentError>([&] { ctx.launch(shift, {64}, data, source, 4, -1); }, {"'b'", "bytes -4 to -1"});
    check_error<ArgumentError>([&] { ctx.launch(shift, {64}, data.view(2, 3), source, 4, 0); }, {"'a'", "line 1"});
    CHECK(data.read() == before);

    ctx.launch(plain, {4}, data.view(0, 4));
    ctx.launch(shift, {64}, data.view(4, 3), source, 3, 1);
    ctx.launch(shift, {64}, nullptr, nullptr, 0, 0);
    const Kernel by_data = kernel_of(
        ctx,
        "kernel void k(global int* a, global const int* n) { if (get_global_id(0) < *n) a[get_global_id(0)] = 7; }");
    ctx.launch(by_data, {64}, data.view(7, 1), source);
    CHECK(data.read() == std::vector<int>{5, 5, 5, 5, 2, 3, 4, 7, 9, 9, 9, 9, 9, 9, 9, 9});
  }

  TEST_CASE("a kernel that reads around its view comes after the writers of that halo") {
    if (simulated()) return skip("on a simulator, a view has no memory around it");
    const Context& ctx = shared_context();
    const Kernel sum = kernel_of(
        ctx,
        "kernel void k(global const int* a, global int* o) { int i = get_global_id(0); o[i] = a[i - 1] + a[i + 1]; }");
    Buffer<int> data = ctx.buffer(std::vector<int>{0, 1, 2, 3, 4, 0});
    Buffer<int> out = ctx.buffer(std::vector<int>(4, -1));
    ctx.launch(sum, {4}, data.view(1, 4), out).wait();
    std::promise<void> go;
    const Event gate = ctx.host_task([&] { go.get_future().wait(); });
    ctx.fill(data.view(0, 1), 100, after(gate));
    ctx.fill(data.view(5, 1), 200, after(gate));
    const Event summed = ctx.launch(sum, {4}, data.view(1, 4), out);
    // This one must wait in its turn.
    ctx.fill(data.view(5, 1), -5);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    go.set_value();
    summed.wait();
    CHECK(out.read() == std::vector<int>{102, 4, 6, 203});
  }

  TEST_CASE("a declared struct whose members lie otherwise than the kernel's is refused, naming the member") {
    const Context& ctx = shared_context();
    const std::string kernel = "kernel void k(global B* b, B one) { b->mass += one.mass; }";
    Buffer<Body> bodies = ctx.buffer(std::vector<Body>{{2.5F, 7}});
    const Kernel swapped = kernel_of(ctx, "typedef struct { int id; float mass; } B;" + kernel);
    check_error<ArgumentError>(
        [&] {
          ctx.launch(swapped, {1}, bodies, Body{1, 1});
        },
        {"'b'", "float 'mass'", "int 'id'"});
    check_error<ArgumentError>([&] { ctx.launch(swapped, {1}, read_write(bodies), Body{1, 1}); }, {"'b'"});
    check_error<ArgumentError>([&] { ctx.launch(swapped, {1}, nullptr, Body{1, 1}); }, {"'one'", "float 'mass'"});
    ctx.launch(kernel_of(ctx, "typedef struct { float mass; uint number; } B;" + kernel), {1}, bodies, Body{1, 1});
    CHECK(bodies.read()[0].mass == 3.5F);

    Buffer<Cluster> clusters = ctx.buffer<Cluster>(1);
    const std::string nested =
        "typedef struct { B first; float4 centre; } C; kernel void k(global C* c) { c->centre = 1; }";
    ctx.launch(kernel_of(ctx, "typedef struct { float mass; int id; } B;" + nested), {1}, clusters);
    check_error<ArgumentError>(
        [&] { ctx.launch(kernel_of(ctx, "typedef struct { int id; float mass; } B;" + nested), {1}, clusters); },
        {"first.mass"});
  }

  TEST_CASE("an id that is put together from its group's is a free kernel's, at any length") {
    const Context& ctx = shared_context();
    const auto kernel_with = [&](const std::string& id) {
      return kernel_of(ctx, "kernel void k(global int* a, int n) { int i = " + id + "; if (i < n) a[i] += i; }");
    };
    const Kernel composed = kernel_with("get_group_id(0) * get_local_size(0) + get_local_id(0)");
    const Kernel plain = kernel_with("get_global_id(0)");
    CHECK(composed.signature().kernel_class == KernelClass::free);
    for (std::size_t n = 100'000; n < 100'200; ++n) CHECK(ctx.plan(composed, {n}).group == ctx.plan(plain, {n}).group);
    for (const std::size_t offset : {0, 5}) {
      for (const std::size_t n : {100'003, 100'151, 7}) {
        Buffer<int> data = ctx.buffer(std::vector<int>(n + 300, -1));
        ctx.launch(composed, Range{n}.offset(offset), data, n + 300);
        std::vector<int> expected(n + 300, -1);
        for (std::size_t i = 0; i < n; ++i) expected[i] += static_cast<int>(i);
        CHECK(data.read() == expected);
      }
    }
  }
}
