#pragma once

/// @file
/// The sizes of a launch, and its local memory.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <wavecl/buffer.hpp>
#include <wavecl/device.hpp>
#include <wavecl/error.hpp>
#include <wavecl/type.hpp>

namespace wavecl {

/// Passed to `Range::local`: the kernel is right for any power-of-two group.
struct AutoSize {};
inline constexpr AutoSize auto_size{};  ///< Pass this to `Range::local`.

/// The work-items of a launch, in one to three dimensions, dimension 0 fastest. Each modifier returns a new range.
class Range {
 public:
  /// Throws `ArgumentError` for a negative size. A range with a size of 0 runs nothing.
  template <std::integral... N>
  Range(N... sizes) requires(sizeof...(N) >= 1 && sizeof...(N) <= 3)
      : size_(pack(1, sizes...)), dimensions_(sizeof...(N)) {}

  /// A number of groups rather than of work-items.
  template <std::integral... N>
  static Range groups(N... counts) {
    Range range{counts...};
    range.counts_groups_ = true;
    return range;
  }

  /// Exactly `count[0]` work-items, as the device finds that number when the launch runs; at most `capacity`. The
  /// kernel must be free. Throws `ArgumentError` if `count` is empty.
  template <std::integral N>
  static Range counted(const Buffer<std::uint64_t>& count, N capacity) {
    if (count.empty())
      throw ArgumentError("Range::counted: the buffer for the count is empty. Pass one with an element.");
    Range range{capacity};
    range.is_counted_ = true;
    range.count_ = std::make_shared<const AnyBuffer>(count.view(0, 1));
    return range;
  }

  /// Fixes the group size. Dimensions left out are 1.
  template <std::integral... N>
  [[nodiscard]] Range local(N... sizes) const requires(sizeof...(N) >= 1 && sizeof...(N) <= 3) {
    Range range = *this;
    range.group_ = pack(1, sizes...);
    range.auto_limit_ = range.auto_least_ = 0;
    for (std::size_t size : range.group_) require_group(size);
    return range;
  }

  /// Lets WaveCL choose a power-of-two group of at most `maximum` work-items, even for a cooperative kernel.
  [[nodiscard]] Range local(AutoSize, std::size_t maximum = SIZE_MAX) const { return local(auto_size, 1, maximum); }
  /// As above, of at least `minimum` work-items too. Pass SIZE_MAX for no maximum.
  [[nodiscard]] Range local(AutoSize, std::size_t minimum, std::size_t maximum) const {
    require_group(maximum);
    if (minimum > maximum) throw ArgumentError("The least group size is above the greatest. Pass the least one first.");
    Range range = *this;
    range.group_ = {0, 0, 0};
    range.auto_least_ = minimum;
    range.auto_limit_ = maximum;
    return range;
  }

  /// Sets the first global id.
  template <std::integral... N>
  [[nodiscard]] Range offset(N... first) const requires(sizeof...(N) >= 1 && sizeof...(N) <= 3) {
    Range range = *this;
    range.origin_ = pack(0, first...);
    return range;
  }

  /// The caller's word that the kernel checks its bounds, so the range may be rounded up to whole groups.
  [[nodiscard]] Range padded() const {
    Range range = *this;
    range.padded_ = true;
    return range;
  }

  /// From 1 to 3.
  std::size_t dimensions() const { return dimensions_; }
  /// Work-items, or groups if `counts_groups()`.
  const Size3& size() const { return size_; }
  /// The caller's group size, or zeros.
  const Size3& group() const { return group_; }
  /// The first global id, as `offset` set it.
  const Size3& origin() const { return origin_; }
  /// The maximum given with `auto_size`, or zero without it.
  std::size_t auto_limit() const { return auto_limit_; }
  /// The minimum given with `auto_size`, or zero without it.
  std::size_t auto_least() const { return auto_least_; }
  /// Whether `padded` has been called.
  bool is_padded() const { return padded_; }
  /// Whether it was made by `groups`.
  bool counts_groups() const { return counts_groups_; }
  /// Whether it was made by `counted`. Its size is then the capacity.
  bool is_counted() const { return is_counted_; }
  /// Whether the sizes, any count and all modifiers are the same.
  bool operator==(const Range& other) const {
    // Each launch compares ranges, and comparing arrays calls memcmp.
    const auto same = [](const Size3& a, const Size3& b) { return a[0] == b[0] && a[1] == b[1] && a[2] == b[2]; };
    return same(size_, other.size_) && same(group_, other.group_) && same(origin_, other.origin_) &&
           dimensions_ == other.dimensions_ && auto_limit_ == other.auto_limit_ && auto_least_ == other.auto_least_ &&
           padded_ == other.padded_ && counts_groups_ == other.counts_groups_ && is_counted_ == other.is_counted_ &&
           (count_ == other.count_ || (count_ && other.count_ && count_->same_start(*other.count_)));
  }

