#include "adapt/assumptions.hpp"

#include <algorithm>
#include <bit>

#include "support/math.hpp"

namespace wavecl::detail {
namespace {

std::uint64_t differing(const Assumptions& assumed, const Passed& passed) {
  std::uint64_t found = 0;
  for (std::uint64_t left = assumed.same; left != 0; left &= left - 1) {
    const auto p = static_cast<std::size_t>(std::countr_zero(left));
    if (passed.values[p].word != assumed.values[p]) found |= bit_at(p);
  }
  return found;
}

std::uint64_t overlapping(std::span<const Region> regions, std::uint64_t written) {
  const auto is_written = [&](const Region& each) { return each.parameter >= 64 || has_bit(written, each.parameter); };
  std::uint64_t found = 0;
  for (std::size_t i = 1; i < regions.size(); ++i) {
    const Region& a = regions[i];
    for (const Region& b : regions.first(i)) {
      if (a.owner == b.owner && a.begin < b.end && b.begin < a.end && (is_written(a) || is_written(b)))
        found |= bit_at(a.parameter) | bit_at(b.parameter);
    }
  }
  return found;
}

bool are_all_small(const Passed& passed) {
  return std::ranges::all_of(passed.regions,
                             [](const Region& each) { return each.whole_bytes <= Jam::most_small_bytes; });
}

bool are_all_aligned(const Passed& passed) {
  return std::ranges::all_of(passed.regions, [&](const Region& each) {
    const Bound& value = passed.values[each.parameter];
    return (each.begin | each.start | (value.form == Bound::Form::svm ? value.word : 0)) % 16 == 0;
  });
}

}  // namespace

Range Ids::range() const {
  const Range whole = dimensions == 1   ? Range{size[0]}
                      : dimensions == 2 ? Range{size[0], size[1]}
                                        : Range{size[0], size[1], size[2]};
  return whole.offset(origin[0], origin[1], origin[2]).local(group[0], group[1], group[2]);
}

Ids ids_of(const PlainLaunch& launch) {
  const Range& range = launch.request.range;
  Ids ids{range.dimensions(), range.origin(), range.size(), launch.plan.group};
  for (std::size_t d = 0; d < 3 && (range.counts_groups() || range.is_padded()); ++d)
    ids.size[d] = launch.plan.groups[d] * ids.group[d];
  return ids;
}

Assumptions Assumptions::of(const KernelInfo& kernel, const Ids& ids, const Passed& passed) {
  Assumptions assumed{{}, ids};
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    const Parameter& parameter = kernel.parameters[p];
    const bool is_integer =
        parameter.kind == ParameterKind::value && parameter.type.is_integer() && parameter.type.is_number();
    assumed.values.push_back(is_integer ? passed.values[p].word : 0);
    assumed.same |= is_integer ? bit_at(p) : 0;
    assumed.apart |= parameter.kind == ParameterKind::global ? bit_at(p) : 0;
  }
  assumed.written = written_pointers(kernel);
  assumed.are_small = assumed.are_aligned = true;
  assumed.include(ids, passed);
  return assumed;
}

bool Assumptions::admits(const Passed& passed) const {
  return differing(*this, passed) == 0 && (apart == 0 || (overlapping(passed.regions, written) & apart) == 0) &&
         (!are_small || are_all_small(passed)) && (!are_aligned || are_all_aligned(passed));
}

void Assumptions::include(const Ids& other, const Passed& passed) {
  same &= ~differing(*this, passed);
  apart &= ~overlapping(passed.regions, written);
  same_ids = admits(other) && same_ids;
  are_small = are_small && are_all_small(passed);
  are_aligned = are_aligned && are_all_aligned(passed);
}

std::uint64_t written_pointers(const KernelInfo& kernel) {
  std::uint64_t written = 0;
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p)
    written |= kernel.facts.parameters[p].use.written ? bit_at(p) : 0;
  return written;
}

}  // namespace wavecl::detail
