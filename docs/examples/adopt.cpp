// A plain OpenCL program that takes up WaveCL one piece at a time. Each stage adds 1 to the same data.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <iostream>

#include <wavecl/wavecl.hpp>

int main() try {
  // The program as it was, with its own context, queue, kernel and buffer.
  constexpr std::size_t n = 1000;
  std::vector<int> host(n, 0);
  const cl::Context context(wavecl::select_devices()[0].native());
  const cl::CommandQueue queue(context);
  cl::Kernel add(cl::Program(context, "kernel void add(global int* x, int k) { x[get_global_id(0)] += k; }", true),
                 "add");
  const cl::Buffer data(context, CL_MEM_COPY_HOST_PTR, n * sizeof(int), host.data());
  add.setArg(0, data);
  add.setArg(1, 1);
  cl::Event old_work;
  queue.enqueueNDRangeKernel(add, cl::NullRange, n, cl::NullRange, nullptr, &old_work);

  // 1. Share the context, and launch the old kernel on the old buffer, checked and sized. Events cross both ways.
  const wavecl::Context ctx(context);
  const wavecl::Event launched = ctx.launch(ctx.adopt(add), {n}, data, 1, wavecl::after(ctx.adopt(old_work)));
  const std::vector waits{launched.native()};
  queue.enqueueNDRangeKernel(add, cl::NullRange, n, cl::NullRange, &waits);
  queue.finish();

  // 2. Adopt the buffer, which gives it the algorithms.
  const auto tracked = ctx.adopt<int>(data);
  wavecl::transform(ctx, tracked, tracked, "x + 1");

  // 3. Move what remains of the old code into the graph, where it needs no events.
  ctx.external(wavecl::read_write(tracked), [&](cl::CommandQueue& lent, cl::Buffer& buffer) {
    add.setArg(0, buffer);
    lent.enqueueNDRangeKernel(add, cl::NullRange, n);
  });

  const int total = wavecl::reduce(ctx, tracked);
  queue.enqueueReadBuffer(tracked.native(), CL_TRUE, 0, n * sizeof(int), host.data());
  std::cout << "After five stages the sum is " << total << ".\n";
  return total == 5 * static_cast<int>(n) && host == std::vector<int>(n, 5) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
