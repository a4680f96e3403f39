#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Tells the compiler that pointers overlap no other of which either is written.
struct Restrict {
  static constexpr std::string_view name = "restrict";

  std::uint64_t pointers = 0;  ///< A bit for each, by position.

  /// Those that gain from it.
  static std::uint64_t candidates(const Study& study);

  static auto fields(auto& self) { return std::tie(self.pointers); }
  auto operator<=>(const Restrict&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
