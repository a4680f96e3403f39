#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Writes `dot` in flat code as the products and sums that the driver's own has, where those are known. `Jam` can then
/// do them in vectors, and need not call the function for each id.
struct SpellDots {
  static constexpr std::string_view name = "spell-dots";

  bool are_spelt = false;

  static auto fields(auto& self) { return std::tie(self.are_spelt); }
  auto operator<=>(const SpellDots&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
