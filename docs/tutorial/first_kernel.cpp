#include <iostream>

#include <wavecl/wavecl.hpp>

int main() try {
  const wavecl::Context ctx;
  const wavecl::Kernel to_celsius = ctx.load("first_kernel.cl").kernel("to_celsius");

  const auto fahrenheit = ctx.buffer(std::vector<float>{32, 50, 68, 86, 212});
  const auto celsius = ctx.buffer<float>(fahrenheit.size());
  ctx.launch(to_celsius, {fahrenheit.size()}, fahrenheit, celsius, 32);
  for (const float degrees : celsius.read()) std::cout << degrees << '\n';

  try {
    ctx.launch(to_celsius, {5}, ctx.buffer<int>(5), celsius, 32);
  } catch (const wavecl::ArgumentError& error) {
    std::cout << error.what() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
