#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Takes the vectors and the structs of flat code apart into plain numbers, so that `Jam` can fill vectors with ids.
struct SplitValues {
  static constexpr std::string_view name = "split-values";

  bool are_split = false;

  static auto fields(auto& self) { return std::tie(self.are_split); }
  auto operator<=>(const SplitValues&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
