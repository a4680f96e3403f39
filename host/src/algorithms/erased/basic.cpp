// The calls of algorithms.hpp and expressions.hpp: what each demands, and then the algorithm.

#include <fmt/core.h>

#include "algorithms/catalogue.hpp"
#include "algorithms/erased/checks.hpp"

namespace wavecl::detail {

void check_reduce(const Source& in, const Source& result, const Options& options) {
  const Checks check("reduce");
  check.input({"in", in}, Elements::expressible);
  check.result({"result", result}, {"in", in});
  check.options(options, takes::fold);
}

void check_scan(const Source& in, const Source& out, bool exclusive, const Options& options, unsigned more) {
  const Checks check(exclusive ? "exclusive_scan" : "inclusive_scan");
  check.input({"in", in}, Elements::expressible);
  check.output({"out", out}, {"in", in});
  check.options(options, (exclusive ? takes::fold : takes::fold & ~takes::start) | takes::reproducible | more);
  if (exclusive && !options.start) throw ArgumentError("exclusive_scan: it needs a start value. Pass one.");
}

void check_sort(const Source& keys, const Options& options, unsigned more) {
  const Checks check("sort");
  check.output({"keys", keys}, Elements::ordered);
  check.options(options, takes::sort_order | more);
}

void check_stencil(const Source& in, const Source& out, const Options& options, unsigned more) {
  const Checks check("stencil");
  check.input({"in", in}, Elements::real);
  check.not_counted({"in", in});
  check.buffer({"out", out}, {"in", in});
  check.options(options, takes::steps | more);
}

Source erased::lazy(const ElementType& element, std::int64_t length, std::span<const Source> operands,
                    std::string_view expression, std::span<const Binding> bindings) {
  const Checks check("lazy");
  if (length < 0) throw ArgumentError(fmt::format("lazy: the length is {}. Pass 0 or more.", length));
  check.element("result", element, Elements::any);
  check.operands(operands);
  check.bindings(bindings);
  return make_lazy("lazy", element, static_cast<std::size_t>(length), operands, expression, bindings);
}

Source erased::view(const Source& input, std::size_t first, std::size_t count) {
  Checks("view").input({"input", input}, Elements::any);
  if (input.count && first != 0)
    throw ArgumentError("view: the input has a count, which goes from its start. Take the view before giving it one.");
  if (first <= input.size && count <= input.size - first) return view_of(input, first, count);
  throw ArgumentError(
      fmt::format("{} elements from element {} reach past the end of an input that has {}. Ask for fewer.", count,
                  first, input.size));
}

Source erased::first(const Source& input, const AnyBuffer& count) {
  const Checks check("first");
  check.input({"input", input}, Elements::any);
  check.counter("count", count);
  if (count.empty()) throw ArgumentError("first: the buffer for the count is empty. Pass one with an element.");
  const DeviceCount own = std::make_shared<const AnyBuffer>(count.view(0, 1));
  return ArrayLength(input.size, common_count("first", own, input.count)).of(input);
}

Event erased::reduce(const Context& ctx, const Source& in, const Source& result, const Options& options) {
  check_reduce(in, result, options);
  return detail::reduce(ctx, in, result.buffer, options);
}

Event erased::reduce_axis(const Context& ctx, const Source& in, const Source& out, std::span<const std::size_t> shape,
                          std::size_t axis, const Options& options) {
  const Checks check("reduce_axis");
  check.input({"in", in}, Elements::expressible);
  check.not_counted({"in", in});
  check.buffer({"out", out}, {"in", in});
  check.options(options, takes::fold);
  return detail::reduce_axis(ctx, in, out.buffer, shape, axis, options);
}

Event erased::extremum(const Context& ctx, const Source& in, const Source& result, bool greatest, const After& order) {
  const Checks check(greatest ? "argmax" : "argmin");
  check.input({"in", in}, Elements::ordered);
  check.result({"result", result}, {"result", result});
  check.counter("result", result.buffer);
  return detail::extremum(ctx, in, result.buffer, greatest, order);
}

Event erased::store(const Context& ctx, const Source& in, const Source& out, const After& order) {
  const Checks check("store");
  check.input({"in", in}, Elements::any);
  check.output({"out", out}, {"in", in});
  return detail::store(ctx, with_count_of("store", in, out), out.buffer, order);
}

Event erased::transform(const Context& ctx, std::span<const Source> operands, const Source& out,
                        std::string_view expression, const Options& options) {
  const Checks check("transform");
  if (operands.empty()) throw ArgumentError("transform: it has no input. Pass one or two, or store a lazy input.");
  check.operands(operands);
  check.output({"out", out}, Elements::any);
  check.options(options, takes::bindings);
  return detail::transform(ctx, operands, out, expression, options);
}

Event erased::reverse(const Context& ctx, const Source& in, const Source& out, const After& order) {
  const Checks check("reverse");
  check.input({"in", in}, Elements::any);
  check.output({"out", out}, {"in", in});
  return detail::reverse(ctx, with_count_of("reverse", in, out), out.buffer, order);
}

Event erased::scan(const Context& ctx, const Source& in, const Source& out, bool exclusive, const Options& options) {
  check_scan(in, out, exclusive, options, takes::segments);
  return detail::scan(ctx, with_count_of(exclusive ? "exclusive_scan" : "inclusive_scan", in, out), out.buffer,
                      exclusive, options);
}

Event erased::select(const Context& ctx, const Source& in, const Source& out, Count count, std::string_view predicate,
                     bool partition, const Options& options) {
  const Checks check(partition ? "partition" : "copy_if");
  check.input({"in", in}, Elements::any);
  check.buffer({"out", out}, {"in", in});
  check.count(count);
  check.options(options, partition ? takes::bindings | takes::unordered : takes::bindings);
  return detail::select(ctx, in, out.buffer, count, predicate, partition, options);
}

Event erased::sort(const Context& ctx, const Source& keys, const Options& options) {
  check_sort(keys, options, takes::segments);
  return radix_sort(ctx, keys.buffer, nullptr, keys, options);
}

Event erased::sort_by_key(const Context& ctx, const Source& keys, const Source& values, const Options& options) {
  const Checks check("sort_by_key");
  check.output({"keys", keys}, Elements::ordered);
  check.output({"values", values}, Elements::any);
  check.options(options, takes::sort_order | takes::segments);
  return radix_sort(ctx, keys.buffer, &values.buffer, common_length("sort_by_key", "keys", keys, "values", values),
                    options);
}

Event erased::quicksort(const Context& ctx, const Source& keys, std::string_view before, const Options& options) {
  const Checks check("quicksort");
  check.output({"keys", keys}, Elements::any);
  check.options(options, takes::declaration | takes::bindings);
  return detail::quicksort(ctx, keys, before, options);
}

Event erased::sliding(const Context& ctx, const Source& in, const Source& out, std::size_t window, bool mean,
                      const After& order) {
  const Checks check(mean ? "sliding_mean" : "sliding_sum");
  check.input({"in", in}, Elements::real);
  check.buffer({"out", out}, {"in", in});
  return detail::sliding(ctx, in, out.buffer, window, mean, order);
}

Event erased::stencil(const Context& ctx, const Source& in, const Source& out, Shape shape, const Weights& weights,
                      Boundary boundary, const Options& options) {
  check_stencil(in, out, options, takes::rows);
  return detail::stencil(ctx, in, out.buffer, shape, weights, boundary, options);
}

}  // namespace wavecl::detail
