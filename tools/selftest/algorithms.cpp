// One part for each algorithm, beside the standard library or a plain loop. Floats are small whole numbers, whose sums
// are exact in any order.

#include <numeric>

#include "selftest/part.hpp"

namespace wavecl::selftest {
namespace {

/// Within a wave, within a tile, a few tiles, and more tiles than the device runs at once.
std::vector<std::size_t> lengths_for(const Context& ctx) {
  return {5, 1000, 30'011, is_card(ctx) ? 8'000'009U : 200'003U};
}

/// Calls `check(values)` at each length: for 32-bit integers, and on a card for the narrowest and the widest too.
template <class Check>
void for_inputs(const Context& ctx, const Check& check) {
  for (const std::size_t n : lengths_for(ctx)) {
    check(random_numbers<std::uint32_t>(n));
    if (!is_card(ctx)) continue;
    check(random_numbers<std::uint8_t>(n));
    check(random_numbers<std::uint64_t>(n / 2));
  }
}

template <class T>
T wrapping_sum(T a, T b) {
  return static_cast<T>(a + b);
}

void check_reduce(const Context& ctx) {
  for_inputs(ctx, [&]<class T>(const std::vector<T>& values) {
    expect(reduce(ctx, ctx.buffer(values)), std::accumulate(values.begin(), values.end(), T{0}, wrapping_sum<T>),
           fmt::format("The sum of {} {} values", values.size(), type_of<T>().name()));
  });
  const auto floats = random_numbers<float>(lengths_for(ctx).back(), 2);
  expect<float>({reduce(ctx, ctx.buffer(floats))}, {std::accumulate(floats.begin(), floats.end(), 0.0F)}, "reduce");
}

void check_reduce_axis(const Context& ctx) {
  for (const std::vector<std::size_t>& shape : {std::vector<std::size_t>{37, 5003}, {5003, 37}}) {
    const auto values = random_numbers<std::uint32_t>(shape[0] * shape[1]);
    for (const std::size_t axis : {0, 1}) {
      std::vector<std::uint32_t> expected(shape[1 - axis]);
      for (std::size_t i = 0; i < values.size(); ++i) expected[axis == 0 ? i % shape[1] : i / shape[1]] += values[i];
      const auto out = ctx.buffer(poison<std::uint32_t>(expected.size()));
      reduce_axis(ctx, ctx.buffer(values), out, shape, axis);
      expect(out.read(), expected, fmt::format("reduce_axis {} of {}x{}", axis, shape[0], shape[1]));
    }
  }
}

void check_extremum(const Context& ctx) {
  for (const std::size_t n : lengths_for(ctx)) {
    const auto values = random_numbers<float>(n, n / 2);
    const auto position = [&](auto at) { return static_cast<std::size_t>(at - values.begin()); };
    expect(argmin(ctx, ctx.buffer(values)), position(std::ranges::min_element(values)), "argmin");
    expect(argmax(ctx, ctx.buffer(values)), position(std::ranges::max_element(values)), "argmax");
  }
}

void check_transform(const Context& ctx) {
  for_inputs(ctx, [&]<class T>(std::vector<T> values) {
    const auto out = ctx.buffer(poison<T>(values.size()));
    transform(ctx, ctx.buffer(values), out, "x * 3 + 1");
    for (T& x : values) x = static_cast<T>(x * 3 + 1);
    expect(out.read(), values, "transform");
  });
}

void check_reverse(const Context& ctx) {
  for_inputs(ctx, [&]<class T>(const std::vector<T>& values) {
    const auto out = ctx.buffer(poison<T>(values.size()));
    reverse(ctx, ctx.buffer(values), out);
    expect(out.read(), {values.rbegin(), values.rend()}, "reverse");
    reverse(ctx, out, out);
    expect(out.read(), values, "reverse in place");
  });
}

void check_scan(const Context& ctx) {
  for_inputs(ctx, [&]<class T>(const std::vector<T>& values) {
    std::vector<T> expected(values.size());
    const auto out = ctx.buffer(poison<T>(values.size()));
    inclusive_scan(ctx, ctx.buffer(values), out);
    std::inclusive_scan(values.begin(), values.end(), expected.begin(), wrapping_sum<T>);
    expect(out.read(), expected, "inclusive_scan");
    exclusive_scan(ctx, ctx.buffer(values), out, 3);
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), T{3}, wrapping_sum<T>);
    expect(out.read(), expected, "exclusive_scan");
  });
}

