#include <latch>

#include "testing.hpp"

#if __has_include(<clblast_c.h>)
#include <clblast_c.h>
#endif

using namespace testing;

TEST_SUITE("runtime") {
  TEST_CASE("large transfers arrive whole, from pageable and from pinned memory") {
    const Context& ctx = shared_context();
    const auto values = random_values<std::uint32_t>(5'000'003);
    const auto first = ctx.buffer(values);
    const auto second = ctx.buffer<std::uint32_t>(values.size());
    const auto pinned = ctx.pinned<std::uint32_t>(values.size());
    ctx.copy(second, first);
    second.read_async(pinned).wait();
    CHECK(std::ranges::equal(pinned, values));
    ctx.fill(first, 0);
    first.write_async(pinned);
    CHECK_SAME(first.read(), values);
    auto changing = random_values<std::uint32_t>(values.size(), 2);
    second.write(changing);
    std::ranges::fill(changing, 0);
    CHECK_SAME(second.read(), random_values<std::uint32_t>(values.size(), 2));
  }

  TEST_CASE("fills, copies, reads and writes take views that start anywhere") {
    const Context& ctx = shared_context();
    using Triple = std::array<std::uint16_t, 3>;
    const auto data = ctx.buffer(std::vector<Triple>(9, {1, 1, 1}));
    ctx.fill(data.view(1, 3), {7, 8, 9});
    ctx.copy(data.view(5, 3), data.view(3, 2));
    data.view(8, 1).write(std::vector<Triple>{{4, 5, 6}});
    CHECK_SAME(data.view(3, 6).read(), {{7, 8, 9}, {1, 1, 1}, {7, 8, 9}, {1, 1, 1}, {1, 1, 1}, {4, 5, 6}});
    check_error<ArgumentError>([&] { data.view(8, 2); }, {"past the end", "9"});
    check_error<ArgumentError>([&] { data.write(std::vector<Triple>(4)); }, {"9 elements", "4", "view"});
    check_error<ArgumentError>([&] { ctx.copy(data.view(1, 4), data.view(0, 4)); }, {"overlap"});
    check_error<ArgumentError>([&] { ctx.copy(ctx.buffer<int>(4), ctx.buffer<float>(4)); }, {"int", "float"});
    check_error<ArgumentError>([&] { data.as<double>(); }, {"54 bytes", "double"});
  }

  TEST_CASE("a fill changes exactly its bytes, at any position, in WaveCL's memory and in the caller's") {
    const Context& ctx = shared_context();
    const auto check_fills = [&]<class T>(const Buffer<std::uint8_t>& bytes, T value, std::size_t trials) {
      const auto starts = small_values<std::size_t>(trials, 40, 1);
      const auto counts = small_values<std::size_t>(trials, 40, 2);
      for (std::size_t i = 0; i < trials; ++i) {
        auto expected = poison<std::uint8_t>(bytes.size());
        bytes.write(expected);
        ctx.fill(bytes.view(starts[i], counts[i] * sizeof(T)).as<T>(), value);
        for (std::size_t k = 0; k < counts[i]; ++k)
          std::memcpy(&expected[starts[i] + k * sizeof(T)], &value, sizeof(T));
        CHECK_SAME(bytes.read(), expected);
      }
    };
    const auto own = poisoned<std::uint8_t>(ctx, 700);
    check_fills(own, std::uint8_t{7}, 30);
    check_fills(own, std::uint32_t{0x01020304}, 30);
    check_fills(own, std::array<std::uint64_t, 2>{0x0102030405060708, 0x1112131415161718}, 30);
    check_fills(own, std::array<std::uint8_t, 3>{1, 2, 3}, 3);
    auto memory = poison<std::uint8_t>(701);
    check_fills(ctx.wrap(std::span(memory).subspan(1)), std::uint32_t{0x01020304}, 3);
    const cl::Buffer foreign(ctx.native(), CL_MEM_USE_HOST_PTR, std::size_t{700}, static_cast<void*>(&memory[1]));
    check_fills(ctx.adopt<std::uint8_t>(foreign), std::uint32_t{0x01020304}, 3);
  }

  TEST_CASE("wrapped memory is current during host access and at the end, and a CPU uses it in place") {
    const Context& ctx = shared_context();
    const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
    std::vector<float> memory(1001, 1);
    const std::span unaligned = std::span(memory).subspan(1);
    {
      const auto wrapped = ctx.wrap(unaligned);
      ctx.launch(saxpy, {1000}, wrapped, wrapped, 1).wait();
      if (ctx.profile().shares_host_memory) CHECK(memory[1000] == 2);
      CHECK((wrapped.host_read().data() == unaligned.data() && memory[1000] == 2));
      transform(ctx, wrapped, wrapped, "x + 2");
      ctx.fill(wrapped.view(0, 4), 5);
    }
    CHECK_SAME(std::vector{memory[0], memory[4], memory[5], memory[1000]}, {1, 5, 4, 4});
  }

  TEST_CASE("a kernel may take the caller's memory as vectors, however that is aligned") {
    const Context& ctx = shared_context();
    const Program program = ctx.compile(R"(
      kernel void casts(global float* x) { ((global float8*)x)[get_global_id(0)] += 1; }
      kernel void declares(global float8* x) { x[get_global_id(0)] += 1; }
      kernel void both(global float* x, global const float* y) { ((global float8*)x)[get_global_id(0)] += *y; })");
    for (const std::size_t shift : {0, 1, 4, 5}) {
      std::vector<float> memory = small_values<float>(600, 100);
      std::vector<float> expected = memory;
      for (float& value : std::span(expected).subspan(shift, 512)) value += 3;
      {
        const cl::Buffer foreign(ctx.native(), CL_MEM_USE_HOST_PTR, 512 * sizeof(float), &memory[shift]);
        ctx.launch(program.kernel("casts"), {64}, foreign);
        std::ranges::copy(ctx.adopt<float>(foreign).read(), &memory[shift]);
      }
      {
        const auto wrapped = ctx.wrap(std::span(memory).subspan(shift, 512));
        ctx.launch(program.kernel("casts"), {64}, wrapped);
        ctx.launch(program.kernel("declares"), {64}, wrapped.as<cl_float8>());
        if (shift == 1 && ctx.profile().shares_host_memory) {
          check_error<ArgumentError>([&] { ctx.launch(program.kernel("both"), {64}, wrapped, wrapped.view(8, 1)); },
                                     {"less aligned", "overlaps argument 1"});
        }
      }
      CHECK_SAME(memory, expected);
    }
  }

  TEST_CASE("device pointers take offsets, follow only after(), and mix with buffers") {
    for (const Context& ctx : {shared_context(), cpu_context("amd-rdna,svm=0")}) {
      const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
      const auto values = small_values<float>(512, 100);
      const auto x = ctx.malloc_device<float>(512);
      const auto y = ctx.malloc_device<float>(512);
      const std::size_t shift = ctx.profile().svm ? 3 : 128;
      const Event ran =
          ctx.launch(saxpy, {100}, x + shift, y + 128, 2, after(ctx.copy(x, values.data(), 512), ctx.fill(y, 1, 512)));
      const auto tracked = poisoned<float>(ctx, 100);
      ctx.copy(tracked, y + 128, 100, after(ran));
      ctx.launch(saxpy, {100}, x + shift, tracked, 1, after(ran));
      std::vector<float> got(100);
      ctx.copy(got.data(), y + 1, 100, after(ctx.copy(y + 1, tracked, 100))).wait();
      for (std::size_t i = 0; i < got.size(); i += 9) CHECK(got[i] == 1 + 3 * values[i + shift]);
      check_error<ArgumentError>([&] { ctx.copy(y + 500, x, 13); }, {"past the end"});
      check_error<ArgumentError>([&] { x + 513; }, {"past the end"});
    }
  }

  TEST_CASE("OpenCL objects are adopted, and tracked by handle") {
    const cl::Context existing(shared_context().device().native());
    const Context ctx(existing);
    const cl::CommandQueue queue(existing);
    cl::Program program(existing,
                        "kernel void grow(global int* x) { x[get_global_id(0)] = x[get_global_id(0)] * FACTOR + 1; }");
    REQUIRE(program.build("-DFACTOR=10") == CL_SUCCESS);
    const Kernel grow = ctx.adopt(cl::Kernel(program, "grow"));
    std::vector<int> host(1024, 1);
    cl::Buffer raw(existing, CL_MEM_COPY_HOST_PTR, 4 * host.size(), host.data());
    const cl_buffer_region half{2048, 2048};
    ctx.launch(grow, {1024}, raw);
    ctx.host_task(read_write(ctx.adopt<int>(raw)), [](std::span<int> x) { x[1000] = 7; });
    ctx.launch(grow, {512}, raw.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &half));
    ctx.finish();
    queue.enqueueReadBuffer(raw, CL_TRUE, 0, 4096, host.data());
    CHECK_SAME(std::vector{host[0], host[999], host[1000]}, {11, 111, 71});

    const auto own = ctx.buffer(std::vector{1, 2, 3});
    const cl::Buffer exposed = own.native();
    CHECK(exposed.getInfo<CL_MEM_SIZE>() == 12);
    queue.enqueueWriteBuffer(exposed, CL_TRUE, 4, 4, host.data());
    ctx.launch(grow, {3}, exposed);
    CHECK_SAME(own.read(), {11, 111, 31});
    check_error<ArgumentError>([&] { shared_context().adopt<int>(raw); }, {"another OpenCL context"});
  }

  TEST_CASE("a pipeline is ordered through its images alone") {
    const Context ctx({.record_graph = true});
    if (!ctx.profile().images) return skip("the device has no images");
    const Kernel shift =
        ctx.compile(R"(kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(out, at, 2 * read_imagef(in, sampler, at + (int2)(1, 0)));
    })")
            .kernel("shift");
    const auto image = [&] { return cl::Image2D(ctx.native(), CL_MEM_READ_WRITE, {CL_RGBA, CL_FLOAT}, 67, 5); };
    const std::array images{image(), image(), image()};
    const cl::Sampler clamp(ctx.native(), CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    const auto pixels = random_values<float>(std::size_t{67} * 5 * 4);
    ctx.write_image(images[0], pixels);
    ctx.launch(shift, {67, 5}, images[0], clamp, images[1]);
    ctx.launch(shift, {67, 5}, images[1], clamp, images[0]);
    ctx.copy_image(images[2], images[0]);
    std::vector<float> expected(pixels.size());
    for (std::size_t i = 0; i < pixels.size(); ++i)
      expected[i] = 4 * pixels[i + 4 * std::min<std::size_t>(2, 66 - i / 4 % 67)];
    CHECK_SAME(ctx.read_image<float>(images[2]), expected);
    CHECK(ctx.graph().nodes[2].after == std::vector<std::size_t>{0, 1});
    check_error<ArgumentError>(
        [&] {
          ctx.launch(shift, {1, 1}, ctx.buffer<float>(4), clamp, images[0]);
        },
        {"'in'", "cl::Image"});
    check_error<ArgumentError>([&] { ctx.write_image(images[0], std::vector<float>(3)); }, {"5360 bytes"});
  }

  TEST_CASE("an external call is ordered like a kernel, also when held or failing") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector{1, 2, 3});
    const auto out = poisoned<int>(ctx, 3);
    ctx.host_task(read_write(in), [](std::span<int> x) { x[1] = 9; });
    ctx.external(read(in), write(out), [](cl::CommandQueue& queue, cl::Buffer& from, cl::Buffer& to) {
      queue.enqueueCopyBuffer(from, to, 0, 0, 12);
    });
    CHECK_SAME(out.read(), {1, 9, 3});
    ctx.external(read(in), write(out), [](auto&&...) { throw std::runtime_error("no licence"); });
    check_error<CommandError>([&] { out.read(); }, {"external", "no licence"});
    CHECK_SAME(in.read(), {1, 9, 3});
  }
}

