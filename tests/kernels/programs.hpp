#pragma once

#include "algorithms/core/strategy.hpp"
#include "testing.hpp"

namespace testing {

/// A card of this architecture, with its own wave back end.
inline Profile card_profile(const std::string& architecture) {
  const bool nvidia = architecture.starts_with("sm_");
  Profile card = cpu_context(nvidia ? "nvidia" : architecture.starts_with("gfx9") ? "amd-cdna" : "amd-rdna").profile();
  card.architecture = architecture;
  card.wave_backend = nvidia ? WaveBackend::ptx : WaveBackend::amdgcn;
  return card;
}

/// The programs that the algorithms' samples make on a card, each once, for numbers of this width.
inline std::vector<detail::Rehearsal::Program> sample_programs(const Profile& card, std::size_t width) {
  const Context ctx({.device = "cpu", .emulate = "", .tune = "off"});
  detail::Rehearsal rehearsal{card};
  detail::strategies_of(ctx).rehearsal = &rehearsal;
  const detail::Workspace work(ctx, 100'003, width);
  for (const detail::Descriptor* algorithm : detail::descriptors()) {
    for (const detail::Sample& sample : algorithm->samples) {
      if (width == 4 || sample.any_width) sample.run(work);
    }
  }
  detail::strategies_of(ctx).rehearsal = nullptr;
  return rehearsal.programs;
}

/// Both forms of the kernel behind `Context::fill`, which is no algorithm.
inline std::vector<detail::SourceSpec> fill_programs() {
  const std::string source = "#include <wavecl/algorithms/fill.cl>";
  return {{"fill", {}, source, {}}, {"fill", {}, source, {.defines = {{"WORD", "uint"}, {"WORDS", 3}}}}};
}

}  // namespace testing
