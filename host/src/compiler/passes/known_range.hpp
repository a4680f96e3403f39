#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// The kernel runs exactly these ids. Its queries of sizes become numbers if its group is stated, and other passes need
/// no parameters for them.
struct KnownRange {
  static constexpr std::string_view name = "range";

  Size3 size{0, 0, 0};
  Size3 origin{0, 0, 0};

  static auto fields(auto& self) { return std::tie(self.size, self.origin); }
  auto operator<=>(const KnownRange&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
