#include "algorithms/cuts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "memory/submission.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// A tile's marks hold an offset's number in 32 bits.
constexpr std::size_t most_segments = UINT32_MAX - 2;

}  // namespace

Cuts::Cuts(const Context& ctx, std::string_view call, const Segments& segments, const ArrayLength& n,
           const After& order, bool trusted)
    : call_(call), n_(n), length_(std::min(segments.length, std::max<std::size_t>(n.most, 1))) {
  if (segments.kind == Segments::Kind::keys) {
    n_ = common_length(call, "keys", segments.source, "values", n);
    port_ = Port::input(call, segments.source).named("Keys");
    equality_ = equality_port(call, Options(), segments.source.element);
    return;
  }
  const Source offsets = length_ == 0 ? segments.source
                                      : make_lazy(call, element_of<std::uint64_t>(), divide_up(n.most, length_) + 1, {},
                                                  "i * length", std::array{let("length", std::uint64_t{length_})});
  offsets_ =
      length_ == 0 ? ArrayLength(offsets) : n.derived(ctx, offsets.size, "(n + unit - 1) / unit + 1", length_, order);
  if (offsets_.most == 0)
    throw ArgumentError(fmt::format("{}: there are no offsets. Pass one more than there are segments.", call));
  if (offsets_.most - 1 > most_segments) {
    throw ArgumentError(
        fmt::format("{}: there are {} segments, and it takes at most {}. Pass a part of them at a time.", call,
                    grouped(offsets_.most - 1), grouped(most_segments)));
  }
  port_ = Port::input(call, offsets).named("Offsets").untiled();
  needs_check_ = length_ == 0 && offsets_.most > 1 && !trusted;
  // Where a whole wave can search, that is quicker than another launch.
  const WaveBackend backend = target_of(ctx).wave_backend;
  finds_bounds_ = length_ == 0 && backend != WaveBackend::ptx && backend != WaveBackend::amdgcn;
}

Ports Cuts::ports() const {
  if (equality_) return {&*port_, &*equality_};
  return {&*port_};
}

void Cuts::add_to(Recipe& recipe) const {
  recipe.length = n_;
  recipe.other_count = offsets_.count;
  for (const Port* port : ports()) recipe.ports.push_back(port);
  recipe.defines.emplace_back("BY_KEY", equality_.has_value());
  recipe.defines.emplace_back("FINDS_BOUNDS", finds_bounds_);
  recipe.defines.emplace_back("CHECKS_OFFSETS", !equality_ && length_ == 0);
  if (equality_) recipe.types.push_back({"K", port_->element()});
}

std::size_t Cuts::most_tiles(const Strategy& strategy, std::size_t overhang) const {
  const std::size_t stride = strategy.tile() - overhang;
  const std::size_t tiles = n_.most <= strategy.tile() ? 1 : divide_up(n_.most, stride);
  if (length_ == 0) return tiles;
  if (stride % length_ == 0 || length_ <= overhang) return 1;
  return std::min(divide_up(length_, stride) + (length_ % stride == 0 ? 0 : 1), tiles);
}

Event Cuts::check_anew(const Context& ctx, const Strategy& strategy, const After& order) const {
  const auto found = ctx.buffer<std::uint32_t>(1);
  strategy.launch("find_decrease", strategy.groups_for_tiles(offsets_.most - 1), *this, read_write(found), order);
  const After none;
  Submission verdict(memory_of(ctx), call_, CommandKind::host, Internals::device(ctx), none);
  const auto* word = reinterpret_cast<const std::uint32_t*>(verdict.use_on_host(found, Access::read));
  return verdict.on_host([word] {
    if (*word == 0) return;
    throw ArgumentError(
        fmt::format("offset {} is less than the one before it, so no data was changed. Pass offsets that never "
                    "decrease; one that is negative or past the end counts as the end.",
                    ~*word));
  });
}

Event Cuts::check(const Context& ctx, const Strategy& strategy, const After& order) const {
  if (!port_->is_pointer() || offsets_.count) return check_anew(ctx, strategy, order);
  // A check holds the launches on the host until it has ended, so a buffer that has not changed gets no other.
  const AnyBuffer offsets = port_->main_buffer();
  Storage& storage = *Internals::storage(offsets);
  Engine& engine = memory_of(ctx).engine();
  Storage::Check wanted;
  CommandPtr earlier;
  const bool may_be_kept = engine.locked([&] {
    const auto edition = storage.edition();
    wanted.question = {edition.value_or(0), Internals::offset(offsets), offsets_.most,
                       static_cast<std::uint64_t>(port_->element().type.scalar), n_.most};
    if (edition && storage.last_check.question == wanted.question && !storage.last_check.command->failed())
      earlier = storage.last_check.command;
    return edition.has_value();
  });
  if (earlier)
    return earlier->finished() && !earlier->error ? Event{} : Internals::event(memory_of(ctx).shared_engine(), earlier);
  Event event = check_anew(ctx, strategy, order);
  wanted.command = Internals::command(event);
  if (may_be_kept) engine.locked([&] { std::swap(storage.last_check, wanted); });
  return event;
}

void Cuts::prepare(const Context& ctx, Strategy& strategy, std::size_t tiles, const AnyBuffer& in, const AnyBuffer& out,
                   const After& order) {
  if (needs_check_) strategy.set_gate(check(ctx, strategy, order));
  if (!finds_bounds_ || !searches_first(ctx, strategy, tiles)) return;
  const AnyBuffer found = scratch_buffer<std::uint64_t>(ctx, tiles + 1);
  strategy.launch("find_bounds", divide_up(tiles + 1, strategy.group()), *this, tiles + 1, write(found),
                  in_chain(ctx, in, out, order));
  bounds_ = found;
}

void Cuts::add_arguments(OwnLaunch& launch) const {
  port_->add_arguments(launch);
  if (equality_) {
    equality_->add_arguments(launch);
  } else {
    offsets_.add_arguments(launch);
    launch.add_memory(bounds_, Access::read);
  }
  n_.add_arguments(launch);
}

Records::Records(const Context& ctx, const ElementType& element, std::size_t tiles) {
  if (tiles == 0) return;
  folds = scratch_for(ctx, element, 2 * tiles);
  notes = scratch_for(ctx, element_of<std::uint64_t>(), 2 * tiles);
}

void Records::add_arguments(OwnLaunch& launch) const {
  launch.add_memory(folds, Access::read_write);
  launch.add_memory(notes, Access::read_write);
}

std::size_t flagged_bytes(const ElementType& element) { return round_up(element.type.size, 4) + 4; }

}  // namespace wavecl::detail
