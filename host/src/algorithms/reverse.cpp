#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

const Descriptor& reverse_algorithm() {
  static const auto* const descriptor = new Descriptor{.name = "reverse",
                                                       .folder = "reverse",
                                                       .knobs = {group_knob(), items_knob(4, {2, 4, 8}), chunk_knob()},
                                                       .pack = 1};
  return *descriptor;
}

Event reverse(const Context& ctx, const Source& in, const AnyBuffer& out, const After& order) {
  const AnyBuffer target = output_view("reverse", out, in.size);
  const Source source = as_bits(in);
  const Port input = Port::input("reverse", source);
  input.check_overlap("reverse", target, true);
  if (in.size == 0) return nothing_after(order);
  const Port output = Port::output(source.element, target);
  const auto local_bytes = [&](std::size_t group, std::size_t items) {
    return 2 * group * items * input.element().type.size;
  };
  const Strategy strategy(
      ctx, {"reverse", reverse_algorithm(), in, {&input, &output}, {{"T", input.element()}}, {}, local_bytes});
  return strategy.launch("reverse", strategy.groups_for_tiles((in.size + 1) / 2), input, output, ArrayLength(in),
                         order);
}

}  // namespace wavecl::detail
