// The calls of arrays.hpp: what each demands, and then the algorithm.

#include <fmt/core.h>

#include "algorithms/catalogue.hpp"
#include "algorithms/erased/checks.hpp"
#include "algorithms/gather.hpp"

namespace wavecl::detail {

Event erased::select_arrays(const Context& ctx, Arrays in, Arrays out, Count count, std::string_view predicate,
                            bool partition, const Options& options) {
  const std::string_view call = partition ? "partition" : "copy_if";
  const Checks check(call);
  check.inputs("in", in);
  check.buffers("out", out, "in", in);
  check.count(count);
  check.options(options, partition ? takes::bindings | takes::unordered : takes::bindings);
  return detail::select_arrays(ctx, call, in, out, count,
                               position_test(call, zip_length(call, in), predicate, options.bindings), partition,
                               options);
}

Event erased::scatter_arrays(const Context& ctx, Arrays in, const Source& positions, Arrays out, const After& order) {
  const Checks check("scatter");
  check.inputs("in", in);
  check.input({"positions", positions}, Elements::index);
  check.outputs("out", out, "in", in);
  return detail::scatter_arrays(ctx, in, positions, out, order);
}

Event erased::sort_arrays(const Context& ctx, const Source& keys, Arrays values, const Options& options) {
  const Checks check("sort_by_key");
  check.output({"keys", keys}, Elements::ordered);
  check.outputs("values", values);
  check.options(options, takes::sort_order);
  return detail::sort_arrays(ctx, keys, values, options);
}

Event erased::remove_if(const Context& ctx, Arrays data, bool is_zip, Count count, std::string_view predicate,
                        const Options& options) {
  const Checks check("remove_if");
  check.outputs("data", data);
  check.count(count);
  check.options(options, takes::bindings);
  return detail::remove_if(ctx, data, is_zip || data.size() > 1, count, predicate, options);
}

Event erased::gather(const Context& ctx, Arrays in, const Source& positions, Arrays out, const After& order) {
  const Checks check("gather");
  check.inputs("in", in);
  check.input({"positions", positions}, Elements::index);
  check.outputs("out", out, "in", in);
  return Gather(ctx, "gather", in, positions, out, Access::read_write).run(order);
}

Event erased::argsort(const Context& ctx, const Source& keys, const Source& positions, const Options& options) {
  const Checks check("argsort");
  check.input({"keys", keys}, Elements::ordered);
  check.output({"positions", positions}, Elements::index);
  check.options(options, takes::sort_order);
  return detail::argsort(ctx, keys, positions, options);
}

Event erased::stable_sort(const Context& ctx, const Source& keys, Arrays values, std::string_view before,
                          const Options& options) {
  const Checks check(values.empty() ? "stable_sort" : "stable_sort_by_key");
  check.output({"keys", keys}, Elements::expressible);
  if (!values.empty()) check.outputs("values", values);
  check.options(options, takes::bindings);
  return detail::stable_sort(ctx, keys, values, before, options);
}

Event erased::unique_by_key(const Context& ctx, const Source& keys, Arrays values, const Source& out_keys, Arrays out,
                            Count count, const Options& options) {
  const Checks check("unique_by_key");
  check.input({"keys", keys}, Elements::expressible);
  check.inputs("values", values);
  check.buffer({"out_keys", out_keys}, {"keys", keys});
  check.buffers("out", out, "values", values);
  check.count(count);
  check.options(options, takes::expression | takes::bindings);
  return detail::unique_by_key(ctx, keys, values, out_keys, out, count, options);
}

Event erased::for_each(const Context& ctx, std::int64_t length, std::string_view statements, const Options& options) {
  if (length < 0) throw ArgumentError(fmt::format("for_each: the length is {}. Pass 0 or more.", length));
  Checks("for_each").options(options, takes::bindings | takes::updates);
  return detail::for_each(ctx, static_cast<std::size_t>(length), statements, options);
}

Event erased::find_if(const Context& ctx, const Source& in, Count position, std::string_view predicate,
                      const Options& options) {
  const Checks check("find_if");
  check.input({"in", in}, Elements::any);
  check.count(position);
  check.options(options, takes::bindings);
  return detail::find_if(ctx, in, position, predicate, options);
}

}  // namespace wavecl::detail
