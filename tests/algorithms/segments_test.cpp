#include <cmath>

#include "algorithms/cases.hpp"

using namespace testing;

namespace {

using Starts = std::vector<std::uint32_t>;

/// Offsets that cover n elements, for each mix of lengths.
std::vector<Starts> segment_mixes(std::size_t n) {
  std::mt19937 engine(static_cast<std::uint32_t>(n));
  const auto by = [&](const auto& next_length) {
    Starts starts{0};
    while (starts.back() < n) starts.push_back(std::min<std::size_t>(starts.back() + next_length(), n));
    return starts;
  };
  Starts crowd = by([&] { return engine() % 50; });
  crowd.insert(crowd.begin() + crowd.size() / 2, simulated() ? 9 : 100'000, crowd[crowd.size() / 2]);
  crowd.insert(crowd.end(), 3, n);
  return {by([] { return 1; }),
          by([] { return 1000; }),
          by([] { return 256; }),
          by([&] { return n; }),
          by([&] { return engine() % (std::size_t{1} << engine() % 19); }),
          crowd};
}

/// A mix of few segments that leaves elements out at both ends.
Starts inner_segments(std::size_t n) {
  const auto at = [&](std::size_t tenths) { return static_cast<std::uint32_t>(n * tenths / 10); };
  return {at(3), at(3), at(4), at(8)};
}

/// Runs `body(n, starts)` for each length and each mix.
template <class Body>
void for_segments(std::string_view algorithm, const Body& body) {
  for (const std::size_t n : few_lengths(algorithm)) {
    std::vector<Starts> mixes = segment_mixes(n);
    mixes.push_back(inner_segments(n));
    for (std::size_t mix = 0; mix < mixes.size(); ++mix) {
      INFO(n, " elements, mix ", mix);
      body(n, mixes[mix]);
    }
  }
}

/// Keys whose runs are the segments that are not empty, and what lies outside them.
std::vector<std::int32_t> keys_for(std::size_t n, const Starts& starts) {
  std::vector<std::int32_t> keys(n);
  for (const std::uint32_t start : starts) {
    if (start < n) keys[start] = 1;
  }
  std::partial_sum(keys.begin(), keys.end(), keys.begin(), [](int a, int b) { return (a + b) % 3; });
  return keys;
}

/// `starts` are those of the `segments`.
template <class T>
void check_segmented_sort(const Context& ctx, std::size_t n, const Starts& starts, const Segments& segments) {
  auto keys = random_values<T>(n);
  for (std::size_t i = 0; i < n; i += 3) keys[i] = keys[i / 64];
  std::vector<std::uint32_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  const auto on_device = ctx.buffer(keys);
  const auto values = ctx.buffer(order);
  const bool falls = starts.size() % 2 == 0;
  for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
    std::stable_sort(order.data() + starts[s], order.data() + starts[s + 1],
                     [&](std::uint32_t a, std::uint32_t b) { return falls ? keys[b] < keys[a] : keys[a] < keys[b]; });
  }
  sort_by_key(ctx, on_device, values, segments, falls ? descending : ascending);
  CHECK_SAME(values.read(), order);
  CHECK_SAME(on_device.read(), gathered(keys, order));
}

WAVECL_STRUCT(Affine, uint scale, shift;);
constexpr const char* compose_affine = "(Affine){a.scale * b.scale, b.scale * a.shift + b.shift}";

}  // namespace

