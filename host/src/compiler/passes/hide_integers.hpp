#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Keeps the compiler from knowing any integer of flat code that becomes a real. It could otherwise work out a product
/// of an id, and round it, where the kernel as written fuses it. It adds a `ulong` parameter, which must be zero.
struct HideIntegers {
  static constexpr std::string_view name = "hide-integers";

  bool are_hidden = false;

  static auto fields(auto& self) { return std::tie(self.are_hidden); }
  auto operator<=>(const HideIntegers&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
