#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// The kernel is compiled for this group alone, and so is sure to fit it.
struct StatedGroup {
  static constexpr std::string_view name = "group";

  Size3 size{0, 0, 0};

  static auto fields(auto& self) { return std::tie(self.size); }
  auto operator<=>(const StatedGroup&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
