#include "algorithms/strategy.hpp"

namespace wavecl::detail {

Event select(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const AnyBuffer* count, std::size_t* waited,
             std::string_view predicate, bool partition, const Options& options) {
  const std::string_view call = partition ? "partition" : "copy_if";
  const std::size_t n = in.size();
  const bool counts_first = !partition && !count && out.size() < n;
  AnyBuffer target = counts_first ? out : output_view(call, out, n);
  const AnyBuffer result = count ? output_view(call, *count, 1) : AnyBuffer{};
  check_overlap(call, in, target, false);
  check_overlap(call, result, target, false);
  check_usable(ctx, call, {&in, &target});
  if (n == 0) return count ? ctx.fill(result.as<std::uint64_t>(), 0, options.order) : nothing_after(options.order);

  // The rejected side of a stable partition starts at the total, which one pass cannot know.
  const int rejected = !partition ? 0 : options.unordered ? 1 : 2;
  const bool look_back = ctx.profile().forward_progress && rejected != 2 && !counts_first;
  const auto local_bytes = [&](std::size_t group, std::size_t items) { return group * items * in.type().size; };
  const Strategy strategy(ctx,
                          {call,
                           rejected == 2 ? "partition" : "select",
                           "select",
                           "select_cpu",
                           in.type(),
                           {{"EXPRESSION", std::string(predicate)}, {"REJECTED", rejected}, {"LOOK_BACK", look_back}},
                           predicate,
                           4,
                           local_bytes,
                           true});
  const std::size_t tiles = strategy.tiles(n);
  Buffer<std::uint64_t> state;
  if (!look_back || strategy.on_cpu()) {
    state = ctx.buffer<std::uint64_t>(tiles);
    strategy.launch("count_tiles", tiles, read(in), n, write(state), in_chain(ctx, in, target, options.order));
    if (tiles > 1) inclusive_scan(ctx, state, state);
  } else if (tiles > 1) {
    state = look_back_state(ctx, tiles, in_chain(ctx, in, target, options.order));
  }
  if (counts_first) target = output_view(call, out, state.view(tiles - 1, 1).read()[0]);

  const bool direct = count && is_aligned(ctx, result) && !result.overlaps(in);
  const Buffer<std::uint64_t> total = direct ? result.as<std::uint64_t>() : ctx.buffer<std::uint64_t>(1);
  // copy_if leaves the end of its output as it was, so that must be present.
  const Argument output = partition ? Argument(write(target)) : Argument(read_write(target));
  Event event =
      strategy.launch("select_tiles", tiles, read(in), n, read_write(state), output, write(total), options.order);
  if (waited) *waited = total.read()[0];
  return count && !direct ? ctx.copy(result, total) : event;
}

}  // namespace wavecl::detail
