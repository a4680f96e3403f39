#pragma once

#include "algorithms/core/strategy.hpp"
#include "algorithms/samples/samples.hpp"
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

/// The programs that `calls` make on a card, each once.
template <class Calls>
std::vector<detail::Rehearsal::Program> rehearse(const Profile& card, const Calls& calls, bool is_counted = false) {
  const Context ctx({.device = "cpu", .emulate = "", .tune = "off"});
  detail::Rehearsal rehearsal{card, is_counted};
  detail::strategies_of(ctx).rehearsal = &rehearsal;
  calls(ctx);
  detail::strategies_of(ctx).rehearsal = nullptr;
  return rehearsal.programs;
}

/// Those of the algorithms' samples, for numbers of this width.
inline std::vector<detail::Rehearsal::Program> sample_programs(const Profile& card, std::size_t width,
                                                               bool is_counted = false) {
  const auto run_all = [&](const Context& ctx) {
    const detail::Workspace work(ctx, 100'003, width);
    for (const detail::SampledAlgorithm& algorithm : detail::all_algorithms()) {
      for (const detail::Sample& sample : algorithm.samples) {
        if (width == 4 || sample.any_width) sample.run(work);
      }
    }
  };
  return rehearse(card, run_all, is_counted);
}

/// A sum, in which one group waits for the others.
inline detail::SourceSpec waiting_program(const Profile& card, bool with_callers_code) {
  const auto sum = [&](const Context& ctx) {
    const auto in = ctx.buffer<int>(100'003);
    const auto slow =
        lazy<int>(in, "steps(x)", code("int steps(int v) { while (v > 1) v = v % 2 ? 3 * v + 1 : v / 2; return v; }"));
    with_callers_code ? reduce_into(ctx, slow, ctx.buffer<int>(1)) : reduce_into(ctx, in, ctx.buffer<int>(1));
  };
  return rehearse(card, sum).at(0).spec;
}

/// Both forms of the kernel behind `Context::fill`, which is no algorithm.
inline std::vector<detail::SourceSpec> fill_programs() {
  const std::string source = "#include <wavecl/algorithms/fill.cl>";
  return {{"fill", {}, source, {}}, {"fill", {}, source, {.defines = {{"WORD", "uint"}, {"WORDS", 3}}}}};
}

}  // namespace testing
