// The calls of sorted.hpp: what each demands, and then the algorithm.

#include "algorithms/catalogue.hpp"
#include "algorithms/erased/checks.hpp"

namespace wavecl::detail {

Event erased::search(const Context& ctx, const Source& sorted, const Source& queries, const Source& positions,
                     bool upper, const Options& options) {
  const Checks check(upper ? "upper_bound" : "lower_bound");
  check.input({"sorted", sorted}, Elements::expressible);
  check.input({"queries", queries}, {"sorted", sorted});
  check.output({"positions", positions}, Elements::index);
  check.options(options, takes::comparison);
  return detail::search(ctx, sorted, with_count_of(upper ? "upper_bound" : "lower_bound", queries, positions),
                        positions.buffer, upper, options);
}

Event erased::merge(const Context& ctx, const Source& first, const Source& second, const Source& out,
                    const MergedValues* values, const Options& options) {
  const Checks check(values ? "merge_by_key" : "merge");
  check.input({"first", first}, Elements::expressible);
  check.input({"second", second}, {"first", first});
  check.buffer({"out", out}, {"first", first});
  if (values) {
    const Named first_values{"first_values", values->first};
    check.input(first_values, Elements::any);
    check.input({"second_values", values->second}, first_values);
    check.buffer({"out_values", values->out}, first_values);
  }
  check.options(options, takes::comparison);
  return detail::merge(ctx, first, second, out.buffer, values, options);
}

Event erased::combine_sets(const Context& ctx, SetOperation operation, const Source& first, const Source& second,
                           const Source& out, Count count, const Options& options) {
  const Checks check(name_of(operation));
  check.input({"first", first}, Elements::expressible);
  check.input({"second", second}, {"first", first});
  check.buffer({"out", out}, {"first", first});
  check.count(count);
  check.options(options, takes::comparison);
  return detail::combine_sets(ctx, operation, first, second, out.buffer, count, options);
}

Event erased::top_k(const Context& ctx, const Source& in, std::size_t k, const Source& values, const Source& positions,
                    const Options& options) {
  const Checks check("top_k");
  check.input({"in", in}, Elements::ordered);
  check.buffer({"values", values}, {"in", in});
  check.buffer({"positions", positions}, Elements::index);
  check.options(options, takes::sort_order);
  return detail::top_k(ctx, in, k, values.buffer, positions.buffer, options);
}

}  // namespace wavecl::detail