void check_select(const Context& ctx) {
  for_inputs(ctx, [&]<class T>(const std::vector<T>& values) {
    std::vector<T> parted = values;
    const auto kept = static_cast<std::size_t>(
        std::stable_partition(parted.begin(), parted.end(), [](T x) { return x % 3 == 0; }) - parted.begin());
    auto expected = poison<T>(values.size());
    const auto out = ctx.buffer(expected);
    expect(copy_if(ctx, ctx.buffer(values), out, "x % 3 == 0"), kept, "The count of copy_if");
    std::copy_n(parted.begin(), kept, expected.begin());
    expect(out.read(), expected, "copy_if");
    out.write(poison<T>(values.size()));
    expect(partition(ctx, ctx.buffer(values), out, "x % 3 == 0"), kept, "The count of partition");
    expect(out.read(), parted, "partition");
  });
}

void check_sort(const Context& ctx) {
  for_inputs(ctx, [&]<class T>(std::vector<T> values) {
    const auto keys = ctx.buffer(values);
    sort(ctx, keys);
    std::ranges::sort(values);
    expect(keys.read(), values, "sort");
  });
}

void check_sort_by_key(const Context& ctx) {
  for (const std::size_t n : lengths_for(ctx)) {
    auto values = random_numbers<float>(n, 70'000);
    for (float& x : values) x -= 30'000;
    std::vector<std::uint32_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    const auto keys = ctx.buffer(values);
    const auto positions = ctx.buffer(order);
    sort_by_key(ctx, keys, positions, descending);
    std::ranges::stable_sort(order, std::greater{}, [&](std::uint32_t i) { return values[i]; });
    expect(positions.read(), order, "The values of sort_by_key");
    std::vector<float> sorted(n);
    std::ranges::transform(order, sorted.begin(), [&](std::uint32_t i) { return values[i]; });
    expect(keys.read(), sorted, "The keys of sort_by_key");
  }
}

void check_quicksort(const Context& ctx) {
  for (const std::size_t n : lengths_for(ctx)) {
    for (const std::uint64_t limit : {0, 7}) {
      auto values = random_numbers<std::uint32_t>(n, limit);
      const auto keys = ctx.buffer(values);
      quicksort(ctx, keys, "a > b");
      std::ranges::sort(values, std::greater{});
      expect(keys.read(), values, "quicksort");
    }
  }
}

void check_sliding(const Context& ctx) {
  const auto values = random_numbers<float>(lengths_for(ctx).back(), 2);
  std::vector<float> before(values.size() + 1);
  std::partial_sum(values.begin(), values.end(), before.begin() + 1);
  for (const std::size_t window : {32, 5001}) {
    std::vector<float> expected(values.size() - window + 1);
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = before[i + window] - before[i];
    const auto out = ctx.buffer(poison<float>(expected.size()));
    sliding_sum(ctx, ctx.buffer(values), out, window);
    expect(out.read(), expected, fmt::format("sliding_sum of {}", window));
  }
}

void check_stencil(const Context& ctx) {
  constexpr std::size_t width = 1003;
  constexpr std::size_t height = 211;
  const auto values = random_numbers<float>(width * height, 1000);
  std::vector<float> expected(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t tap = 0; tap < 9; ++tap) {
      const std::size_t x = (i + width + tap % 3 - 1) % width;
      const std::size_t y = (i / width + height + tap / 3 - 1) % height;
      expected[i] += static_cast<float>(tap + 1) * values[y * width + x];
    }
  }
  const auto out = ctx.buffer(poison<float>(values.size()));
  stencil(ctx, ctx.buffer(values), out, {width, height}, {1, 2, 3, 4, 5, 6, 7, 8, 9}, Boundary::wrap);
  expect(out.read(), expected, "stencil");
}

}  // namespace

std::vector<Part> algorithm_parts() {
  const std::vector<std::string> plain{"WAVECL_AVOID=waves", "WAVECL_AVOID=groups"};
  const std::vector<std::string> chained{"WAVECL_AVOID=look-back", "WAVECL_AVOID=waves", "WAVECL_AVOID=groups"};
  return {{"reduce", check_reduce, plain},
          {"reduce_axis", check_reduce_axis, plain},
          {"extremum", check_extremum, plain},
          {"transform", check_transform, plain},
          {"reverse", check_reverse, plain},
          {"scan", check_scan, chained},
          {"select", check_select, chained},
          {"sort", check_sort, chained},
          {"sort_by_key", check_sort_by_key, chained},
          {"quicksort", check_quicksort, chained},
          {"sliding", check_sliding, plain},
          {"stencil", check_stencil, plain}};
}

}  // namespace wavecl::selftest
