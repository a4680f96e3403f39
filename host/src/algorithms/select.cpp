#include <fmt/core.h>

#include "algorithms/catalogue.hpp"
#include "algorithms/core/operation.hpp"
#include "algorithms/core/result_count.hpp"

namespace wavecl::detail {
namespace {

/// Where the rejected elements go, as select/gpu.cl numbers it.
enum class Rejected { nowhere, any_order, in_order };

template <Rejected Side>
AnyBuffer select_even(const Workspace& w) {
  const Options options = Side == Rejected::any_order ? Options(unordered) : Options();
  select(w.ctx, w.in, w.out, &w.count, nullptr, "x % 2 == 0", Side != Rejected::nowhere, options);
  return w.out;
}

/// `value(i)` for each i that `keeps`, and then the others or what was there before.
template <Rejected Side, class Keeps, class Value>
std::string selection_fault(const Workspace& w, const Numbers& got, const Keeps& keeps, const Value& value) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < w.n; ++i) kept += keeps(i) ? 1 : 0;
  if (const std::uint64_t count = w.count.read()[0]; count != kept)
    return fmt::format("the count is {}, not {}", count, kept);
  if (Side == Rejected::any_order && got.fingerprint() != w.numbers.fingerprint())
    return "its elements are not those of the input";
  std::size_t next = 0;
  const std::size_t checked = Side == Rejected::in_order    ? w.n
                              : Side == Rejected::any_order ? kept
                                                            : std::max(kept, got.size);
  return got.difference(checked, [&](std::size_t i) -> std::uint64_t {
    if (i >= kept && Side == Rejected::nowhere) return Workspace::poison;
    if (i == kept) next = 0;
    while (keeps(next) != (i < kept)) ++next;
    return value(next++);
  });
}

template <Rejected Side>
Sample even_sample(std::string_view name) {
  return {.name = name,
          .run = select_even<Side>,
          .fault =
              [](const Workspace& w, const Numbers& got) {
                return selection_fault<Side>(
                    w, got, [&](std::size_t i) { return w.numbers[i] % 2 == 0; },
                    [&](std::size_t i) { return w.numbers[i]; });
              },
          .words_moved = Side == Rejected::nowhere ? 1.5 : 2,
          .any_width = true};
}

Sample positions_sample() {
  return {.name = "copy_if_positions",
          .run =
              [](const Workspace& w) {
                copy_if_into(w.ctx, lazy<std::uint32_t>(w.n, "i"), w.out.as<std::uint32_t>(), w.count, "v > t",
                             each("v", w.reals), let("t", 0.5F));
                return w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                return selection_fault<Rejected::nowhere>(
                    w, got, [&](std::size_t i) { return w.real(i) > 0.5F; }, [](std::size_t i) { return i; });
              },
          .words_moved = 1.5};
}

Sample unique_sample() {
  return {.name = "unique",
          .run =
              [](const Workspace& w) {
                unique_into(w.ctx, lazy<std::uint32_t>(w.words(), "x % 3"), w.out.as<std::uint32_t>(), w.count);
                return w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                const auto key = [&](std::size_t i) { return w.numbers[i] % 3; };
                return selection_fault<Rejected::nowhere>(
                    w, got, [&](std::size_t i) { return i == 0 || key(i) != key(i - 1); }, key);
              }};
}

const Descriptor* describe_selection(std::string_view name, std::string_view folder, std::vector<Sample> samples) {
  return new Descriptor{.name = name,
                        .folder = folder,
                        .knobs = {group_knob({128, 256, 384, 512}), items_knob(16, {16, 20, 28, 32, 44}), chunk_knob()},
                        .samples = std::move(samples),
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
  static const auto* const descriptor =
      describe_selection("select", "select",
                         {even_sample<Rejected::nowhere>("copy_if"), positions_sample(),
                          even_sample<Rejected::any_order>("partition_unordered")});
  return *descriptor;
}

const Descriptor& partition_algorithm() {
  static const auto* const descriptor =
      describe_selection("partition", "select", {even_sample<Rejected::in_order>("partition")});
  return *descriptor;
}

const Descriptor& unique_algorithm() {
  static const auto* const descriptor = describe_selection("unique", "unique", {unique_sample()});
  return *descriptor;
}

Event select(const Context& ctx, const Source& in, const AnyBuffer& out, const AnyBuffer* count, std::size_t* waited,
             std::string_view predicate, bool partition, const Options& options) {
  const std::string_view call = partition ? "partition" : "copy_if";
  const Port input = Port::marked(call, make_lazy(call, element_of<bool>(), 0, {in}, predicate, options.bindings));
  const Rejected rejected = !partition          ? Rejected::nowhere
                            : options.unordered ? Rejected::any_order
                                                : Rejected::in_order;
  if (partition) output_view(call, out, in.size);
  ResultCount result_count(ctx, call, {count, waited}, {&input}, {out}, in.size);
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
