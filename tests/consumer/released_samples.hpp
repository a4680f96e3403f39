// What a release's run_samples.cpp needs to run the samples of its manual: the names that samples.awk declares.
#pragma once

#include <iostream>

#include <wavecl/wavecl.hpp>

wavecl::Context ctx;
wavecl::Kernel kernel;
std::size_t n = 64, w = 8, h = 8;
wavecl::Buffer<float> x, y, in, out, keys, values;
std::vector<float> xs, ys;

/// Fills the buffers anew, and gives `kernel` these parameters and this body.
inline void prepare(const std::string& parameters = "global const float* a, global float* b",
                    const std::string& body = "for (int k = 0; k < WORK; ++k) b[i * WORK + k] = 2 * a[i * WORK + k];") {
  xs = ys = std::vector<float>(n);
  for (std::size_t i = 0; i < n; ++i) xs[i] = static_cast<float>(i * 37 % 11 + 1);
  for (wavecl::Buffer<float>* each : {&x, &y, &in, &out, &keys, &values}) *each = ctx.buffer(xs);
  const std::string source = "kernel void k(" + parameters + ") { size_t i = get_global_id(0); " + body + " }";
  kernel = ctx.compile(source, {.defines = {{"WORK", 1}}}).kernel("k");
}

/// Prints what the sample leaves in the buffers.
inline void run(void (*sample)()) {
  sample();
  ctx.finish();
  for (const std::vector<float>& data : {y.read(), out.read(), keys.read(), values.read(), ys}) {
    double sum = 0;
    for (std::size_t i = 0; i < data.size(); ++i) sum += static_cast<double>(i + 1) * data[i];
    std::cout << ' ' << static_cast<long>(sum);
  }
  std::cout << '\n';
}
