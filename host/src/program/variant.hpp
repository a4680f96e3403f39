#pragma once

// A variant is one kernel in a program of its own, with a rewritten header, a few statements around its body, and
// numbers in place of some names. It is never a kernel that calls the original: AMD's compiler aborts the process if it
// cannot inline that call.

#include <compare>
#include <map>
#include <string>

#include "program/legality.hpp"

namespace wavecl::detail {

/// What is asked of a variant. By default it is the kernel as written. Its parameters are the kernel's, then those
/// that the requests add, in the order below.
struct Variant {
  /// Each `global` or `constant` pointer gets a `ulong` number of bytes to start at.
  bool offsets = false;
  /// This many dimensions each get a `ulong` end. Work-items at or past an end return at once.
  std::size_t masked_dimensions = 0;
  /// Global ids are known to fit 32 bits.
  bool narrow_ids = false;
  /// If not zeros, it is compiled for this group alone, and so is sure to fit it.
  Size3 group{0, 0, 0};

  // The rest add no parameters. They adapt the kernel to launches of one kind, as far as its `Legality` allows.

  /// A bit for each pointer, by position, that overlaps no other of which either is written.
  std::uint64_t restricted = 0;
  /// The values of integer parameters, by position.
  std::map<std::size_t, std::uint64_t> constants{};
  /// If not zeros, it runs exactly this many ids from `origin`, and masks need no parameters.
  Size3 size{0, 0, 0};
  Size3 origin{0, 0, 0};
  /// With a `size`: each work-item takes `ids` of them in one dimension. It is launched on `items()`, from zero.
  struct Share {
    std::size_t ids = 1;
    std::size_t dimension = 0;
    bool spread = false;  ///< They are `items()` apart, not neighbours.

    auto operator<=>(const Share&) const = default;  // NOLINT(modernize-use-nullptr)
  } share{};

  bool adapts() const { return restricted != 0 || !constants.empty() || size[0] != 0; }
  Size3 items() const;
  auto operator<=>(const Variant&) const = default;  // NOLINT(modernize-use-nullptr)
  /// Differs for different requests.
  std::string key() const;
};

/// The source of a variant: the program's declarations, the functions that the kernel reaches, and the kernel.
/// `analysis` is of `program`'s tokens, and `kernel.has_variants()`. Throws `BuildError` if the variant needs more than
/// `legality`, which is looked at only if it `adapts()`.
std::string variant_source(const Preprocessed& program, const Analysis& analysis, const KernelInfo& kernel,
                           const Variant& variant, const Legality& legality = {});

}  // namespace wavecl::detail
