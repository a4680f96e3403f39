#include <numeric>

#include "algorithms/cases.hpp"

using namespace testing;

namespace {

WAVECL_STRUCT(Sprite, short depth; uchar tag[4];);
using Opaque = std::array<std::uint8_t, 7>;
using Positions = std::vector<std::uint32_t>;

template <class T>
std::vector<T> random_bits(std::size_t n, std::uint64_t seed) {
  const auto bytes = random_values<std::uint8_t>(n * sizeof(T), seed);
  std::vector<T> values(n);
  std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(values.data()));
  return values;
}

/// Three arrays of unlike types, on the host and in fenced views.
struct Columns {
  explicit Columns(std::size_t n, bool is_poisoned = false)
      : bytes(is_poisoned ? poison<std::uint8_t>(n) : random_bits<std::uint8_t>(n, 11)),
        longs(is_poisoned ? poison<std::int64_t>(n) : random_bits<std::int64_t>(n, 12)),
        blobs(is_poisoned ? poison<Opaque>(n) : random_bits<Opaque>(n, 13)),
        a(n),
        b(n),
        c(n) {
    a.inside.write(bytes);
    b.inside.write(longs);
    c.inside.write(blobs);
  }
  auto zipped() const { return zip(a.inside, b.inside, c.inside); }

  /// The device has elements `origins` of `from` in front, and behind them what it began with.
  void check(const Columns& from, const Positions& origins) const {
    const auto check_one = [&](const auto& device, auto expected, const auto& source) {
      for (std::size_t i = 0; i < origins.size(); ++i)
        if (origins[i] < source.size()) expected[i] = source[origins[i]];
      CHECK((device.inside.read() == expected));
      CHECK(device.is_intact());
    };
    check_one(a, bytes, from.bytes);
    check_one(b, longs, from.longs);
    check_one(c, blobs, from.blobs);
  }

  std::vector<std::uint8_t> bytes;
  std::vector<std::int64_t> longs;
  std::vector<Opaque> blobs;
  Fenced<std::uint8_t> a;
  Fenced<std::int64_t> b;
  Fenced<Opaque> c;
};

template <class Test>
Positions positions_where(std::size_t n, const Test& test) {
  Positions positions;
  for (std::uint32_t i = 0; i < n; ++i)
    if (test(i)) positions.push_back(i);
  return positions;
}

template <class Before>
Positions stable_order(std::size_t n, const Before& before) {
  Positions positions(n);
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, before);
  return positions;
}

}  // namespace

