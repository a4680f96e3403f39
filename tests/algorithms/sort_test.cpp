#include <cmath>

#include "algorithms/cases.hpp"

using namespace testing;

namespace {

template <class K, class V, class Before>
void check_sort_by_key(const Context& ctx, const std::vector<K>& keys, const std::vector<V>& values, SortOrder order,
                       Before before) {
  std::vector<std::size_t> ranks(keys.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, before, [&](std::size_t i) { return keys[i]; });
  std::vector<K> expected_keys;
  std::vector<V> expected_values;
  for (const std::size_t i : ranks) {
    expected_keys.push_back(keys[i]);
    expected_values.push_back(values[i]);
  }
  const auto key_buffer = ctx.buffer(keys);
  const auto value_buffer = ctx.buffer(values);
  sort_by_key(ctx, key_buffer, value_buffer, order);
  CHECK_SAME(key_buffer.read(), expected_keys);
  CHECK_SAME(value_buffer.read(), expected_values);
}

std::vector<std::vector<int>> patterned_inputs(std::size_t n) {
  std::vector<std::vector<int>> inputs(4, std::vector<int>(n, 9));
  for (std::size_t i = 0; i < n; ++i) {
    inputs[0][i] = static_cast<int>(i);
    inputs[1][i] = static_cast<int>(n - i);
    inputs[2][i] = static_cast<int>(std::min(i, n - i));
  }
  inputs.push_back(small_values<int>(n, 5));
  inputs.push_back(small_values<int>(n, 300));
  return inputs;
}

/// A few clusters, of very different widths and shares, and each sorted or not. They are interleaved or one by one.
std::vector<std::uint64_t> clustered_keys(std::mt19937_64& random, std::size_t n) {
  std::vector<std::uint64_t> keys;
  while (keys.size() < n) {
    const std::size_t first = keys.size();
    const std::uint64_t centre = random() % 2 == 0 || first == 0 ? random() : keys[random() % first];
    const std::uint64_t spread = random() % 5 == 0 ? 0 : UINT64_MAX >> random() % 64;
    const bool sparse = random() % 3 == 0;
    keys.resize(std::min(n, first + 1 + (random() % n >> random() % 3)));
    for (std::size_t i = first; i < keys.size(); ++i)
      keys[i] = centre ^ (random() >> (sparse ? random() % 64 : 0) & spread);
    if (random() % 3 == 0) std::sort(keys.begin() + first, keys.end());
  }
  if (random() % 2 == 0) std::ranges::shuffle(keys, random);
  return keys;
}

std::size_t long_length() { return simulated() ? 700 : real_gpu() ? 3'000'017 : 70'001; }

}  // namespace

TEST_SUITE("algorithms") {
  TEST_CASE("sort agrees with std::sort, in both directions") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for (const std::size_t n : lengths("sort", sizeof(T))) {
        auto values = random_values<T>(n);
        const auto keys = ctx.buffer(values);
        sort(ctx, keys, n % 2 == 0 ? ascending : descending);
        std::ranges::sort(values);
        if (n % 2 != 0) std::ranges::reverse(values);
        CHECK_SAME(keys.read(), values);
      }
    });
  }

  TEST_CASE("sort_by_key is stable") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for (const std::size_t n : lengths("sort_by_key", sizeof(T))) {
        const auto pool = random_values<T>(n / 8 + 1);
        std::vector<T> keys;
        for (const auto i : small_values<std::size_t>(n, static_cast<unsigned>(pool.size()))) keys.push_back(pool[i]);
        const auto values = random_values<std::uint32_t>(n);
        n % 2 == 0 ? check_sort_by_key(ctx, keys, values, ascending, std::less{})
                   : check_sort_by_key(ctx, keys, values, descending, std::greater{});
      }
    });
  }

  TEST_CASE("clustered keys are sorted stably, however their buckets come out on a CPU") {
    if (shared_context().profile().kind != DeviceKind::cpu) return skip("only a CPU sorts by buckets");
    const Context& ctx = shared_context();
    std::mt19937_64 random(1);
    for (int round = 0; round < (whole_matrix() ? 1000 : 40); ++round) {
      CAPTURE(round);
      const auto keys = clustered_keys(random, 1 + random() % (round % 4 == 0 ? 3000 : 400'000));
      const auto values = random_values<std::uint32_t>(keys.size());
      if (round % 2 == 0) {
        check_sort_by_key(ctx, keys, values, ascending, std::less{});
      } else {
        std::vector<float> reals(keys.size());
        std::ranges::transform(keys, reals.begin(),
                               [](std::uint64_t key) { return std::bit_cast<float>(static_cast<std::uint32_t>(key)); });
        check_sort_by_key(ctx, reals, values, descending,
                          [](float a, float b) { return !std::isnan(b) && (std::isnan(a) || a > b); });
      }
    }
    // Sorted but for one fall, which lies between two work-items' parts.
    for (const std::size_t fall : {32'767, 32'768, 32'769, 99'999}) {
      std::vector<std::uint64_t> keys(100'000);
      std::iota(keys.begin(), keys.end(), 0);
      std::rotate(keys.begin(), keys.end() - fall, keys.end());
      check_sort_by_key(ctx, keys, random_values<std::uint32_t>(keys.size()), ascending, std::less{});
    }
  }

  TEST_CASE("both zeros are one key, NaN sorts last, and values may be structs") {
    const Context& ctx = shared_context();
    const std::vector<float> special{0.0F, -0.0F, NAN, -NAN, INFINITY, -INFINITY, 1e-45F, -1e-45F, 2.5F, -2.5F};
    for (const std::size_t n : {300, simulated() ? 1 : 20'000}) {
      std::vector<float> keys{0.0F, -0.0F, 0.0F};
      for (const auto i : small_values<std::size_t>(n, 10)) keys.push_back(special[i]);
      std::vector<std::array<int, 3>> values;
      for (const int x : random_values<int>(keys.size())) values.push_back({x, ~x, x / 2});
      const auto before = [](float a, float b) { return !std::isnan(a) && (std::isnan(b) || a < b); };
      check_sort_by_key(ctx, keys, values, ascending, before);
      const auto alone = ctx.buffer(keys);
      sort(ctx, alone);
      std::ranges::stable_sort(keys, before);
      CHECK_SAME(alone.read(), keys);
    }
  }

  TEST_CASE("a tile whose atomics are out of order falls back on matching") {
    if (shared_context().profile().kind == DeviceKind::cpu || environment("WAVECL_TEST_TYPES") == "one")
      return skip("it is for cards, with several types");
    for (const int optimistic : {0, 2}) {
      const Context ctx;
      for (const char* name : {"sort", "sort_by_key"}) {
        detail::Tuning tuning = detail::Tunings::algorithm_key(ctx.profile(), name);
        tuning.parameters["OPTIMISTIC"] = optimistic;
        detail::tunings_of(ctx).add(tuning, false);
      }
      auto values = small_values<int>(long_length(), 100'000);
      check_sort_by_key(ctx, values, random_values<std::uint32_t>(values.size()), ascending, std::less{});
      // Keys whose low digits are all ones tie, in the early passes, with those that fill the last tile up.
      for (const int low_bits : {0, 0xFFFFFF}) {
        for (int& value : values) value = low_bits == 0 ? value : (value % 100) << 24 | low_bits >> value % 2;
        const auto keys = ctx.buffer(values);
        sort(ctx, keys);
        auto sorted = values;
        std::ranges::sort(sorted);
        CHECK_SAME(keys.read(), sorted);
      }
    }
  }

  TEST_CASE("quicksort agrees with std::sort") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      auto sizes = lengths("quicksort", sizeof(T));
      if (!simulated() && sizeof(T) == 4) sizes.push_back(300'000);
      for (const std::size_t n : sizes) {
        auto values = random_values<T>(n);
        const auto keys = ctx.buffer(values);
        quicksort(ctx, keys, "a < b");
        std::ranges::sort(values);
        CHECK_SAME(keys.read(), values);
      }
    });
  }

  TEST_CASE("both sorts handle sorted, reversed, organ-pipe, all-equal and few-valued input") {
    const Context& ctx = shared_context();
    for (const std::size_t n : {long_length(), algorithm_tile("short_sort")}) {
      for (auto values : patterned_inputs(n)) {
        const auto by_comparison = ctx.buffer(values);
        const auto by_digits = ctx.buffer(values);
        quicksort(ctx, by_comparison, "a < b");
        sort(ctx, by_digits);
        std::ranges::sort(values);
        CHECK_SAME(by_comparison.read(), values);
        CHECK_SAME(by_digits.read(), values);
        if (simulated()) return;
      }
    }
  }

  TEST_CASE("quicksort orders structs") {
    struct Item {
      float key;
      std::int32_t id;
      std::int32_t extra;
    };
    const Context& ctx = shared_context();
    std::vector<Item> items;
    for (const float key : small_values<float>(long_length(), 1000))
      items.push_back({key, static_cast<int>(items.size()), static_cast<int>(key)});
    const auto keys = ctx.buffer(items);
    quicksort(ctx, keys, "a.key > b.key || (a.key == b.key && a.id < b.id)",
              "struct { float key; int id; int extra; }");
    std::ranges::stable_sort(items, std::greater{}, &Item::key);
    CHECK_SAME(keys.read(), items);
  }

  TEST_CASE("quicksort with a comparison that is no order still permutes") {
    const Context& ctx = shared_context();
    for (const std::size_t n : {40, 1500, simulated() ? 5000 : 50'000}) {
      auto values = small_values<int>(n, 30'000);
      const auto keys = ctx.buffer(values);
      // Cyclic: every third class precedes the next, and within a class anything precedes anything.
      quicksort(ctx, keys, "(b - a) % 3 != 1");
      auto got = keys.read();
      std::ranges::sort(got);
      std::ranges::sort(values);
      CHECK_SAME(got, values);
    }
  }
}
