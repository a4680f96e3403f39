// lower_bound and upper_bound.

#include <algorithm>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

const Descriptor& search_algorithm() {
  static const auto* const descriptor =
      new Descriptor{"search", "search", {group_knob(), items_knob(2, {1, 2, 4, 8}), chunk_knob(4096)}, 1};
  return *descriptor;
}

Event search(const Context& ctx, const Source& sorted, const Source& queries, const AnyBuffer& positions, bool upper,
             const Options& options) {
  const std::string_view call = upper ? "upper_bound" : "lower_bound";
  const AnyBuffer target = output_view(call, positions, queries.size);
  check_range(call, positions, sorted.size);
  const Port input = Port::input(call, queries);
  const Port table = Port::input(call, sorted).named("Sorted");
  const Port order = order_port(call, options, sorted.element);
  check_apart(call, {&input, &table, &order}, {target});
  if (queries.size == 0) return nothing_after(options.order);
  const Port output =
      Port::output({unsigned_type(target.type().size)}, target.as(unsigned_type(target.type().size))).untiled();
  Recipe recipe{call,
                search_algorithm(),
                queries,
                {&input, &table, &order, &output},
                {{"T", input.element()}},
                {{"UPPER", upper}, {"WIDE", sorted.size >> 32 != 0}}};
  recipe.other_count = sorted.count;
  const Strategy strategy(ctx, recipe);
  return strategy.launch("search", strategy.groups_for_tiles(queries), input, table, order, output,
                         ArrayLength(queries), ArrayLength(sorted), options.order);
}

}  // namespace wavecl::detail
