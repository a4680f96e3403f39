#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Keeps in a variable what a loop of flat code adds up in memory, behind a pointer that `Restrict` names.
struct KeepSums {
  static constexpr std::string_view name = "keep-sums";

  bool are_kept = false;

  static auto fields(auto& self) { return std::tie(self.are_kept); }
  auto operator<=>(const KeepSums&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