TEST_SUITE("keyed") {
  TEST_CASE("reduce_segments agrees with a loop, for every mix of lengths") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for_segments("reduce_segments", [&](std::size_t n, const Starts& starts) {
        const auto values = summable<T>(n);
        auto expected = poison<T>(starts.size());
        for (std::size_t s = 0; s + 1 < starts.size(); ++s)
          expected[s] = std::accumulate(values.data() + starts[s], values.data() + starts[s + 1], T{7}, add<T>);
        const auto out = poisoned<T>(ctx, starts.size());
        reduce_segments(ctx, ctx.buffer(values), by_offsets(ctx.buffer(starts)), out, 7);
        CHECK_SAME(out.read(), expected);
      });
    });
  }

  TEST_CASE("reduce_segments by length takes a lazy input, and passes over NaN") {
    const Context& ctx = shared_context();
    const std::size_t n = few_lengths("reduce_segments").back();
    auto values = random_values<float>(n + 1);
    std::fill_n(values.begin() + 1, 3, NAN);
    for (const std::size_t length : {std::size_t{1}, std::size_t{64}, std::size_t{777}, n / 2, SIZE_MAX}) {
      std::vector<float> expected((n - 1) / length + 1, NAN);
      for (std::size_t i = 0; i < n; ++i) expected[i / length] = std::fmin(expected[i / length], 2 * values[i + 1]);
      const auto out = poisoned<float>(ctx, expected.size());
      reduce_segments(ctx, lazy<float>(ctx.buffer(values).view(1, n), "2 * x"), by_length(length), out, minimum);
      CHECK(std::ranges::equal(out.read(), expected, [](float a, float b) { return a == b || (a != a && b != b); }));
    }
  }

  TEST_CASE("reduce_by_key and unique agree with a loop, and leave the rest of their outputs") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for_segments("reduce_by_key", [&](std::size_t n, const Starts& starts) {
        const auto keys = keys_for(n, starts);
        const auto values = summable<T>(n);
        auto firsts = poison<std::int32_t>(n);
        auto sums = poison<T>(n);
        std::size_t runs = 0;
        for (std::size_t i = 0; i < n; ++i) {
          if (i == 0 || keys[i] != keys[i - 1]) firsts[runs] = keys[i], sums[runs++] = 5;
          sums[runs - 1] = add(sums[runs - 1], values[i]);
        }
        const auto in = ctx.buffer(keys);
        const auto out_keys = poisoned<std::int32_t>(ctx, n);
        const auto out = poisoned<T>(ctx, n);
        CHECK(reduce_by_key(ctx, in, ctx.buffer(values), out_keys, out, 5) == runs);
        CHECK_SAME(out_keys.read(), firsts);
        CHECK_SAME(out.read(), sums);
        const auto distinct = poisoned<std::int32_t>(ctx, n);
        const auto count = poisoned<std::uint64_t>(ctx, 2).view(1, 1);
        unique_into(ctx, in, distinct, count);
        CHECK(count.read()[0] == runs);
        CHECK_SAME(distinct.read(), firsts);
      });
    });
  }

  TEST_CASE("a scan by offsets starts again in each segment, in place, and leaves other elements") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for_segments("scan_segments", [&](std::size_t n, const Starts& starts) {
        auto expected = summable<T>(n);
        const auto data = ctx.buffer(expected);
        T* all = expected.data();
        for (std::size_t s = 0; s + 1 < starts.size(); ++s)
          std::partial_sum(all + starts[s], all + starts[s + 1], all + starts[s], add<T>);
        inclusive_scan(ctx, data, data, by_offsets(ctx.buffer(starts)));
        CHECK_SAME(data.read(), expected);
      });
    });
  }

  TEST_CASE("an exclusive scan by key keeps the order of structs that do not commute") {
    const Context& ctx = shared_context();
    for_segments("scan_segments", [&](std::size_t n, const Starts& starts) {
      const auto keys = keys_for(n, starts);
      const auto words = random_values<std::uint32_t>(n);
      const Affine start{3, 5};
      std::vector<Affine> expected(n, start);
      for (std::size_t i = 1; i < n; ++i) {
        const Affine a = expected[i - 1];
        const Affine b{words[i - 1] | 1, words[i - 1] >> 9};
        if (keys[i] == keys[i - 1]) expected[i] = {a.scale * b.scale, b.scale * a.shift + b.shift};
      }
      const auto out = poisoned<Affine>(ctx, n);
      exclusive_scan(ctx, lazy<Affine>(ctx.buffer(words), "(Affine){x | 1, x >> 9}"), out, start, compose_affine,
                     by_key(ctx.buffer(keys)));
      CHECK_SAME(out.read(), expected);
    });
  }

  TEST_CASE("sort_by_key sorts each segment stably, and leaves other elements") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for_segments("sort_segments", [&](std::size_t n, const Starts& starts) {
        check_segmented_sort<T>(ctx, n, starts, by_offsets(ctx.buffer(starts)));
      });
    });
  }

  TEST_CASE("offsets that decrease fail the call with the cause, and change no data") {
    const Context& ctx = shared_context();
    const std::size_t n = few_lengths("sort_segments").back();
    const std::vector<std::int32_t> numbers = random_values<std::int32_t>(n);
    const auto in = ctx.buffer(numbers);
    Starts late(n + 1);
    std::iota(late.begin(), late.end(), 0);
    std::swap(late[n - 1], late[n]);
    for (const auto& entry : {std::pair{Starts{0, 6, 2, 8}, std::size_t{2}}, {{0, UINT32_MAX, 5, 4}, 2}, {late, n}}) {
      const std::string cause = "offset " + std::to_string(entry.second) + " is less";
      const auto starts = ctx.buffer(entry.first);
      const auto keys = ctx.buffer(numbers);
      const auto values = poisoned<std::uint32_t>(ctx, n);
      const auto folds = poisoned<std::int32_t>(ctx, starts.size() - 1);
      // The first wait or read that needs the result hears of it.
      check_error<CommandError>([&] { sort_by_key(ctx, keys, values, by_offsets(starts)).wait(); },
                                {"sort_by_key", cause});
      check_error<CommandError>([&] { inclusive_scan(ctx, keys, keys, by_offsets(starts)), keys.read(); }, {cause});
      check_error<CommandError>([&] { reduce_segments(ctx, in, by_offsets(starts), folds, 7), ctx.finish(); }, {cause});
      CHECK_SAME(keys.read(), numbers);
      CHECK_SAME(values.read(), poison<std::uint32_t>(n));
      CHECK_SAME(folds.read(), poison<std::int32_t>(folds.size()));
    }
  }
}

