#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace wavecl::detail {

struct Interval {
  std::size_t begin;
  std::size_t end;
};

/// A set of byte positions.
class Intervals {
 public:
  bool empty() const { return parts_.empty(); }
  void clear() { parts_.clear(); }

  bool covers(Interval range) const {
    const auto part = first_after(range.begin);
    return part != parts_.end() && part->begin <= range.begin && range.end <= part->end;
  }

  std::optional<Interval> first_within(Interval range) const {
    const auto part = first_after(range.begin);
    if (part == parts_.end() || part->begin >= range.end) return std::nullopt;
    return Interval{std::max(part->begin, range.begin), std::min(part->end, range.end)};
  }

  /// The first part of `range` that is not in the set.
  std::optional<Interval> first_gap(Interval range) const {
    auto part = first_after(range.begin);
    if (part != parts_.end() && part->begin <= range.begin) range.begin = part++->end;
    if (part != parts_.end()) range.end = std::min(range.end, part->begin);
    return range.begin < range.end ? std::optional(range) : std::nullopt;
  }

  void add(Interval range) {
    if (covers(range)) return;
    const auto first = std::ranges::lower_bound(parts_, range.begin, {}, &Interval::end);
    const auto last = std::ranges::upper_bound(parts_, range.end, {}, &Interval::begin);
    if (first != last) range = {std::min(range.begin, first->begin), std::max(range.end, (last - 1)->end)};
    parts_.insert(parts_.erase(first, last), range);
  }

  void remove(Interval range) {
    const auto first = first_after(range.begin);
    const auto last = std::ranges::lower_bound(parts_, range.end, {}, &Interval::begin);
    if (first >= last) return;
    const Interval left{first->begin, range.begin};
    const Interval right{range.end, (last - 1)->end};
    auto place = parts_.erase(first, last);
    if (right.begin < right.end) place = parts_.insert(place, right);
    if (left.begin < left.end) parts_.insert(place, left);
  }

 private:
  std::vector<Interval>::const_iterator first_after(std::size_t position) const {
    return std::ranges::upper_bound(parts_, position, {}, &Interval::end);
  }

  std::vector<Interval> parts_;  ///< Sorted, with gaps between them.
};

}  // namespace wavecl::detail
