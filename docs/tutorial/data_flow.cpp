#include <algorithm>
#include <iostream>

#include <wavecl/wavecl.hpp>

int main() try {
  const wavecl::Context ctx({.trace = "trace.json"});
  const wavecl::Program program = ctx.load("data_flow.cl");
  const std::size_t n = 1 << 22;
  const auto a = ctx.buffer(std::vector<float>(n, 100));
  const auto b = ctx.buffer(std::vector<float>(n, 200));
  const auto sum = ctx.buffer<float>(n);

  ctx.launch(program.kernel("grow"), {n}, a, 1.02);
  ctx.launch(program.kernel("grow"), {n}, b, 1.01);
  ctx.launch(program.kernel("add"), {n}, a, b, wavecl::write(sum));
  std::cout << static_cast<int>(sum.read()[0]) << '\n';

  const wavecl::Graph graph = ctx.graph();
  for (const wavecl::Graph::Node& node : graph.nodes) {
    if (node.kind != wavecl::CommandKind::kernel) continue;
    const auto is_kernel = [&](std::size_t i) { return graph.nodes[i].kind == wavecl::CommandKind::kernel; };
    std::cout << node.name << " waits for " << std::ranges::count_if(node.after, is_kernel) << " kernels\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
