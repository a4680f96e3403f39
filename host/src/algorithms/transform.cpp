#include "algorithms/catalogue.hpp"

namespace wavecl::detail {
namespace {

Event write_out(const Context& ctx, std::string_view call, const Source& in, const AnyBuffer& out, const After& order) {
  const AnyBuffer target = output_view(call, out, in.size);
  const Source source = as_bits(in);
  const Port input = Port::input(call, source);
  input.check_overlap(call, target, true);
  if (in.size == 0 || (!in.formula && input.overlaps(target))) return nothing_after(order);
  if (!in.formula && !in.count) return ctx.copy(target, in.buffer, order);
  const Port output = Port::output(source.element, target);
  const ArrayLength n(in);
  const Strategy strategy(ctx, {call, transform_algorithm(), n, {&input, &output}, {{"T", input.element()}}});
  return strategy.launch("store", strategy.groups_for_tiles(n), input, output, n, order);
}

}  // namespace

const Descriptor& transform_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "transform",
                                                       .folder = "transform",
                                                       .knobs = {group_knob(), items_knob(8, {4, 8, 16}), chunk_knob()},
                                                       .least_pack = 2};
  return *descriptor;
}

Event store(const Context& ctx, const Source& in, const AnyBuffer& out, const After& order) {
  return write_out(ctx, "store", in, out, order);
}

Event transform(const Context& ctx, std::span<const Source> operands, const Source& out, std::string_view expression,
                const Options& options) {
  Source in = make_lazy("transform", out.element, 0, operands, expression, options.bindings);
  in.count = common_count("transform", in.count, out.count);
  return write_out(ctx, "transform", in, out.buffer, options.order);
}

}  // namespace wavecl::detail
