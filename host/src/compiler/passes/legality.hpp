#pragma once

#include <map>

#include "compiler/passes/variant.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

/// What a search for variants needs to know of a kernel: how it may be adapted and still give the same bits.
struct Legality {
  std::map<std::string, std::string> refusals{};  ///< By the name of a pass.
  std::string against_regrouping = "it was not studied";

  std::uint64_t pointers = 0;  ///< A bit for each parameter that gains from `restrict`.
  std::uint64_t integers = 0;  ///< A bit for each that may become a number somewhere.
  // The rest are as `KernelSurvey`'s.
  std::uint64_t divisors = 0;
  std::uint64_t inert = 0;
  bool accumulates = false;
  std::size_t tokens = 0;
  // Unless `Flatten` is refused.
  std::array<JamTally, 2> tallies{};  ///< For rows along dimension 0, and along 1.
  bool can_run_ahead = false;

  /// It completes "since ...", and is empty if nothing speaks against the pass.
  template <class Pass>
  std::string_view against() const {
    const auto found = refusals.find(std::string(Pass::name));
    return found != refusals.end() ? std::string_view(found->second) : "it was not studied";
  }
  bool may_be_constant(std::size_t parameter, std::uint64_t value) const {
    return has_bit(integers, parameter) && (!has_bit(divisors, parameter) || Constants::is_safe_divisor(value));
  }
};

}  // namespace wavecl::detail
