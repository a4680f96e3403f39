// What the algorithms keep from one call to the next: each queue's queue scratch, and the mailboxes that bring values
// back.

#include <future>

#include "algorithms/cases.hpp"
#include "launch/queue_scratch.hpp"

using namespace testing;

namespace {

/// Submits calls that use each part of the queue scratch, and checks them only when all are under way.
void check_mixed_calls(const Context& ctx, std::uint64_t seed) {
  constexpr std::size_t rounds = 6;
  const std::size_t tile = algorithm_tile("scan");
  std::vector<std::function<void()>> checks;
  for (std::size_t round = 0; round < rounds; ++round) {
    const auto values = random_values<std::int32_t>((rounds - round) * tile / 2 + 3, seed);
    const auto in = ctx.buffer(values);
    const auto sums = poisoned<std::int32_t>(ctx, values.size());
    const auto total = poisoned<std::int32_t>(ctx, 1);
    const auto keys = ctx.buffer(values);
    inclusive_scan(ctx, in, sums);
    reduce_into(ctx, in, total);
    sort(ctx, keys);
    checks.emplace_back([=] {
      auto expected = values;
      std::partial_sum(values.begin(), values.end(), expected.begin(), add<std::int32_t>);
      CHECK_SAME(sums.read(), expected);
      CHECK((total.read()[0] == expected.back() && reduce(ctx, in) == expected.back()));
      std::ranges::sort(expected = values);
      CHECK_SAME(keys.read(), expected);
    });
  }
  for (const auto& check : checks) check();
}

}  // namespace

TEST_SUITE("keyed-once") {
  TEST_CASE("calls stay right when a queue scratch's stamps run out") {
    const std::uint32_t usual = detail::QueueScratch::most_stamps.exchange(3);
    check_mixed_calls(shared_context(), 1);
    detail::QueueScratch::most_stamps = usual;
  }

  TEST_CASE("threads whose calls share queues each get their own results") {
    std::vector<std::future<void>> threads;
    for (std::uint64_t seed = 2; seed < 8; ++seed)
      threads.push_back(std::async(std::launch::async, [seed] { check_mixed_calls(shared_context(), seed); }));
    for (auto& thread : threads) thread.get();
  }

  TEST_CASE("a sort is right whichever of its digits are all the same") {
    const Context& ctx = shared_context();
    for (const std::size_t n : {std::size_t{300}, 3 * algorithm_tile("sort") + 1}) {
      for (std::uint32_t digits = 0; digits < 16; ++digits) {
        std::uint32_t varying = 0;
        for (std::uint32_t d = 0; d < 4; ++d) varying |= (digits >> d & 1) * 0xFFU << 8 * d;
        auto values = random_values<std::int32_t>(n, digits);
        for (std::int32_t& value : values)
          value = static_cast<std::int32_t>((value & varying) | (0x9A5B1C7D & ~varying));
        const auto keys = ctx.buffer(values);
        sort(ctx, keys);
        std::ranges::sort(values);
        INFO(n, " keys, digits ", digits);
        CHECK_SAME(keys.read(), values);
      }
    }
  }
}

TEST_SUITE("runtime") {
  TEST_CASE("an algorithm's tuning for a length and a width counts before more general ones") {
    const Context ctx({.device = "cpu", .emulate = "nvidia", .cache_dir = ""});
    for (const auto& [name, items] : {std::pair{"scan", 4}, {"scan/8", 8}, {"scan/tiny", 12}, {"scan/tiny/2", 20}}) {
      detail::Tuning tuning = detail::Tunings::algorithm_key(ctx.profile(), name);
      tuning.parameters["ITEMS"] = items;
      detail::tunings_of(ctx).add(tuning, false);
    }
    const auto all = detail::all_algorithms();
    const detail::SampledAlgorithm& scan = *std::ranges::find(all, "scan", &detail::SampledAlgorithm::name);
    const auto items = [&](std::size_t n, std::size_t bytes) {
      return scan.parameters(detail::tunings_of(ctx), ctx.profile(), detail::length_of(ctx.profile(), n), bytes)
          .at("ITEMS");
    };
    CHECK((items(100, 2) == 20 && items(100, 8) == 12 && items(1 << 30, 8) == 8 && items(1 << 30, 2) == 4));
  }
}
