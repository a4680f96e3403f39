#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Each `global` or `constant` pointer gets a `ulong` parameter, the number of bytes to start at.
struct Offsets {
  static constexpr std::string_view name = "offsets";

  bool are_passed = false;

  static auto fields(auto& self) { return std::tie(self.are_passed); }
  auto operator<=>(const Offsets&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
