#pragma once

// A variant is one kernel in a program of its own, with a rewritten header and a few statements put in front of its
// body. It is never a kernel that calls the original: AMD's compiler aborts the process if it cannot inline that call.

#include <compare>
#include <string>

#include "program/description.hpp"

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

  auto operator<=>(const Variant&) const = default;
  /// Differs for different requests.
  std::string key() const;
};

/// The source of a variant: the program's declarations, the functions that the kernel reaches, and the kernel.
/// `analysis` is of `program`'s tokens, and `kernel.has_variants()`.
std::string variant_source(const Preprocessed& program, const Analysis& analysis, const KernelInfo& kernel,
                           const Variant& variant);

}  // namespace wavecl::detail