TEST_SUITE("keyed-once") {
  TEST_CASE("offsets are checked once while they stay the same, and again when they change") {
    const Context ctx(shared_context().native(), {.record_graph = true});
    const auto checks = [&] {
      ctx.finish();
      return std::ranges::count(ctx.graph().nodes, "find_decrease", &Graph::Node::name);
    };
    const auto starts = ctx.buffer(Starts{0, 2, 6, 8});
    const auto keys = ctx.buffer(std::vector{8, 7, 6, 5, 4, 3, 2, 1});
    for (int i = 0; i < 3; ++i) sort(ctx, keys, by_offsets(starts));
    CHECK(checks() == 1);
    ctx.fill(starts.view(1, 1), 7);
    check_error<CommandError>([&] { sort(ctx, keys, by_offsets(starts)).wait(); }, {"offset 2"});
    check_error<CommandError>([&] { sort(ctx, keys, by_offsets(lazy<int>(4, "8 - i"))).wait(); }, {"offset 1"});
    CHECK_SAME(keys.read(), {7, 8, 3, 4, 5, 6, 1, 2});
  }

  TEST_CASE("segments of floats give the same bits on every run") {
    const Context& ctx = shared_context();
    const std::size_t n = few_lengths("scan_segments").back();
    const auto values = random_values<float>(n);
    const auto in = ctx.buffer(values);
    const auto results = [&] {
      const auto out = poisoned<float>(ctx, n + 2);
      inclusive_scan(ctx, in, out, by_length(n - 9), reproducible);
      reduce_segments(ctx, in, by_length(n - 9), out.view(n, 2));
      return out.read();
    };
    const auto first = results();
    const double total = std::accumulate(values.begin(), values.end() - 9, 0.0);
    CHECK((std::abs(first[n - 10] - total) < 0.02 && std::abs(first[n] - total) < 0.02));
    for (int run = 0; run < (real_gpu() ? 50 : 1); ++run) CHECK_SAME(results(), first);
  }

  TEST_CASE("segments are joined across more tiles than a tile has elements") {
    const Context ctx({.device = "cpu", .emulate = "nvidia", .tune = "off"});
    detail::Tuning tiny = detail::Tunings::algorithm_key(ctx.profile(), "reduce_segments");
    tiny.parameters = {{"GROUP", 32}, {"ITEMS", 4}};
    detail::tunings_of(ctx).add(tiny, false);
    const Starts starts{0, 100, 16'384, 16'385, 50'000, 50'003};
    const auto values = random_values<std::uint32_t>(starts.back());
    std::vector<std::uint32_t> sums(starts.size() - 1);
    for (std::size_t s = 0; s < sums.size(); ++s)
      sums[s] = std::reduce(values.data() + starts[s], values.data() + starts[s + 1]);
    const auto out = poisoned<std::uint32_t>(ctx, sums.size());
    reduce_segments(ctx, ctx.buffer(values), by_offsets(ctx.buffer(starts)), out);
    CHECK(parameters_of(ctx, "reduce_segments").at("GROUP") == 32);
    CHECK_SAME(out.read(), sums);
  }

  TEST_CASE("a sort is right wherever a segment ends under a tile's overhang, or just past it") {
    if (shared_context().profile().kind == DeviceKind::cpu) return skip("a CPU sorts without tiles");
    // Tiles of 128 keys then start 32 apart.
    const Context ctx;
    detail::Tuning tuning = detail::Tunings::algorithm_key(ctx.profile(), "sort_segments");
    tuning.parameters = {{"GROUP", 64}, {"ITEMS", 2}, {"OVERHANG", 1000}};
    detail::tunings_of(ctx).add(tuning, false);
    // Each of these lengths comes at each place in a stride.
    const auto repeated = [](std::uint32_t length, std::uint32_t gap) {
      Starts starts{0};
      for (int i = 0; i < 32; ++i) starts.insert(starts.end(), {starts.back() + length, starts.back() + length + gap});
      return starts;
    };
    for (const std::uint32_t length : {32, 96, 97, 98, 127, 128, 129, 300}) {
      INFO("length ", length);
      const Starts starts = repeated(length, 1 - length % 2);
      check_segmented_sort<std::int32_t>(ctx, starts.back(), starts, by_offsets(ctx.buffer(starts)));
      const Starts even = repeated(length, length);
      check_segmented_sort<std::int32_t>(ctx, even.back(), even, by_length(length));
    }
  }

  TEST_CASE("a sort by length takes a view, and puts NaN last") {
    const Context& ctx = shared_context();
    const auto keys = ctx.buffer(std::vector<float>{9, NAN, 0.0F, -0.0F, 5, -1, 2, 8, 7, 0});
    sort(ctx, keys.view(1, 8), by_length(3));
    CHECK_SAME(keys.read(), {9, 0.0F, -0.0F, NAN, -1, 2, 5, 7, 8, 0});
  }

  TEST_CASE("keys may be vectors, and a short output must hold the result") {
    const Context& ctx = shared_context();
    const auto keys = lazy<cl_int2>(10, "(int2)(i / 6, i / 4)");
    const auto values = lazy<Half>(10, "i");
    const auto out_keys = poisoned<cl_int2>(ctx, 4);
    const auto out = poisoned<Half>(ctx, 4);
    check_error<ArgumentError>([&] { reduce_by_key(ctx, keys, values, out_keys, out.view(0, 3)); },
                               {"has 3", "4 are needed"});
    CHECK_SAME(out.read(), poison<Half>(4));
    CHECK(reduce_by_key(ctx, keys, values, out_keys, out) == 4);
    CHECK_SAME(out.read(), {6, 9, 13, 17});
    CHECK_SAME(out_keys.as<std::int32_t>().read(), {0, 0, 0, 1, 1, 1, 1, 2});
  }

  TEST_CASE("unique takes a test of equality, which a struct needs") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector<Affine>{{1, 2}, {1, 3}, {4, 5}, {1, 6}});
    const auto out = poisoned<Affine>(ctx, 4);
    check_error<ArgumentError>([&] { unique(ctx, in, out); }, {"Affine", "Pass an expression"});
    CHECK(unique(ctx, in, out, "a.scale == b.scale") == 3);
    CHECK_SAME(out.view(0, 3).read(), {{1, 2}, {4, 5}, {1, 6}});
  }

  TEST_CASE("segments that the host can see to be wrong are refused") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector{3, 1, 2, 4});
    const auto out = poisoned<int>(ctx, 4);
    const auto refuses = [](const auto& call, const char* cause) { check_error<ArgumentError>(call, {cause}); };
    refuses([] { by_length(0); }, "Pass 1 or more");
    refuses([&] { reduce_segments(ctx, in, by_offsets(in.view(0, 0)), out); }, "no offsets");
    refuses([&] { reduce_segments(ctx, in, by_offsets(lazy<long>(1L << 33, "0")), out); }, "at most 4,294,967,293");
    refuses([&] { reduce_segments(ctx, in, by_length(1), out.view(0, 3)); }, "4 are needed");
    refuses([&] { reduce_segments(ctx, in, by_key(in), out); }, "reduce_by_key");
    refuses([&] { reduce_segments(ctx, in, by_offsets(out), out); }, "overlaps");
    refuses([&] { inclusive_scan(ctx, in, out, by_key(in.view(0, 3))); }, "3 keys and 4 values");
    refuses([&] { inclusive_scan(ctx, in, in, by_key(in)); }, "overlaps");
    refuses([&] { inclusive_scan(ctx, in, out, by_key(in), by_length(2)); }, "two descriptions");
    refuses([&] { sort(ctx, in, by_key(out)); }, "not by_key");
    refuses([&] { reduce_by_key(ctx, in, in, out, out); }, "outputs overlap");
    refuses([&] { unique(ctx, in, in); }, "overlaps");
    CHECK_SAME(in.read(), {3, 1, 2, 4});
    CHECK_SAME(out.read(), poison<int>(4));
  }
}
