#include "launch/reach_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "memory/submission.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Marks the symbols of a sum, and those that they are made of.
void mark_symbols(const Addresses& addresses, const Sum& sum, std::vector<bool>& is_used) {
  for (const Sum::Term& term : sum.terms) {
    for (const std::uint16_t number : term.symbols) {
      if (number == 0 || is_used.at(number - 1)) continue;
      is_used[number - 1] = true;
      for (const Sum& operand : addresses.symbol(number).operands) mark_symbols(addresses, operand, is_used);
    }
  }
}

std::vector<std::size_t> integers_of(const Addresses& addresses, const std::vector<const Address*>& accesses) {
  std::vector<bool> is_used(addresses.symbols.size());
  for (const Address* access : accesses) {
    mark_symbols(addresses, access->offset, is_used);
    for (const Guard& guard : access->guards) mark_symbols(addresses, guard.sum, is_used);
  }
  std::vector<std::size_t> integers;
  for (std::size_t i = 0; i < is_used.size(); ++i) {
    if (is_used[i] && addresses.symbols[i].kind == AffineSymbol::Kind::argument)
      integers.push_back(addresses.symbols[i].index);
  }
  return integers;
}

ShortList<std::uint64_t, 24> words_of(std::span<const Bound> arguments) {
  ShortList<std::uint64_t, 24> words;
  for (const Bound& argument : arguments) words.push_back(argument.word);
  return words;
}

void widen(ByteRange& hull, const ByteRange& more) {
  hull = {std::min(hull.begin, more.begin), std::max(hull.end, more.end)};
}
bool holds(const ByteRange& outer, const ByteRange& inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

}  // namespace

ReachCheck::ReachCheck(std::size_t parameters, std::shared_ptr<const Addresses> addresses, const Size3& origin,
                       const Size3& size, const Size3& group)
    : addresses_(std::move(addresses)), launch_{origin, size, group, {}}, pointers_(parameters) {
  for (const Address& access : addresses_->accesses) pointers_.at(access.parameter).accesses.push_back(&access);
  for (Pointer& pointer : pointers_) pointer.integers = integers_of(*addresses_, pointer.accesses);
}

ReachCheck::Reach& ReachCheck::reach_of(Pointer& pointer, std::span<const Bound> arguments) const {
  const auto word = [&](std::size_t parameter) { return arguments[parameter].word; };
  for (Reach& known : pointer.recent) {
    if (std::ranges::equal(known.integers, pointer.integers, {}, {}, word)) return known;
  }
  constexpr std::size_t most_recent = 8;
  Reach& reach = pointer.recent.size() < most_recent ? pointer.recent.emplace_back()
                                                     : pointer.recent[pointer.oldest++ % most_recent];
  reach.integers.resize(pointer.integers.size());
  std::ranges::transform(pointer.integers, reach.integers.begin(), word);
  reach.any = reach.reads = {0, 0};
  reach.certain.reset();
  const auto words = words_of(arguments);
  LaunchValues launch = launch_;
  launch.arguments = {words.begin(), words.size()};
  for (const Address* access : pointer.accesses) {
    const std::optional<ByteRange> bytes = range_of(*addresses_, *access, launch);
    if (!bytes) continue;
    widen(reach.any, *bytes);
    if (!access->is_write && std::isfinite(bytes->end - bytes->begin)) widen(reach.reads, *bytes);
  }
  return reach;
}

std::array<ReachCheck::Extremes, 2> ReachCheck::find_certain(const Pointer& pointer,
                                                             std::span<const Bound> arguments) const {
  const auto words = words_of(arguments);
  LaunchValues launch = launch_;
  launch.arguments = {words.begin(), words.size()};
  std::array<Extremes, 2> found;
  for (const Address* access : pointer.accesses) {
    auto& [lowest, highest] = found.at(access->is_write ? 1 : 0);
    const auto low = find_witness(*addresses_, *access, launch, false);
    const auto high = find_witness(*addresses_, *access, launch, true);
    if (low && (!lowest || low->bytes.begin < lowest->bytes.begin)) lowest = low;
    if (high && (!highest || high->bytes.end > highest->bytes.end)) highest = high;
  }
  return found;
}

void ReachCheck::refuse(const Witness& witness, bool is_write, const AnyBuffer& view) const {
  const std::size_t dimensions = launch_.size[2] > 1 ? 3 : launch_.size[1] > 1 ? 2 : 1;
  throw ArgumentError(fmt::format(
      "at line {}, the work-item ({}) {} bytes {:.0f} to {:.0f} of it, and it has {}. Pass more memory, launch fewer "
      "work-items, or make the kernel test its index.",
      witness.line, fmt::join(std::span(witness.id).first(dimensions), ", "), is_write ? "writes" : "reads",
      witness.bytes.begin, witness.bytes.end - 1, grouped(view.size_bytes())));
}

Interval ReachCheck::check(std::size_t parameter, const AnyBuffer& view, std::span<const Bound> arguments) const {
  Pointer& pointer = pointers_[parameter];
  if (pointer.accesses.empty() || view.size_bytes() >= pointer.enough.load(std::memory_order_relaxed))
    return interval_of(view);
  const std::lock_guard lock(mutex_);
  Reach& reach = reach_of(pointer, arguments);
  const ByteRange own{0, static_cast<double>(view.size_bytes())};
  if (holds(own, reach.any)) {
    if (pointer.integers.empty()) pointer.enough = view.size_bytes();
    return interval_of(view);
  }

  const Storage* storage = view.empty() ? nullptr : Internals::storage(view);
  const auto offset = static_cast<double>(Internals::offset(view));
  const ByteRange whole = storage ? ByteRange{-offset, static_cast<double>(storage->bytes) - offset} : own;
  // A `DevicePtr` stands for all of its allocation.
  const bool is_pointer = storage && storage->kind == Storage::Kind::untracked;
  if (!reach.certain) reach.certain = find_certain(pointer, arguments);
  for (const bool is_write : {true, false}) {
    for (const std::optional<Witness>& witness : reach.certain->at(is_write ? 1 : 0)) {
      if (witness && !holds(is_write && !is_pointer ? own : whole, witness->bytes)) refuse(*witness, is_write, view);
    }
  }
  if (!storage || is_pointer) return interval_of(view);
  return {static_cast<std::size_t>(offset + std::max(reach.reads.begin, whole.begin)),
          static_cast<std::size_t>(offset + std::clamp(reach.reads.end, own.end, whole.end))};
}

}  // namespace wavecl::detail
