#pragma once

// Addresses as sums of ids and loop counters, whose factors are made of the arguments. Once a launch has given those,
// each is an affine form.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <wavecl/type.hpp>

namespace wavecl::detail {

/// A sum of products of symbols.
struct Sum {
  struct Term {
    std::array<std::uint16_t, 4> symbols{};  ///< Numbers from 1, in falling order, and then zeros.
    std::int64_t factor = 0;

    auto operator<=>(const Term&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  std::vector<Term> terms;  ///< Sorted, so a constant comes first.

  static Sum of_constant(std::int64_t value);
  static Sum of_symbol(std::size_t number) { return {{{{static_cast<std::uint16_t>(number)}, 1}}}; }

  auto operator<=>(const Sum&) const = default;  // NOLINT(modernize-use-nullptr)
  std::optional<std::int64_t> constant() const;
  /// Takes the constant term out.
  std::int64_t take_constant();
};

/// Nothing if an operand is missing, or the result would be too large to keep.
using MaybeSum = std::optional<Sum>;
MaybeSum operator+(const MaybeSum& a, const MaybeSum& b);
MaybeSum operator*(const MaybeSum& a, const MaybeSum& b);
inline MaybeSum operator*(const MaybeSum& a, std::int64_t factor) { return a * MaybeSum(Sum::of_constant(factor)); }
inline MaybeSum operator+(const MaybeSum& a, std::int64_t term) { return a + MaybeSum(Sum::of_constant(term)); }
inline MaybeSum operator-(const MaybeSum& a, const MaybeSum& b) { return a + b * -1; }

struct AffineSymbol {
  enum class Kind : std::uint8_t {
    global_id,  ///< These seven are of the dimension `index`.
    local_id,
    group_id,
    global_size,
    local_size,
    groups,
    offset,
    argument,  ///< The parameter `index`.
    rising,    ///< A loop's counter, of a start, a step and an end that it does not reach. `index` tells loops apart.
    falling,
    converted,  ///< Its operand as a `scalar`, which is the same unless it wraps around.
    least,
    greatest,
    quotient,  ///< These two are followed only for operands that are not negative.
    remainder,
  };

  Kind kind;
  std::size_t index = 0;
  Scalar scalar = Scalar::untyped;
  Scalar compared_as = Scalar::untyped;  ///< A counter, with its end.
  std::vector<Sum> operands{};           ///< Of earlier symbols.

  auto operator<=>(const AffineSymbol&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// What holds where an access is made.
struct Guard {
  /// With `exists`, it is a counter, whose loop has not ended.
  enum class Kind : std::uint8_t { not_negative, not_zero, exists };
  Kind kind;
  Sum sum;

  auto operator<=>(const Guard&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Accesses through one pointer parameter, at a constant distance from each other.
struct Address {
  std::size_t parameter;
  bool is_write;
  /// Every work-item that meets the guards makes them. Otherwise some other condition may keep it from that.
  bool is_sure;
  Sum offset;  ///< In bytes, without a constant term.
  std::vector<Guard> guards;
  std::size_t bytes;
  /// The constant terms of the lowest and of the highest, with their lines.
  std::array<std::int64_t, 2> constants;
  std::array<std::uint32_t, 2> lines;
};

/// The accesses of a kernel that could be followed. It may make others.
struct Addresses {
  std::vector<AffineSymbol> symbols;
  std::vector<Address> accesses;

  const AffineSymbol& symbol(std::size_t number) const { return symbols.at(number - 1); }
};

/// As text that is quick to keep and to load. It is empty if there are no accesses.
std::string encode_addresses(const Addresses& addresses);
Addresses decode_addresses(std::string_view text);

/// Such as `4*get_global_id(0) + 4*n*k`, for a person. `names` are the parameters'.
std::string describe_sum(const Sum& sum, const Addresses& addresses, const std::vector<std::string_view>& names);

}  // namespace wavecl::detail