 private:
  friend struct detail::Internals;
  template <class... N>
  static Size3 pack(std::size_t rest, N... values) {
    if (((values < N{1} && values != N{0}) || ...)) {
      throw ArgumentError("A range has a negative size or offset. Pass values of zero or more.");
    }
    Size3 result{rest, rest, rest};
    std::size_t d = 0;
    ((result[d++] = static_cast<std::size_t>(values)), ...);
    return result;
  }
  static void require_group(std::size_t size) {
    if (size == 0) throw ArgumentError("A group size of 0 was given. Pass 1 or more, or leave the size to WaveCL.");
  }

  Size3 size_;
  Size3 group_{0, 0, 0};
  Size3 origin_{0, 0, 0};
  std::size_t dimensions_;
  std::size_t auto_limit_ = 0;
  std::size_t auto_least_ = 0;
  bool padded_ = false;
  bool counts_groups_ = false;
  bool is_counted_ = false;
  std::shared_ptr<const AnyBuffer> count_;
};

/// A `local` pointer argument. Make one with `local`, `local_per_item` or `local_tile`.
struct WAVECL_API Local {
  Type type;                 ///< Of an element.
  std::size_t fixed = 0;     ///< The elements that any group gets.
  std::size_t per_item = 0;  ///< The elements for each work-item, on top of those.
  std::size_t halo = 0;      ///< The cells on each side of a tile.
  std::size_t row_pad = 0;   ///< The elements that are added to each row of a tile.

  /// Whether the type and all counts are the same.
  bool operator==(const Local&) const = default;
  /// The bytes that a group of this shape needs, or SIZE_MAX if that overflows.
  std::size_t bytes(const Size3& group) const;
};

/// `count` elements, whatever the group size.
template <Element T>
Local local(std::size_t count) {
  return {type_of<T>(), count};
}

/// `count` elements for each work-item of the group, and `extra` more. WaveCL may then choose the group size.
template <Element T>
Local local_per_item(std::size_t count = 1, std::size_t extra = 0) {
  return {type_of<T>(), extra, count};
}

/// A 2-D tile: `get_local_size(1) + 2 * halo` rows of `get_local_size(0) + 2 * halo + row_pad` elements.
/// WaveCL may then choose the group size.
template <Element T>
Local local_tile(std::size_t halo = 0, std::size_t row_pad = 0) {
  return {type_of<T>(), 0, 1, halo, row_pad};
}

/// The sizes of a launch. `Context::launch` takes it in place of a range.
struct Plan {
  Range range{0};               ///< What was asked, with the group size fixed.
  Size3 group{1, 1, 1};         ///< The group's shape.
  Size3 groups{0, 1, 1};        ///< Groups in each dimension.
  std::size_t local_bytes = 0;  ///< Of one group: the kernel's own and its arguments'.
  bool guarded = false;         ///< The last groups reach past the range, and WaveCL keeps the surplus from running.
  bool tuned = false;           ///< The group is a stored tuning result.
  std::string reason;           ///< For people; its wording may change.
  bool adapted = false;         ///< Launches like the latest run a variant that is adapted to them.
  std::string adaptation{};     ///< For people: "adapted: " and how, or "as written: " and why.
  std::string tuning{};         ///< For people: which stored result gave the group, or "none: " and why.

  /// The work-items of a group.
  std::size_t group_size() const { return group[0] * group[1] * group[2]; }
  /// The groups in all dimensions together.
  std::size_t group_count() const { return groups[0] * groups[1] * groups[2]; }
  /// Its `range`, so that a launch can take a plan.
  operator const Range&() const { return range; }
};

}  // namespace wavecl
