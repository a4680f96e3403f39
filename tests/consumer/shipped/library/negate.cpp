#include "negate.hpp"

void negate(const wavecl::Context& ctx, const wavecl::Buffer<int>& data) {
  ctx.launch(ctx.load("library/negate.cl").kernel("negate"), {data.size()}, data);
}