TEST_SUITE("keyed") {
  TEST_CASE("copy_if, partition and remove_if move a zip's arrays alike") {
    const Context& ctx = shared_context();
    for (const std::size_t n : few_lengths("select")) {
      for (const int limit : {0, 85, 256}) {
        INFO(n, " elements, below ", limit);
        const Columns in(n);
        const Positions kept = positions_where(n, [&](auto i) { return in.bytes[i] < limit; });
        const Positions others = positions_where(n, [&](auto i) { return in.bytes[i] >= limit; });
        const Binding m = each("m", in.a.inside);

        const Columns copies(n, true);
        CHECK(copy_if(ctx, in.zipped(), copies.zipped(), "m < limit", m, let("limit", limit)) == kept.size());
        copies.check(in, kept);

        const Columns parts(n, true);
        const auto count = poisoned<std::uint64_t>(ctx, 1);
        partition_into(ctx, in.zipped(), parts.zipped(), count, "m < limit", m, let("limit", limit));
        CHECK(count.read()[0] == kept.size());
        Positions both = kept;
        both.insert(both.end(), others.begin(), others.end());
        parts.check(in, both);

        CHECK(remove_if(ctx, in.zipped(), "m < limit", m, let("limit", limit)) == others.size());
        in.check(in, others);
      }
    }
  }

  TEST_CASE("remove_if of a buffer sees the elements as they were") {
    const Context& ctx = shared_context();
    for (const std::size_t n : few_lengths("select")) {
      INFO(n, " elements");
      const auto values = small_values<std::int32_t>(n, 3);
      const auto data = ctx.buffer(values);
      const auto count = poisoned<std::uint64_t>(ctx, 1);
      remove_if_into(ctx, data, count, "i > 0 && x == all[i - 1]", let("all", data));
      auto expected = values;
      expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
      REQUIRE(count.read()[0] == expected.size());
      CHECK_SAME(data.view(0, expected.size()).read(), expected);
    }
  }

  TEST_CASE("gather and scatter move a zip, and skip positions outside") {
    const Context& ctx = shared_context();
    for (const std::size_t n : few_lengths("scatter")) {
      INFO(n, " elements");
      const Columns in(n);
      const Positions wanted = small_values<std::uint32_t>(n / 2 + 3, static_cast<unsigned>(n + n / 4 + 1));
      const Columns out(wanted.size(), true);
      gather(ctx, in.zipped(), ctx.buffer(wanted), out.zipped());
      out.check(in, wanted);

      const Positions places = stable_order(n, [&](auto i, auto j) { return in.longs[i] < in.longs[j]; });
      const Columns spread(n, true);
      scatter(ctx, in.zipped(), ctx.buffer(places), spread.zipped());
      spread.check(in, stable_order(n, [&](auto i, auto j) { return places[i] < places[j]; }));
    }
  }

  TEST_CASE("sort_by_key of a zip and argsort are stable") {
    const Context& ctx = shared_context();
    for (const std::size_t n : few_lengths("sort_by_key")) {
      INFO(n, " elements");
      const auto keys = small_values<std::int32_t>(n, 1000);
      const auto on_device = ctx.buffer(keys);
      const Fenced<std::uint32_t> falling(n);
      argsort(ctx, on_device, falling.inside, descending);
      CHECK_SAME(falling.inside.read(), stable_order(n, [&](auto i, auto j) { return keys[i] > keys[j]; }));
      CHECK(falling.is_intact());
      CHECK_SAME(on_device.read(), keys);

      const Columns values(n);
      sort_by_key(ctx, on_device, values.zipped());
      const Positions rising = stable_order(n, [&](auto i, auto j) { return keys[i] < keys[j]; });
      CHECK_SAME(on_device.read(), gathered(keys, rising));
      values.check(values, rising);
    }
  }

  TEST_CASE("the sorts move a zip of numbers in rows of any length, as far as a count") {
    const Context& ctx = shared_context();
    const std::size_t n = few_lengths("sort_by_key").back();
    const auto keys = small_values<std::int32_t>(n, 1000);
    const auto sorts_rows = [&]<class A, class B>(A, B, std::size_t count, bool compares) {
      INFO("rows of ", sizeof(A), " and ", sizeof(B), " bytes, ", count, " of ", n);
      const auto firsts = random_bits<A>(n, 1);
      const auto seconds = random_bits<B>(n, 2);
      const Fenced<A> a(n);
      const Fenced<B> b(n);
      a.inside.write(firsts);
      b.inside.write(seconds);
      const auto sort = [&](const auto& front) {
        const auto values = zip(a.inside, b.inside);
        compares ? stable_sort_by_key(ctx, front, values, "a < b") : sort_by_key(ctx, front, values);
      };
      const auto on_device = ctx.buffer(keys);
      count == n ? sort(on_device) : sort(on_device.first(ctx.buffer(std::vector<std::uint64_t>{count})));
      Positions order = stable_order(count, [&](auto i, auto j) { return keys[i] < keys[j]; });
      while (order.size() < n) order.push_back(static_cast<std::uint32_t>(order.size()));
      CHECK_SAME(on_device.read(), gathered(keys, order));
      CHECK_SAME(a.inside.read(), gathered(firsts, order));
      CHECK_SAME(b.inside.read(), gathered(seconds, order));
      CHECK((a.is_intact() && b.is_intact()));
    };
    sorts_rows(std::uint8_t{}, std::int16_t{}, n, false);
    sorts_rows(std::int32_t{}, std::uint32_t{}, n / 3, false);
    sorts_rows(std::uint8_t{}, std::int64_t{}, n / 3, false);
    sorts_rows(std::uint16_t{}, std::int32_t{}, n, true);
  }

  TEST_CASE("stable_sort_by_key keeps the order of keys that its comparison finds equal") {
    const Context& ctx = shared_context();
    for (const std::size_t n : few_lengths("merge_sort")) {
      INFO(n, " elements");
      const auto keys = random_bits<Sprite>(n, 5);
      const auto on_device = ctx.buffer(keys);
      const Columns values(n);
      stable_sort_by_key(ctx, on_device, values.zipped(), "a.depth / step < b.depth / step", let("step", 700));
      const Positions order =
          stable_order(n, [&](auto i, auto j) { return keys[i].depth / 700 < keys[j].depth / 700; });
      CHECK_SAME(on_device.as<std::uint8_t>().read(), ctx.buffer(gathered(keys, order)).as<std::uint8_t>().read());
      values.check(values, order);
    }
  }

  TEST_CASE("stable_sort only permutes, whatever its comparison says") {
    const Context& ctx = shared_context();
    // The last two are no orders. One of them fails only between long runs.
    const char* comparison =
        "way == 0 ? a >> 20 < b >> 20 : way == 1 ? (a * 0x9E3779B9U ^ b) * 0x85EBCA6BU >> 31 : a % 9973 != 0 && b % "
        "9973 != 0 && a < b";
    auto sizes = few_lengths("merge_sort");
    sizes.push_back(2 * sizes.back());
    for (const std::size_t n : sizes) {
      for (const int way : {0, 1, 2}) {
        INFO(n, " elements, way ", way);
        auto expected = random_values<std::uint32_t>(n);
        const Fenced<std::uint32_t> keys(n);
        keys.inside.write(expected);
        stable_sort(ctx, keys.inside, comparison, let("way", way));
        auto got = keys.inside.read();
        if (way != 0) std::ranges::sort(got);
        std::ranges::stable_sort(expected, {}, [&](std::uint32_t x) { return way == 0 ? x >> 20 : x; });
        CHECK_SAME(got, expected);
        CHECK(keys.is_intact());
      }
    }
  }

  TEST_CASE("remove_if moves rows of unlike numbers, whether or not its predicate reads other positions") {
    const Context& ctx = shared_context();
    for (const std::size_t n : few_lengths("remove")) {
      for (const bool looks_around : {false, true}) {
        INFO(n, " elements, looking around: ", looks_around);
        const Columns data(n);
        const auto shorts = random_values<std::int16_t>(n);
        const auto third = ctx.buffer(shorts);
        const auto rows = zip(data.a.inside, data.b.inside, third);
        const Positions kept =
            positions_where(n, [&](auto i) { return data.bytes[looks_around ? n - 1 - i : i] >= 85; });
        CHECK(kept.size() == (looks_around ? remove_if(ctx, rows, "all[n - 1 - i] < 85", let("all", data.a.inside),
                                                       let("n", std::uint64_t{n}))
                                           : remove_if(ctx, rows, "m < 85", each("m", data.a.inside))));
        const auto check_one = [&](const auto& device, auto expected) {
          std::ranges::copy(gathered(expected, kept), expected.begin());
          CHECK_SAME(device.read(), expected);
        };
        check_one(data.a.inside, data.bytes);
        check_one(data.b.inside, data.longs);
        check_one(third, shorts);
        CHECK((data.a.is_intact() && data.b.is_intact()));
      }
    }
  }

  TEST_CASE("unique_by_key keeps the first of each run") {
    const Context& ctx = shared_context();
    for (const std::size_t n : few_lengths("unique")) {
      INFO(n, " elements");
      const auto keys = small_values<std::int32_t>(n, 4);
      const Positions firsts = positions_where(n, [&](auto i) { return i == 0 || keys[i] / 2 != keys[i - 1] / 2; });
      const Columns in(n);
      const Columns out(n, true);
      const Fenced<std::int32_t> out_keys(n);
      REQUIRE(unique_by_key(ctx, ctx.buffer(keys), in.zipped(), out_keys.inside, out.zipped(), "a / 2 == b / 2") ==
              firsts.size());
      CHECK_SAME(out_keys.inside.view(0, firsts.size()).read(), gathered(keys, firsts));
      CHECK(out_keys.is_intact());
      out.check(in, firsts);
    }
  }

  TEST_CASE("for_each runs its statements once for each position") {
    const Context& ctx = shared_context();
    for (const std::size_t n : few_lengths("for_each")) {
      INFO(n, " elements");
      const auto force = small_values<std::int32_t>(n, 100, 3);
      Columns state(n);
      for_each(ctx, n, "v += f; if (v % 2) p ^= v * step + i;", update("p", state.b.inside),
               update("v", state.a.inside), each("f", ctx.buffer(force)), let("step", 7));
      for (std::size_t i = 0; i < n; ++i) {
        state.bytes[i] = static_cast<std::uint8_t>(state.bytes[i] + force[i]);
        if (state.bytes[i] % 2 != 0) state.longs[i] ^= state.bytes[i] * std::int64_t{7} + static_cast<std::int64_t>(i);
      }
      state.check(state, {});
    }
  }

  TEST_CASE("find_if gives the first position, or none") {
    const Context& ctx = shared_context();
    for (const std::size_t n : few_lengths("find")) {
      const auto values = small_values<std::int32_t>(n, 5);
      const auto data = ctx.buffer(values);
      const auto position = poisoned<std::uint64_t>(ctx, 1);
      for (const std::size_t from : {std::size_t{0}, n / 3, n - std::min<std::size_t>(n, 9), n}) {
        INFO(n, " elements, from ", from);
        const auto first = std::find(values.data() + from, values.data() + n, 3) - values.data();
        const auto found = find_if(ctx, data, "x == 3 && i >= from", let("from", std::int64_t(from)));
        CHECK(found.has_value() == std::cmp_less(first, n));
        CHECK(found.value_or(n) == first);
        find_if_into(ctx, data, position, "x == 3 && i >= from", let("from", std::int64_t(from)));
        CHECK(position.read()[0] == first);
      }
    }
  }
}

