#include "algorithms/result_count.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/internals.hpp"

namespace wavecl::detail {

ResultCount::ResultCount(const Context& ctx, std::string_view call, Count count, const Ports& inputs,
                         const BufferList& outputs, std::size_t most)
    : ResultCount(ctx, call, count, inputs, inputs, outputs, most) {}

ResultCount::ResultCount(const Context& ctx, std::string_view call, Count count, InPlace input,
                         const BufferList& outputs, std::size_t most)
    : ResultCount(ctx, call, count, {&input.port}, {}, outputs, most) {}

ResultCount::ResultCount(const Context& ctx, std::string_view call, Count count, const Ports& inputs,
                         const Ports& apart, const BufferList& outputs, std::size_t most)
    : ctx_(ctx), call_(call), waited_(count.waited), input_(inputs.front()->main_buffer()), room_(most) {
  for (const AnyBuffer& out : outputs) {
    const bool is_short = !count.buffer && out.size() < most;
    outputs_.push_back(is_short ? out : output_view(call, out, most));
    counts_first_ = counts_first_ || is_short;
  }
  if (count.buffer) result_ = output_view(call, *count.buffer, 1);
  check_apart(call, apart, outputs_);
  if (std::ranges::any_of(outputs_, [&](const AnyBuffer& out) { return result_.overlaps(out); }))
    throw ArgumentError(fmt::format("{}: the count overlaps the output. Pass separate buffers.", call));
  check_usable(ctx, call, result_);
  const bool is_direct = count.buffer && Internals::offset(result_) == 0 &&
                         std::ranges::none_of(inputs, [&](const Port* port) { return port->overlaps(result_); });
  total_ = is_direct ? result_.as<std::uint64_t>()
           : waited_ ? result_buffer(ctx, type_of<std::uint64_t>()).as<std::uint64_t>()
                     : scratch_buffer<std::uint64_t>(ctx, 1);
}

Event ResultCount::none(const After& order) const {
  return result_.empty() ? nothing_after(order) : ctx_.fill(result_.as<std::uint64_t>(), 0, order);
}

TileState ResultCount::start(bool look_back, std::size_t tiles, const After& order,
                             const std::function<void(const AnyBuffer&, const After&)>& count_tiles,
                             std::size_t more_words) {
  if (look_back)
    return tiles == 1 ? TileState{} : look_back_state(ctx_, tiles * (1 + more_words), input_, outputs_.front(), order);
  auto counts = scratch_buffer<std::uint64_t>(ctx_, tiles);
  // A counted input leaves those of its idle tiles unwritten, and only the host would look at them.
  if (counts_first_) ctx_.fill(counts, 0, in_chain(ctx_, input_, outputs_.front(), order));
  count_tiles(counts, in_chain(ctx_, input_, outputs_.front(), order));
  if (tiles > 1) scan(ctx_, plain_source({counts.type()}, counts), counts, false, Options());
  if (counts_first_) {
    room_ = std::min<std::size_t>(room_, counts.view(tiles - 1, 1).read()[0]);
    for (const AnyBuffer& out : outputs_) output_view(call_, out, room_);
  }
  return {counts};
}

Event ResultCount::finish(const Event& last) const {
  if (waited_) *waited_ = total_.read()[0];
  return result_.empty() || result_.overlaps(total_) ? last : ctx_.copy(result_, total_, after(last));
}

}  // namespace wavecl::detail
