#include "algorithms/core/steps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "launch/launcher.hpp"
#include "launch/queue_scratch.hpp"
#include "support/internals.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

AnyBuffer output_view(std::string_view call, const AnyBuffer& out, std::size_t count) {
  if (out.size_bytes() == saturating_product(count, out.type().size)) return out;
  if (out.size() >= count) return out.view(0, count);
  throw ArgumentError(fmt::format("{}: the output has {} elements, and {} are needed. Pass a longer buffer.", call,
                                  grouped(out.size()), grouped(count)));
}

void check_apart(std::string_view call, const Ports& ports, std::span<const AnyBuffer> outputs) {
  for (const AnyBuffer& out : outputs) {
    for (const Port* port : ports) {
      if (port->role() != Port::Role::output) port->check_overlap(call, out, false);
    }
    if (std::any_of(outputs.data(), &out, [&](const AnyBuffer& other) { return other.overlaps(out); }))
      throw ArgumentError(fmt::format("{}: two of its outputs overlap. Pass separate buffers.", call));
  }
}

Source as_bits(const Source& source) {
  Source bits = source;
  if (!source.formula) bits.element = bits_of_size(source.element.type.size);
  return bits;
}

BufferList buffers_of(Arrays arrays) {
  BufferList buffers;
  for (const Source& array : arrays) buffers.push_back(array.buffer);
  return buffers;
}

std::vector<Source> with_first(const Source& first, Arrays rest) {
  std::vector<Source> all{first};
  all.insert(all.end(), rest.begin(), rest.end());
  return all;
}

void check_range(std::string_view call, const AnyBuffer& out, std::size_t greatest) {
  if (greatest <= greatest_of(out.type())) return;
  throw ArgumentError(
      fmt::format("{}: a result can be as great as {}, which does not fit {}. Pass a buffer of a wider type.", call,
                  grouped(greatest), out.type().name()));
}

void refuse_foreign_buffer(std::string_view call) {
  throw ArgumentError(
      fmt::format("{}: a buffer belongs to another wavecl::Context. Pass that context, or copy the data.", call));
}

After in_chain(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const After& order) {
  After chain = order;
  std::ranges::move(issued_before(memory_of(ctx), Internals::device(ctx), in, out), std::back_inserter(chain.events));
  return chain;
}

AnyBuffer scratch_buffer(const Context& ctx, const Type& type, std::size_t count) {
  return memory_of(ctx).create_scratch(Internals::device(ctx), type, count);
}

AnyBuffer scratch_for(const Context& ctx, const ElementType& element, std::size_t count) {
  return scratch_buffer(ctx, Type{}, saturating_product(count, element.type.size));
}

AnyBuffer result_buffer(const Context& ctx, const Type& type) {
  return memory_of(ctx).create_result(Internals::device(ctx), type);
}

bool scan_looks_back(const Context& ctx, const ElementType& element, const Options& options) {
  return target_of(ctx).forward_progress && (!options.reproducible || element.type.is_integer());
}

bool groups_can_pass_data(const Context& ctx) {
  // The checker knows no fence between groups, and would see a race.
  return target_of(ctx).forward_progress && !memory_of(ctx).engine().device(Internals::device(ctx)).quirks.simulator;
}

TileState look_back_state(const Context& ctx, std::size_t words, const AnyBuffer& in, const AnyBuffer& out,
                          const After& order) {
  if (words <= QueueScratch::stamped_words) return queue_scratch;
  auto state = scratch_buffer<std::uint64_t>(ctx, round_up(words + 1, 2));
  state.set_name("look-back state");
  ctx.fill(state, 0, in_chain(ctx, in, out, order));
  return {state};
}

bool searches_first(const Context& ctx, const Strategy& strategy, std::size_t tiles) {
  return !strategy.on_cpu() && tiles > 8 * target_of(ctx).compute_units;
}

Event fill_with(const Context& ctx, const AnyBuffer& target, const HostValue& value, const After& order) {
  return launcher_of(ctx).fill(Internals::device(ctx), target, value.bytes.data(), order);
}

}  // namespace wavecl::detail