TEST_SUITE("keyed-once") {
  TEST_CASE("stable_sort and argsort take every kind of number") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      const auto keys = small_values<T>(20'011, 120);
      const auto positions = poisoned<std::int64_t>(ctx, keys.size());
      const auto data = ctx.buffer(keys);
      argsort(ctx, lazy<T>(data, "120 - x"), positions);
      const Positions falling = stable_order(keys.size(), [&](auto i, auto j) { return keys[i] > keys[j]; });
      CHECK_SAME(positions.read(), std::vector<std::int64_t>(falling.begin(), falling.end()));
      stable_sort(ctx, data, "(int)a % 7 < (int)b % 7");
      CHECK_SAME(data.read(), gathered(keys, stable_order(keys.size(), [&](auto i, auto j) {
                                         return static_cast<int>(keys[i]) % 7 < static_cast<int>(keys[j]) % 7;
                                       })));
    });
  }

  TEST_CASE("a view of a lazy input keeps its positions, and ends where the input does") {
    const Context& ctx = shared_context();
    const auto values = random_values<std::uint32_t>(5000);
    const auto inner = lazy<std::uint32_t>(ctx.buffer(values), "x + i");
    const Lazy<std::uint32_t> part = lazy<std::uint32_t>(inner, inner, "a + b + i").view(1001, 3000).view(2, 2500);
    const Input<std::uint32_t>& input = part;
    REQUIRE(input.size() == 2500);
    const auto out = poisoned<std::uint32_t>(ctx, 2500);
    store(ctx, part, out);
    std::vector<std::uint32_t> expected;
    for (std::uint32_t i = 1003; i < 3503; ++i) expected.push_back(2 * values[i] + 3 * i);
    CHECK_SAME(out.read(), expected);
    check_error<ArgumentError>([&] { part.view(1, 2500); }, {"past the end", "2500"});
  }

  TEST_CASE("halves keep their bits through stable_sort, and for_each rounds them once") {
    const Context& ctx = shared_context();
    // These are the finite numbers that are not negative, whose bits are in their order.
    const auto bits = small_values<std::uint16_t>(9001, 0x7800);
    const auto data = ctx.buffer(bits);
    stable_sort(ctx, data.as<Half>(), "(a < 1) > (b < 1)");
    auto expected = bits;
    std::stable_partition(expected.begin(), expected.end(), [](std::uint16_t half) { return half < 0x3C00; });
    CHECK_SAME(data.read(), expected);
    for_each(ctx, bits.size(), "h *= 1e6f; h *= -1e-6f;", update("h", data.as<Half>()));
    for (std::uint16_t& half : expected) half |= 0x8000;
    CHECK_SAME(data.read(), expected);
  }

  TEST_CASE("statements may break, but not return") {
    const Context& ctx = shared_context();
    const auto data = ctx.buffer(std::vector{1, 2, 3});
    for_each(ctx, 3, "p += 10; if (i == 1) break; p += 100;", update("p", data));
    check_error<ArgumentError>([&] { for_each(ctx, 3, "p = 0; return;", update("p", data)); }, {"return", "break"});
    check_error<ArgumentError>([&] { for_each(ctx, 3, "p = 0;", each("p", data)); }, {"update"});
    CHECK_SAME(data.read(), std::vector{111, 12, 113});
  }

  TEST_CASE("a zip takes sixteen arrays, lazy inputs and views at any offset") {
    const Context& ctx = shared_context();
    constexpr std::size_t n = 3001;
    const auto values = random_values<std::uint16_t>(16 * n);
    const auto in = ctx.buffer(values);
    const auto out = poisoned<std::uint16_t>(ctx, 16 * n);
    const auto parts = [&]<std::size_t... K>(const auto& whole, std::index_sequence<K...>) {
      return zip(whole.view(K * n, n)...);
    };
    const auto sixteen = std::make_index_sequence<16>();
    REQUIRE(copy_if(ctx, parts(in, sixteen), parts(out, sixteen), "i % 3 == 0") == (n + 2) / 3);
    auto expected = poison<std::uint16_t>(16 * n);
    for (std::size_t k = 0; k < 16; ++k)
      for (std::size_t i = 0; i < n; i += 3) expected[k * n + i / 3] = values[k * n + i];
    CHECK_SAME(out.read(), expected);

    const auto two = std::make_index_sequence<2>();
    gather(ctx, parts(lazy<std::uint16_t>(in, "x + i"), two), lazy<int>(n, "3000 - i"), parts(out, two));
    for (std::size_t i = 0; i < 2 * n; ++i) {
      const std::size_t origin = i / n * n + n - 1 - i % n;
      expected[i] = static_cast<std::uint16_t>(values[origin] + origin);
    }
    CHECK_SAME(out.read(), expected);
  }

  TEST_CASE("arrays that overlap unsafely or differ in length are refused before any data changes") {
    const Context& ctx = shared_context();
    const auto values = random_values<std::int32_t>(400);
    const auto all = ctx.buffer(values);
    const auto x = all.view(0, 100);
    const auto y = all.view(100, 100);
    const auto z = all.view(200, 100);
    const auto w = all.view(300, 100);
    const auto across = all.view(150, 100);
    const auto fewer = all.view(300, 99);
    const auto refused = [&](const std::string& call, const std::string& cause, const std::function<void()>& run) {
      INFO(call);
      check_error<ArgumentError>(run, {call, cause});
      CHECK_SAME(all.read(), values);
    };
    refused("copy_if", "overlap", [&] { copy_if(ctx, zip(x, y), zip(w, across), "i > 4"); });
    refused("copy_if", "overlap", [&] { copy_if(ctx, zip(x, y), zip(w, w), "i > 4"); });
    refused("copy_if", "99", [&] { copy_if(ctx, zip(x, y), zip(z, fewer), "i > 4"); });
    refused("copy_if", "lazy", [&] { copy_if(ctx, zip(x, y), zip(z, lazy<int>(w, "x")), "i > 4"); });
    refused("remove_if", "overlap", [&] { remove_if(ctx, zip(y, across), "i > 4"); });
    refused("remove_if", "99", [&] { remove_if(ctx, zip(y, fewer), "i > 4"); });
    refused("gather", "overlap", [&] { gather(ctx, x, lazy<int>(100, "99 - i"), x); });
    refused("sort_by_key", "overlap", [&] { sort_by_key(ctx, x, zip(y, x)); });
    refused("sort_by_key", "99", [&] { sort_by_key(ctx, fewer, zip(x, y)); });
    refused("stable_sort_by_key", "overlap", [&] { stable_sort_by_key(ctx, y, across, "a < b"); });
    refused("argsort", "overlap", [&] { argsort(ctx, y, across); });
    refused("argsort", "99", [&] { argsort(ctx, x, fewer); });
    refused("unique_by_key", "overlap", [&] { unique_by_key(ctx, x, y, z, z); });
    refused("for_each", "overlap", [&] { for_each(ctx, 100, "p += q;", update("p", y), each("q", across)); });
    refused("for_each", "overlap", [&] { for_each(ctx, 100, "p += q[0];", update("p", y), let("q", y)); });
    refused("for_each", "99", [&] { for_each(ctx, 100, "p += 1;", update("p", fewer)); });
    refused("for_each", "-1", [&] { for_each(ctx, -1, "p += 1;", update("p", x)); });
    refused("transform", "update", [&] { transform(ctx, x, y, "p += 1", update("p", z)); });
  }
}
