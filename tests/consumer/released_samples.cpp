// Runs those samples of release 1.0's manual that need one device and no MPI, and prints what each leaves in the
// buffers.

#include <iostream>

#include <wavecl/wavecl.hpp>

wavecl::Context ctx;
wavecl::Kernel kernel;
std::size_t n = 64, w = 8, h = 8;
wavecl::Buffer<float> x, y, in, out, keys, values;
std::vector<float> xs, ys;

void whole_1();
void sample_2();
void sample_3();
void sample_4();
void sample_5();
void sample_8();
void sample_9();
void sample_10();

namespace {

void run(void (*sample)(), const char* parameters, const char* body) {
  xs = ys = std::vector<float>(n);
  for (std::size_t i = 0; i < n; ++i) xs[i] = static_cast<float>(i * 37 % 11 + 1);
  for (wavecl::Buffer<float>* each : {&x, &y, &in, &out, &keys, &values}) *each = ctx.buffer(xs);
  const std::string source =
      std::string("kernel void k(") + parameters + ") { size_t i = get_global_id(0); " + body + " }";
  kernel = ctx.compile(source, {.defines = {{"WORK", 1}}}).kernel("k");
  sample();
  ctx.finish();
  for (const std::vector<float>& data : {y.read(), out.read(), keys.read(), values.read(), ys}) {
    double sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += static_cast<double>(i + 1) * data[i];
    std::cout << ' ' << static_cast<long>(sum);
  }
  std::cout << '\n';
}

}  // namespace

int main() try {
  whole_1();
  for (auto* const sample : {sample_2, sample_3, sample_4, sample_5, sample_8, sample_10})
    run(sample, "global const float* a, global float* b",
        "for (int k = 0; k < WORK; ++k) b[i * WORK + k] = 2 * a[i * WORK + k];");
  // What it prints of its plan depends on the device.
  std::cout.setstate(std::ios::failbit);
  run(sample_9, "global const float* a, local float* t, global float* b", "b[get_group_id(0)] = 1;");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
