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

/// `marked` are the ports that give each element of `in`, and whether to keep it.
Event select_marked(const Context& ctx, const Descriptor& algorithm, const Source& in, const Ports& marked,
                    ResultCount& result_count, Rejected rejected, const After& order) {
  if (in.size == 0) return result_count.none(order);
  // The rejected side of a stable partition starts at the total, which one pass cannot know.
  const bool look_back = result_count.may_look_back() && rejected != Rejected::in_order;
  // copy_if leaves the end of its output as it was, so that must be present.
  const Port output = Port::output(in.element, result_count.output(0),
                                   rejected == Rejected::nowhere ? Access::read_write : Access::write);
  const ElementType element = computed(in.element);
  Recipe recipe{result_count.call(),
                algorithm,
                in.size,
                marked,
                {{"T", element}, {"K", element}},
                {{"REJECTED", static_cast<int>(rejected)}, {"LOOK_BACK", look_back}},
                [&](std::size_t group, std::size_t items) { return group * items * element.type.size; }};
  recipe.ports.push_back(&output);
  const Strategy strategy(ctx, recipe);
  const std::size_t tiles = strategy.tiles(in.size);
  const TileState state = result_count.start(
      look_back && !strategy.on_cpu(), tiles, order, [&](const AnyBuffer& counts, const After& chain) {
        strategy.launch("count_tiles", tiles, marked, in.size, write(counts), chain);
      });
  return result_count.finish(strategy.launch("select_tiles", tiles, marked, output.only(0, result_count.room()),
                                             in.size, state, write(result_count.total()), order));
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

Event select(const Context& ctx, const Source& in, const AnyBuffer& out, Count count, std::string_view predicate,
             bool partition, const Options& options) {
  const std::string_view call = partition ? "partition" : "copy_if";
  const Port input = Port::marked(call, make_lazy(call, element_of<bool>(), 0, {&in, 1}, predicate, options.bindings));
  const Rejected rejected = !partition          ? Rejected::nowhere
                            : options.unordered ? Rejected::any_order
                                                : Rejected::in_order;
  if (partition) output_view(call, out, in.size);
  ResultCount result_count(ctx, call, count, {&input}, {out}, in.size);
  return select_marked(ctx, rejected == Rejected::in_order ? partition_algorithm() : select_algorithm(), in, {&input},
                       result_count, rejected, options.order);
}

Event unique(const Context& ctx, const Source& in, const AnyBuffer& out, Count count, const Options& options) {
  const Port keys = Port::input("unique", in).named("Keys");
  const Port equality = equality_port("unique", options, in.element);
  ResultCount result_count(ctx, "unique", count, {&keys, &equality}, {out}, in.size);
  return select_marked(ctx, unique_algorithm(), in, {&keys, &equality}, result_count, Rejected::nowhere, options.order);
}

}  // namespace wavecl::detail
