// One part for each algorithm, which runs the samples of its descriptor.

#include "command/selftest/part.hpp"
#include "tooling/measuring.hpp"

namespace wavecl::selftest {
namespace {

void check_samples(const tooling::SampledAlgorithm& algorithm, const Context& ctx, std::size_t n, std::size_t width) {
  const auto applies = [&](const tooling::Sample& sample) { return width == 4 || sample.any_width; };
  if (std::ranges::none_of(algorithm.samples, applies)) return;
  const tooling::Workspace work(ctx, n, width);
  for (const tooling::Sample& sample : algorithm.samples) {
    if (!applies(sample)) continue;
    sample.reset(work);
    const std::string fault = sample.fault(work, tooling::Numbers::read(sample.run(work)));
    if (!fault.empty()) throw Error(fmt::format("{}: {}. The input had {} elements.", sample.name, fault, n));
  }
}

/// Within a wave, within a tile, a few tiles, and more tiles than the device runs at once: for 32-bit numbers, and on a
/// card for the narrowest and the widest too.
void check_algorithm(const tooling::SampledAlgorithm& algorithm, const Context& ctx) {
  for (const std::size_t n : {9U, 1000U, 30'011U, is_card(ctx) ? 8'000'009U : 200'003U}) {
    check_samples(algorithm, ctx, n, 4);
    if (!is_card(ctx)) continue;
    check_samples(algorithm, ctx, n, 1);
    check_samples(algorithm, ctx, n / 2, 8);
  }
}

}  // namespace

std::vector<Part> algorithm_parts() {
  std::vector<Part> parts;
  for (const tooling::SampledAlgorithm& algorithm : tooling::all_algorithms()) {
    std::vector<std::string> remedies{"WAVECL_AVOID=waves", "WAVECL_AVOID=groups"};
    if (algorithm.looks_back) remedies.insert(remedies.begin(), "WAVECL_AVOID=look-back");
    parts.push_back(
        {std::string(algorithm.name), [&algorithm](const Context& ctx) { check_algorithm(algorithm, ctx); }, remedies});
  }
  return parts;
}

}  // namespace wavecl::selftest
