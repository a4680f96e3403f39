#include "algorithms/catalogue.hpp"

namespace wavecl::detail {
namespace {

Event write_out(const Context& ctx, std::string_view call, const Source& in, const AnyBuffer& out, const After& order) {
  const AnyBuffer target = output_view(call, out, in.size);
  const Port input = Port::input(call, in);
  input.check_overlap(call, target, true);
  if (in.size == 0 || (!in.formula && input.overlaps(target))) return nothing_after(order);
  if (!in.formula) return ctx.copy(target, in.buffer, order);
  const Port output = Port::output(in.element, target);
  const Strategy strategy(ctx, {call, transform_algorithm(), in.size, {&input, &output}, {{"T", input.element()}}});
  return strategy.launch("store", strategy.tiles(in.size), input, output, in.size, order);
}

std::vector<Sample> transform_samples() {
  return {
      {.name = "transform",
       .run =
           [](const Workspace& w) {
             return transform(w.ctx, {w.in}, plain_source(w.in.element, w.out), "x + 2", Options()), w.out;
           },
       .fault = [](const Workspace& w,
                   const Numbers& got) { return got.difference(w.n, [&](std::size_t i) { return w.numbers[i] + 2; }); },
       .words_moved = 2,
       .any_width = true},
      {.name = "transform of views, with bound names",
       .run =
           [](const Workspace& w) {
             const auto words = w.words();
             const auto out = w.out.as<std::uint32_t>().view(1, w.n - 2);
             wavecl::transform(w.ctx, words.view(2, w.n - 2), words.view(1, w.n - 2), out, "k * a - b + table[i / 2]",
                               let("k", 3U), let("table", words));
             return AnyBuffer(out);
           },
       .fault =
           [](const Workspace& w, const Numbers& got) {
             return got.difference(
                 w.n - 2, [&](std::size_t i) { return 3 * w.numbers[i + 2] - w.numbers[i + 1] + w.numbers[i / 2]; });
           }}};
}

}  // namespace

const Descriptor& transform_algorithm() {
  static const auto* const descriptor = new Descriptor{
      "transform", "transform", {group_knob(), items_knob(8, {4, 8, 16}), chunk_knob()}, transform_samples()};
  return *descriptor;
}

Event store(const Context& ctx, const Source& in, const AnyBuffer& out, const After& order) {
  return write_out(ctx, "store", in, out, order);
}

Event transform(const Context& ctx, std::initializer_list<Source> operands, const Source& out,
                std::string_view expression, const Options& options) {
  return write_out(ctx, "transform", make_lazy("transform", out.element, 0, operands, expression, options.bindings),
                   out.buffer, options.order);
}

}  // namespace wavecl::detail
