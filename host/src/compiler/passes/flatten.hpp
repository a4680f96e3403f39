#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Inlines the helpers and leaves flat code, which the passes behind it need.
struct Flatten {
  static constexpr std::string_view name = "flatten";

  bool is_done = false;

  static auto fields(auto& self) { return std::tie(self.is_done); }
  auto operator<=>(const Flatten&) const = default;  // NOLINT(modernize-use-nullptr)
  /// It does not know of code that flat code cannot say. `apply` throws `Unread` at that.
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
