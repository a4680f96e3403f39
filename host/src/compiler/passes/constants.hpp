#pragma once

#include <map>

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// Puts numbers in the place of integer parameters, wherever those only steer addresses, bounds and loops.
struct Constants {
  static constexpr std::string_view name = "constants";

  std::map<std::size_t, std::uint64_t> values{};  ///< By position.

  /// Whether a parameter that is a divisor may become this value.
  static bool is_safe_divisor(std::uint64_t value) { return value != 0 && value != UINT64_MAX; }

  static auto fields(auto& self) { return std::tie(self.values); }
  auto operator<=>(const Constants&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
