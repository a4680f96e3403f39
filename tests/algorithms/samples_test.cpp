// Every descriptor's samples, at a length that a simulator can run. `wavecl check` watches them for races.

#include "algorithms/cases.hpp"

using namespace testing;

TEST_SUITE("samples") {
  TEST_CASE("each sample passes its own check, which fails on the poison that it starts from") {
    const detail::Workspace work(shared_context(), 2503);
    for (const detail::SampledAlgorithm& algorithm : detail::all_algorithms()) {
      for (const detail::Sample& sample : algorithm.samples) {
        INFO(std::string(sample.name));
        sample.reset(work);
        detail::Numbers result = detail::Numbers::read(sample.run(work));
        CHECK(sample.fault(work, result) == "");
        std::ranges::fill(result.words, static_cast<std::uint32_t>(detail::Workspace::poison));
        CHECK(sample.fault(work, result) != "");
      }
    }
  }
}
