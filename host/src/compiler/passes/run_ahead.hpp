#pragma once

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

struct Stmt;

/// In each counted loop of flat code that has no loop and no store in it, makes the loads of several turns before the
/// arithmetic of the first. A work-item then waits for memory once for them all.
struct RunAhead {
  static constexpr std::string_view name = "run-ahead";

  std::size_t turns = 1;
  /// Each `global` and `constant` argument starts at a multiple of 16 bytes, so one load may serve several turns.
  bool is_aligned = false;

  /// Whether the code has a loop for it.
  static bool finds_work(Stmt& code);

  static auto fields(auto& self) { return std::tie(self.turns, self.is_aligned); }
  auto operator<=>(const RunAhead&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
