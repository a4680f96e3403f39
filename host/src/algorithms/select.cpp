#include <fmt/core.h>

#include "algorithms/catalogue.hpp"
#include "support/internals.hpp"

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

const Descriptor* describe_selection(std::string_view name, std::vector<Sample> samples) {
  return new Descriptor{.name = name,
                        .folder = "select",
                        .knobs = {group_knob({128, 256, 384, 512}), items_knob(16, {16, 20, 28, 32, 44}), chunk_knob()},
                        .samples = std::move(samples),
                        .pack = 4,
                        .any_group = true,
                        .looks_back = true};
}

}  // namespace

const Descriptor& select_algorithm() {
  static const auto* const descriptor =
      describe_selection("select", {even_sample<Rejected::nowhere>("copy_if"), positions_sample(),
                                    even_sample<Rejected::any_order>("partition_unordered")});
  return *descriptor;
}

const Descriptor& partition_algorithm() {
  static const auto* const descriptor = describe_selection("partition", {even_sample<Rejected::in_order>("partition")});
  return *descriptor;
}

Event select(const Context& ctx, const Source& in, const AnyBuffer& out, const AnyBuffer* count, std::size_t* waited,
             std::string_view predicate, bool partition, const Options& options) {
  const std::string_view call = partition ? "partition" : "copy_if";
  const std::size_t n = in.size;
  const bool counts_first = !partition && !count && out.size() < n;
  AnyBuffer target = counts_first ? out : output_view(call, out, n);
  const AnyBuffer result = count ? output_view(call, *count, 1) : AnyBuffer{};
  const Port input = Port::marked(call, make_lazy(call, element_of<bool>(), 0, {in}, predicate, options.bindings));
  input.check_overlap(call, target, false);
  if (result.overlaps(target))
    throw ArgumentError(fmt::format("{}: the count overlaps the output. Pass separate buffers.", call));
  check_usable(ctx, call, result);
  if (n == 0) return count ? ctx.fill(result.as<std::uint64_t>(), 0, options.order) : nothing_after(options.order);

  // The rejected side of a stable partition starts at the total, which one pass cannot know.
  const Rejected rejected = !partition          ? Rejected::nowhere
                            : options.unordered ? Rejected::any_order
                                                : Rejected::in_order;
  const bool look_back = target_of(ctx).forward_progress && rejected != Rejected::in_order && !counts_first;
  // copy_if leaves the end of its output as it was, so that must be present.
  const Port output = Port::output(in.element, target, partition ? Access::write : Access::read_write);
  const auto local_bytes = [&](std::size_t group, std::size_t items) {
    return group * items * input.element().type.size;
  };
  const Strategy strategy(ctx, {call,
                                rejected == Rejected::in_order ? partition_algorithm() : select_algorithm(),
                                {&input, &output},
                                {{"T", input.element()}},
                                {{"REJECTED", static_cast<int>(rejected)}, {"LOOK_BACK", look_back}},
                                local_bytes});
  const std::size_t tiles = strategy.tiles(n);
  const auto chain = [&] { return in_chain(ctx, input.main_buffer(), target, options.order); };
  Buffer<std::uint64_t> state;
  if (!look_back || strategy.on_cpu()) {
    state = ctx.buffer<std::uint64_t>(tiles);
    strategy.launch("count_tiles", tiles, input, n, write(state), chain());
    if (tiles > 1) inclusive_scan(ctx, state, state);
  } else if (tiles > 1) {
    state = look_back_state(ctx, tiles, chain());
  }
  if (counts_first) target = output_view(call, out, state.view(tiles - 1, 1).read()[0]);

  const bool direct = count && Internals::offset(result) == 0 && !input.overlaps(result);
  const Buffer<std::uint64_t> total = direct ? result.as<std::uint64_t>() : ctx.buffer<std::uint64_t>(1);
  Event event = strategy.launch("select_tiles", tiles, input, output.only(0, target.size()), n, read_write(state),
                                write(total), options.order);
  if (waited) *waited = total.read()[0];
  return count && !direct ? ctx.copy(result, total) : event;
}

}  // namespace wavecl::detail
