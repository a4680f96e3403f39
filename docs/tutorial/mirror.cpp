#include <iostream>

#include <wavecl/wavecl.hpp>

int main() try {
  const wavecl::Context ctx;
  const auto x = ctx.buffer<int>(128);
  wavecl::store(ctx, wavecl::lazy<int>(x.size(), "i"), x);
  ctx.launch(ctx.load("mirror.cl", {.defines = {{"MENDED"}}}).kernel("mirror"), wavecl::Range{128}.local(64), x);
  std::cout << "The first element is " << x.read()[0] << ".\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
