// The calls of keyed.hpp: what each demands, and then the algorithm.

#include "algorithms/catalogue.hpp"
#include "algorithms/erased/checks.hpp"

namespace wavecl::detail {

Event erased::reduce_segments(const Context& ctx, const Source& in, const Segments& segments, const Source& out,
                              const Options& options) {
  const Checks check("reduce_segments");
  check.input({"in", in}, Elements::expressible);
  check.segments(segments);
  check.buffer({"out", out}, {"in", in});
  check.options(options, takes::fold);
  return detail::reduce_segments(ctx, in, segments, out.buffer, options);
}

Event erased::reduce_by_key(const Context& ctx, const Source& keys, const Source& values, const Source& out_keys,
                            const Source& out, Count count, const Options& options) {
  const Checks check("reduce_by_key");
  check.input({"keys", keys}, Elements::comparable);
  check.input({"values", values}, Elements::expressible);
  check.buffer({"out_keys", out_keys}, {"keys", keys});
  check.buffer({"out", out}, {"values", values});
  check.count(count);
  check.options(options, takes::fold);
  return detail::reduce_by_key(ctx, keys, values, out_keys.buffer, out.buffer, count, options);
}

Event erased::unique(const Context& ctx, const Source& in, const Source& out, Count count, const Options& options) {
  const Checks check("unique");
  check.input({"in", in}, Elements::expressible);
  check.buffer({"out", out}, {"in", in});
  check.count(count);
  check.options(options, takes::expression | takes::bindings);
  return detail::unique(ctx, in, out.buffer, count, options);
}

Event erased::histogram(const Context& ctx, const Source& bins, const Source& counts, const After& order) {
  const Checks check("histogram");
  check.input({"bins", bins}, Elements::index);
  check.buffer({"counts", counts}, Elements::index);
  return detail::histogram(ctx, bins, counts.buffer, order);
}

Event erased::reduce_by_index(const Context& ctx, const Source& bins, const Source& values, const Source& out,
                              const Options& options) {
  const Checks check("reduce_by_index");
  check.input({"bins", bins}, Elements::index);
  check.input({"values", values}, Elements::expressible);
  check.buffer({"out", out}, {"values", values});
  check.options(options, takes::fold | takes::reproducible);
  return detail::reduce_by_index(ctx, bins, values, out.buffer, options);
}

Event erased::scatter(const Context& ctx, const Source& in, const Source& positions, const Source& out,
                      const After& order) {
  const Checks check("scatter");
  check.input({"in", in}, Elements::any);
  check.input({"positions", positions}, Elements::index);
  check.output({"out", out}, {"in", in});
  return detail::scatter(ctx, in, positions, out, order);
}

}  // namespace wavecl::detail
