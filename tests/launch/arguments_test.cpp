#include "testing.hpp"

using namespace testing;

namespace {

struct Particle {
  float x;
  std::int32_t id;
  char tag;
};

Kernel typed_kernel(const char* name) {
  return shared_context()
      .compile(R"(
    typedef float real;
    typedef struct { float x; int id; char tag; } Particle;
    typedef global float* floats;
    typedef int row[2];
    enum mode { SLOW, FAST };
    kernel void numbers(floats out, float a, real b, int c, uchar d, enum mode e) { out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; }
    kernel void shapes(global Particle* p, Particle q, float4 v, global const float (*grid)[4], constant real* k, global const row* rows) {
      p[1].x = q.x + q.tag + v.w + grid[1][2] + k[1] + rows[1][1];
    }
    kernel void triples(global float3* t) { t[1].z = 1; }
    kernel void reals(global real* r, local real* scratch) { scratch[0] = 3; r[0] = scratch[0]; }
    kernel void optional(global int* out, global const void* maybe) { *out = maybe != 0; }
  )")
      .kernel(name);
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("scalars convert to the declared type when the value fits") {
    const Context& ctx = shared_context();
    const Kernel numbers = typed_kernel("numbers");
    const auto out = poisoned<float>(ctx, 5);
    ctx.launch(numbers, {1}, out, 3.14, 2, std::size_t{70000}, 255.0, true);
    CHECK_SAME(out.read(), {3.14F, 2, 70000, 255, 1});
    const auto refused = [&](auto a, auto c, auto d, std::initializer_list<std::string> parts) {
      check_error<ArgumentError>([&] { ctx.launch(numbers, {1}, out, a, 0, c, d, 0); }, parts);
    };
    refused(0, 2.5, 0, {"<source>:7: kernel 'numbers', argument 3 'c' (int)", "double 2.5"});
    refused(0, std::size_t{1} << 31, 0, {"'c' (int)", "2147483648"});
    refused(0, 0, -1, {"'d' (uchar)", "-1"});
    refused(1e300, 0, 0, {"'a' (float)", "1e+300"});
    refused(out, 0, 0, {"'a' (float)", "a buffer of float"});
    check_error<ArgumentError>([&] { ctx.launch(numbers, {1}, out, 1); },
                               {"takes 6 arguments", "2 were passed", "real b"});
  }

  TEST_CASE("structs, vectors, pointers to arrays, constants and retyped views bind") {
    const Context& ctx = shared_context();
    const auto particles = ctx.buffer(std::vector<Particle>(2));
    const auto grid = ctx.buffer(std::vector<float>{0, 0, 0, 0, 0, 0, 1000, 0});
    const auto rows = ctx.buffer(std::vector<std::array<int, 2>>{{0, 0}, {0, 100000}});
    ctx.launch(typed_kernel("shapes"), {1}, particles, Particle{1, 0, 10}, cl_float4{{0, 0, 0, 100}}, grid,
               ctx.buffer(std::vector{0.0F, 10000.0F}), rows);
    CHECK(particles.read()[1].x == 111111);
    ctx.launch(typed_kernel("triples"), {1}, grid.as<cl_float3>());
    CHECK(grid.read()[6] == 1);
    const auto flag = poisoned<int>(ctx, 1);
    ctx.launch(typed_kernel("optional"), {1}, flag, nullptr);
    CHECK(flag.read()[0] == 0);
  }

  TEST_CASE("bool and half bind as numbers, also through a typedef") {
    const Context& ctx = shared_context();
    const Kernel kernel = ctx.compile(R"(typedef half real; typedef bool Flag; typedef void Nothing;
      kernel void k(global bool* a, global Flag* b, global real* c, global const half* d, global Nothing* e) {
        a[1] = b[1] = true;
        vstore_half(vload_half(0, d) + 1, 1, c);
      })")
                              .kernel("k");
    const auto flags = ctx.buffer(std::array{false, false});
    const auto bytes = ctx.buffer(std::vector<std::uint8_t>(2));
    const auto halves = ctx.buffer(std::vector<cl_half>{0x3C00, 0});
    ctx.launch(kernel, {1}, flags, bytes, halves, halves, nullptr);
    CHECK((flags.as<std::uint8_t>().read()[1] == 1 && bytes.read()[1] == 1 && halves.read()[1] == 0x4000));
    struct Half {
      std::uint16_t bits;
    };
    ctx.launch(kernel, {1}, flags, bytes, halves.as<Half>(), halves.view(1, 1), nullptr);
    CHECK(halves.read()[1] == 0x4200);
#ifdef __FLT16_MAX__
    ctx.launch(kernel, {1}, flags, bytes, halves.as<_Float16>(), halves.view(1, 1).as<_Float16>(), nullptr);
    CHECK(halves.read()[1] == 0x4400);
#endif
    check_error<ArgumentError>([&] { ctx.launch(kernel, {1}, flags, bytes, bytes, halves, nullptr); }, {"'c'", "half"});
  }

  TEST_CASE("a mismatch names the parameter and both types") {
    const Context& ctx = shared_context();
    const Range one = Range{1}.local(1);
    const auto floats = ctx.buffer<float>(12);
    const Kernel reals = typed_kernel("reals");
    check_error<ArgumentError>([&] { ctx.launch(reals, one, ctx.buffer<int>(1), local<float>(1)); },
                               {"'r' (global real*)", "buffer of int", "buffer of float"});
    check_error<ArgumentError>([&] { ctx.launch(reals, one, floats, floats); }, {"'scratch'", "wavecl::local"});
    check_error<ArgumentError>([&] { ctx.launch(reals, one, floats, local<double>(1)); },
                               {"'scratch'", "double", "float"});
    check_error<ArgumentError>([&] { ctx.launch(typed_kernel("triples"), one, floats.as<std::array<float, 3>>()); },
                               {"'t'", "float[3]", "float3 (16 bytes"});
    check_error<ArgumentError>([&] { ctx.launch(typed_kernel("triples"), one, floats.as<Particle>()); },
                               {"struct of 12 bytes", "float3"});
    check_error<ArgumentError>([&] { ctx.launch(typed_kernel("shapes"), one, floats.as<cl_float2>(), 0, 0, 0, 0, 0); },
                               {"'p'", "struct of 12 bytes"});
    check_error<ArgumentError>([&] { ctx.launch(reals, one, Context().buffer<float>(1), local<float>(1)); },
                               {"'r'", "another wavecl::Context"});
    check_error<ArgumentError>([&] { Context().launch(reals, one, floats, local<float>(1)); },
                               {"another wavecl::Context"});
  }

  TEST_CASE("local memory at the limit runs or is refused, and beyond it is refused") {
    const Context& ctx = shared_context();
    const std::size_t limit = ctx.profile().local_bytes;
    const auto out = poisoned<float>(ctx, 1);
    const auto launch = [&](std::size_t count) {
      ctx.launch(typed_kernel("reals"), Range{1}.local(1), out, local<float>(count));
    };
    launch(limit / 4);
    CHECK(out.read()[0] == 3);
    for (const std::size_t count : {limit / 4 + 1, limit, SIZE_MAX / 2}) {
      check_error<ArgumentError>([&] { launch(count); },
                                 {"argument 1 'scratch'", "bytes of local memory asked", "available on"});
    }
  }

  TEST_CASE("size 0 does nothing, through every call") {
    const Context& ctx = shared_context();
    const auto none = ctx.buffer(std::vector<float>{});
    std::vector<float> nothing;
    const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
    ctx.launch(saxpy, {0}, none, ctx.wrap(nothing), 1).wait();
    ctx.launch(saxpy, {5, 0}, ctx.malloc_device<float>(0), Buffer<float>{}, 1).wait();
    CHECK(ctx.plan(saxpy, {0}).group_count() == 0);
    ctx.fill(none, 1, after(none.write(nothing), ctx.copy(none, none), none.read_async(nothing))).wait();
    ctx.host_task(read(none), [](std::span<const float> data) { CHECK(data.empty()); }).wait();
    CHECK(none.view(0, 0).read().size() + none.host_access().size() + ctx.pinned<float>(0).size() == 0);
    CHECK(none.native()() == nullptr);
  }
}
