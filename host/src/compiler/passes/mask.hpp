#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Work-items at or past the end of the range return at once. Without a `KnownRange`, each end is a `ulong` parameter.
struct Mask {
  static constexpr std::string_view name = "mask";

  std::size_t dimensions = 0;

  static auto fields(auto& self) { return std::tie(self.dimensions); }
  auto operator<=>(const Mask&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
