#pragma once

#include <cstdint>

#include "compiler/passes/pass.hpp"

namespace wavecl::detail {

/// A free kernel runs for the ids below a count that is in memory. It gets three parameters: a pointer to counts, the
/// place of its own among them, and the most that this may be.
struct CountedIds {
  static constexpr std::string_view name = "counted-ids";

  enum class Form : std::uint8_t {
    none,
    masked,    ///< It is launched on the most ids, and the others return at once.
    in_turns,  ///< Any number of groups take turns over the ids. This and the next need `KernelFacts::can_loop`.
    in_runs,   ///< Any number of groups of one work-item each take a run of ids, which suits a CPU's vectors.
  };
  std::size_t form = 0;  ///< A `Form`.

  static CountedIds of(Form chosen) { return {static_cast<std::size_t>(chosen)}; }
  static auto fields(auto& self) { return std::tie(self.form); }
  auto operator<=>(const CountedIds&) const = default;  // NOLINT(modernize-use-nullptr)
  static std::string refusal(const Study& study);
  void apply(Rewriting& work) const;
};

}  // namespace wavecl::detail
