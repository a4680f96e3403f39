#include <fmt/core.h>

#include "algorithms/catalogue.hpp"
#include "algorithms/result_count.hpp"

namespace wavecl::detail {
namespace {

/// Where the rejected elements go, as select/gpu.cl numbers it.
enum class Rejected { nowhere, any_order, in_order };

const Descriptor* describe_selection(std::string_view name, std::string_view folder) {
  return new Descriptor{
      .name = name,
      .folder = folder,
      .knobs = {group_knob({128, 256, 384, 512}), items_knob(16, {16, 20, 28, 32, 44}), pause_knob(), chunk_knob()},
      .pack = 4,
      .any_group = true,
      .looks_back = true};
}

/// copy_if leaves the end of its output as it was, so that must be present.
Access access_for(Rejected rejected) { return rejected == Rejected::nowhere ? Access::read_write : Access::write; }

Rejected rejected_side(bool partition, const Options& options) {
  return !partition ? Rejected::nowhere : options.unordered ? Rejected::any_order : Rejected::in_order;
}

/// `marked` are the ports that give each of `n` elements, and whether to keep it.
Event select_marked(const Context& ctx, const ArrayLength& length, const Ports& marked, const Port& output,
                    ResultCount& result_count, Rejected rejected, const After& order) {
  if (length.most == 0) return result_count.none(order);
  const ArrayLength n = result_count.kept_apart(length, order);
  // The rejected side of a stable partition starts at the total, which one pass cannot know.
  const bool look_back = result_count.may_look_back() && rejected != Rejected::in_order;
  const ElementType& element = output.element();
  const bool finds_runs = marked.back()->role() == Port::Role::equality;
  Recipe recipe{result_count.call(),
                finds_runs                       ? unique_algorithm()
                : rejected == Rejected::in_order ? partition_algorithm()
                                                 : select_algorithm(),
                n,
                marked,
                {{"T", element}, {"K", marked.front()->element()}},
                {{"REJECTED", static_cast<int>(rejected)}, {"LOOK_BACK", look_back}},
                [&](std::size_t group, std::size_t items) { return group * items * element.type.size; }};
  if (output.role() == Port::Role::moving) recipe.defines.emplace_back("GIVES_POSITIONS", true);
  recipe.ports.push_back(&output);
  const Strategy strategy(ctx, recipe);
  const std::size_t tiles = strategy.tiles(n.most);
  const TileState state = result_count.start(
      look_back && !strategy.on_cpu(), tiles, order, [&](const AnyBuffer& counts, const After& chain) {
        strategy.launch("count_tiles", strategy.groups(tiles), marked, n, write(counts), chain);
      });
  return result_count.finish(strategy.launch("select_tiles", strategy.groups(tiles), marked,
                                             output.only(0, result_count.room()), n, state, write(result_count.total()),
                                             order));
}

}  // namespace

const Descriptor& select_algorithm() {
  static const auto* const descriptor = describe_selection("select", "select");
  return *descriptor;
}

const Descriptor& partition_algorithm() {
  static const auto* const descriptor = describe_selection("partition", "select");
  return *descriptor;
}

const Descriptor& unique_algorithm() {
  static const auto* const descriptor = describe_selection("unique", "unique");
  return *descriptor;
}

Event select(const Context& ctx, std::string_view call, const Source& in, const AnyBuffer& out, Count count,
             const Source& predicate, bool partition, const Options& options) {
  const Port input = Port::marked(call, predicate);
  const Rejected rejected = rejected_side(partition, options);
  if (partition) output_view(call, out, in.size);
  ResultCount result_count(ctx, call, count, {&input}, {out}, in.size);
  const Port output = Port::output(in.element, result_count.output(0), access_for(rejected));
  return select_marked(ctx, predicate, {&input}, output, result_count, rejected, options.order);
}

Event select(const Context& ctx, const Source& in, const AnyBuffer& out, Count count, std::string_view predicate,
             bool partition, const Options& options) {
  const std::string_view call = partition ? "partition" : "copy_if";
  return select(ctx, call, in, out, count,
                make_lazy(call, element_of<bool>(), 0, {&in, 1}, predicate, options.bindings), partition, options);
}

Source position_test(std::string_view call, const ArrayLength& n, std::string_view predicate,
                     std::span<const Binding> bindings) {
  std::vector<Binding> all{{Binding::Kind::operand, "wavecl_position", n.of(all_positions(n.most))}};
  all.insert(all.end(), bindings.begin(), bindings.end());
  return make_lazy(call, element_of<bool>(), n.most, {}, predicate, all);
}

Event select_arrays(const Context& ctx, std::string_view call, Arrays in, Arrays out, Count count,
                    const Source& predicate, bool partition, const Options& options) {
  const Port input = Port::marked(call, predicate);
  const Rejected rejected = rejected_side(partition, options);
  if (partition) output_view(call, out.front().buffer, predicate.size);
  const Port output = Port::moving(call, input.element(), in, out, access_for(rejected));
  ResultCount result_count(ctx, call, count, {&output, &input}, buffers_of(out), predicate.size);
  return select_marked(ctx, predicate, {&input}, output, result_count, rejected, options.order);
}

Event unique(const Context& ctx, const Source& in, const AnyBuffer& out, Count count, const Options& options) {
  const Port keys = Port::input("unique", in).named("Keys");
  const Port equality = equality_port("unique", options, in.element);
  ResultCount result_count(ctx, "unique", count, {&keys, &equality}, {out}, in.size);
  const Port output = Port::output(in.element, result_count.output(0), Access::read_write);
  return select_marked(ctx, in, {&keys, &equality}, output, result_count, Rejected::nowhere, options.order);
}

Event unique_by_key(const Context& ctx, const Source& keys, Arrays values, const Source& out_keys, Arrays out,
                    Count count, const Options& options) {
  const std::string_view call = "unique_by_key";
  const ArrayLength n = common_length(call, "keys", keys, "values", zip_length(call, values));
  const std::vector<Source> sources = with_first(keys, values);
  const std::vector<Source> targets = with_first(out_keys, out);
  const Port compared = Port::input(call, keys).named("Keys");
  const Port equality = equality_port(call, options, keys.element);
  const Port output = Port::moving(call, all_positions(keys.size).element, sources, targets, Access::read_write);
  ResultCount result_count(ctx, call, count, {&output, &equality}, buffers_of(targets), keys.size);
  return select_marked(ctx, n, {&compared, &equality}, output, result_count, Rejected::nowhere, options.order);
}

}  // namespace wavecl::detail
