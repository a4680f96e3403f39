// Prints what its kernels make of a 2, and the tuning that it has. With a file's name, it first tunes and saves there.

#include <iostream>

#include "library/negate.hpp"

static_assert(WAVECL_VERSION_MAJOR == 1);

int main(int argc, char** argv) try {
  const wavecl::Context ctx;
  const wavecl::Kernel scale = ctx.load("my kernels/scale.cl").kernel("scale");
  const auto data = ctx.buffer(std::vector<int>(64, 2));
  if (argc > 1) {
    wavecl::tune(ctx, scale, {{data.size()}, {data}}, {.max_trials = 1});
    wavecl::save_tunings(ctx, argv[1]);
  }
  ctx.launch(scale, {data.size()}, data);
  negate(ctx, data);
  std::cout << data.read()[0] << ", " << ctx.plan(scale, {data.size()}).tuning << '\n';
} catch (const wavecl::Error& error) {
  std::cout << error.what() << '\n';
  return 1;
}