#if __has_include(<clblast_c.h>)
TEST_SUITE("clblast") {
  TEST_CASE("a CLBlast product runs between two kernels") {
    const Context& ctx = shared_context();
    constexpr std::size_t n = 48;
    const Kernel saxpy = ctx.compile(saxpy_source).kernel("saxpy");
    const auto values = small_values<float>(n * n, 5);
    const auto a = ctx.buffer(values);
    const auto c = ctx.buffer(std::vector<float>(n * n));
    ctx.launch(saxpy, {n * n}, a, a, 1);
    ctx.external(read(a), read_write(c), [](cl::CommandQueue& queue, cl::Buffer& in, cl::Buffer& out) {
      CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1, in(), 0, n, in(), 0,
                         n, 0, out(), 0, n, &queue(), nullptr) == CLBlastSuccess);
    });
    ctx.launch(saxpy, {n * n}, a, c, 1);
    std::vector<float> expected(n * n);
    for (std::size_t i = 0; i < n * n; ++i) {
      expected[i] = 2 * values[i];
      for (std::size_t k = 0; k < n; ++k) expected[i] += 4 * values[i / n * n + k] * values[k * n + i % n];
    }
    CHECK_SAME(c.read(), expected);
    CLBlastClearCache();
  }
}
#endif

TEST_SUITE("host") {
  TEST_CASE("the pool reuses memory, gives it up under pressure, and then reports what was asked and free") {
    const Context ctx = cpu_context("nvidia,memory=4194304");
    const auto used = [&](std::size_t kib) {
      auto buffer = ctx.buffer<char>(kib << 10);
      ctx.fill(buffer, 'x').wait();
      return buffer;
    };
    for (int i = 0; i < 10; ++i) used(512);
    CHECK(ctx.allocated_bytes() == 512 << 10);
    const auto large = used(3840);
    CHECK(ctx.allocated_bytes() == 3840 << 10);
    check_error<OutOfMemoryError>([&] { used(1024); }, {"1,048,576 bytes asked", "262,144 free"});
    check_error<OutOfMemoryError>([&] { ctx.buffer<double>(SIZE_MAX / 4); }, {"bytes asked"});
    CHECK(large.read().back() == 'x');
  }

  TEST_CASE("a large copy on the host takes over the last one's memory, once nothing uses that") {
    const Context ctx = cpu_context("nvidia");
    const auto first = random_values<int>(9 << 20, 1);
    const auto second = random_values<int>(first.size(), 2);
    std::optional old(ctx.buffer(first));
    const int* address = old->host_read().data();
    std::latch go(1);
    std::vector<int> seen;
    ctx.host_task(read(*old), [&](std::span<const int> data) {
      go.wait();
      seen.assign(data.begin(), data.end());
    });
    old.reset();
    const auto early = ctx.buffer(second);
    go.count_down();
    ctx.finish();
    CHECK_SAME(seen, first);
    const auto late = ctx.buffer(second);
    CHECK(late.host_read().data() == address);
    CHECK_SAME(late.read(), second);
    CHECK_SAME(early.read(), second);
  }
}
