#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Global ids fit 32 bits. With a `KnownRange`, this tells the compiler which ids there are, so that it can drop the
/// kernel's own tests of them. It is for GPUs alone, since it keeps PoCL from vectorising.
struct NarrowIds {
  static constexpr std::string_view name = "narrow-ids";

  bool are_known = false;

  static auto fields(auto& self) { return std::tie(self.are_known); }
  auto operator<=>(const NarrowIds&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
