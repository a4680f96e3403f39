#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Each work-item takes several ids of a `KnownRange` in one dimension. It is launched on `items`, from zero.
struct ShareIds {
  static constexpr std::string_view name = "share";

  std::size_t ids = 1;
  std::size_t dimension = 0;
  bool spread = false;  ///< They are `items` apart, not neighbours.

  Size3 items(Size3 size) const;
  bool is_along(std::size_t d) const { return ids > 1 && dimension == d; }

  static auto fields(auto& self) { return std::tie(self.ids, self.dimension, self.spread); }
  auto operator<=>(const ShareIds&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
