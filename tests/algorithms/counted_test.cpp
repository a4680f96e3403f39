// Past its count, each array holds an index that no table has. So an element that is evaluated there is a bad read.

#include <numeric>

#include "algorithms/cases.hpp"

using namespace testing;

namespace {

using Keys = std::vector<std::uint32_t>;
constexpr std::uint32_t stale = 0x7EEEEEEE;
constexpr std::uint32_t distinct = 1000;

/// Random numbers below `distinct`, of which the first `n` count.
struct Live {
  Live(std::size_t capacity, std::uint64_t stated, std::uint64_t seed = 1)
      : n(std::min<std::uint64_t>(stated, capacity)),
        values(small_values<std::uint32_t>(n, distinct, seed)),
        count(ctx.buffer(std::vector<std::uint64_t>{7, stated}).view(1, 1)),
        fenced(capacity),
        data(fenced.inside.first(count)) {
    Keys identity(distinct);
    std::iota(identity.begin(), identity.end(), 0);
    table = ctx.buffer(identity);
    upload();
  }

  void upload() const { fenced.inside.write(padded(values)); }
  void sort() {
    std::ranges::sort(values);
    upload();
  }
  Keys padded(Keys front) const {
    front.resize(data.size(), stale);
    return front;
  }
  Lazy<std::uint32_t> looked_up() const { return lazy<std::uint32_t>(data, "table[x]", let("table", table)); }
  void check_holds(const Keys& front) const {
    CHECK_SAME(fenced.inside.read(), padded(front));
    CHECK(fenced.is_intact());
  }
  /// The positions in the order of a stable sort by `key`.
  template <class Key>
  Keys ranked(const Key& key) const {
    Keys order(n);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return key(a) < key(b); });
    return order;
  }

  const Context& ctx = shared_context();
  std::size_t n;
  Keys values;
  Buffer<std::uint64_t> count;
  Fenced<std::uint32_t> fenced;
  Counted<std::uint32_t> data;
  Buffer<std::uint32_t> table;
};

/// `call` gets a poisoned output, of which it must write `expected` and no more.
template <class T, class Call>
void check_front(std::size_t capacity, std::vector<T> expected, const Call& call) {
  const Fenced<T> out(capacity);
  call(out.inside);
  const std::vector<T> rest = poison<T>(capacity - expected.size());
  expected.insert(expected.end(), rest.begin(), rest.end());
  CHECK_SAME(out.inside.read(), expected);
  CHECK(out.is_intact());
}

/// Capacities of one tile and of more than the groups take at once, with counts from none to past the end.
template <class Body>
void for_counts(const Body& body) {
  using Case = std::pair<std::size_t, std::uint64_t>;
  const bool on_cpu = shared_context().profile().kind == DeviceKind::cpu;
  const std::size_t great = real_gpu() ? 20'000'003 : on_cpu ? 4'500'007 : 300'007;
  std::vector<Case> cases{{200, 0},   {200, 1},      {200, 131},      {200, UINT64_MAX}, {great, 0},
                          {great, 3}, {great, 4096}, {great, 70'001}, {great, great - 5}};
  if (simulated()) cases = {{9001, 0}, {9001, 2503}};
  for (const Case& each : cases) {
    INFO("capacity ", each.first, ", count ", each.second);
    Live live(each.first, each.second);
    body(live);
  }
}

template <class Test>
Keys those_where(const Keys& values, const Test& test) {
  Keys kept;
  std::ranges::copy_if(values, std::back_inserter(kept), test);
  return kept;
}
bool is_odd(std::uint32_t x) { return x % 2 != 0; }

}  // namespace

TEST_SUITE("counted") {
  TEST_CASE("store, transform, reverse and for_each stop at the count") {
    for_counts([](const Live& live) {
      const Context& ctx = live.ctx;
      const std::size_t capacity = live.data.size();
      CHECK_SAME(live.data.read(), live.values);
      check_front(capacity, live.values, [&](const auto& out) { store(ctx, live.data, out); });
      check_front(capacity, live.values,
                  [&](const auto& out) { store(ctx, live.fenced.inside, out.first(live.count)); });
      check_front(capacity, live.values, [&](const auto& out) { transform(ctx, live.looked_up(), out, "x"); });
      Keys expected(live.values.rbegin(), live.values.rend());
      reverse(ctx, live.data, live.data);
      live.check_holds(expected);
      for_each(ctx, capacity, "v = table[v] + i;", update("v", live.data), let("table", live.table));
      for (std::uint32_t i = 0; i < live.n; ++i) expected[i] += i;
      live.check_holds(expected);
    });
  }

  TEST_CASE("folds, scans and searches take the count") {
    for_counts([](const Live& live) {
      const Context& ctx = live.ctx;
      const Keys& values = live.values;
      const auto in = live.looked_up();
      CHECK(reduce(ctx, in) == std::accumulate(values.begin(), values.end(), 0U));
      CHECK(reduce(ctx, in, minimum) == (values.empty() ? UINT32_MAX : std::ranges::min(values)));
      CHECK(argmax(ctx, in) == static_cast<std::size_t>(std::ranges::max_element(values) - values.begin()));
      const auto found = static_cast<std::size_t>(std::ranges::find(values, 999) - values.begin());
      CHECK(find_if(ctx, in, "x == 999") == (found < live.n ? std::optional(found) : std::nullopt));
      Keys sums(live.n);
      std::exclusive_scan(values.begin(), values.end(), sums.begin(), 5U);
      check_front(in.size(), sums, [&](const auto& out) { exclusive_scan(ctx, in, out, 5); });

      const auto bits = lazy<float>(in, "x % 2");
      std::vector<float> ones(live.n);
      std::transform_inclusive_scan(values.begin(), values.end(), ones.begin(), std::plus<float>(), is_odd, 0.0F);
      check_front(in.size(), ones, [&](const auto& out) { inclusive_scan(ctx, bits, out, reproducible); });
      for (const std::size_t window : {5, 301}) {
        if (window > in.size()) continue;
        std::vector<float> windows;
        for (std::size_t end = window; end <= live.n; ++end)
          windows.push_back(ones[end - 1] - (end == window ? 0 : ones[end - 1 - window]));
        check_front(in.size(), windows, [&](const auto& out) { sliding_sum(ctx, bits, out, window); });
      }
    });
  }

  TEST_CASE("selections take a count, and may replace it") {
    for_counts([](const Live& live) {
      const Context& ctx = live.ctx;
      const auto in = live.looked_up();
      const Keys odd = those_where(live.values, is_odd);
      const Keys even = those_where(live.values, std::not_fn(is_odd));
      check_front(in.size(), odd, [&](const auto& out) { CHECK(copy_if(ctx, in, out, "x % 2") == odd.size()); });
      check_front(odd.size(), odd, [&](const auto& out) { CHECK(copy_if(ctx, in, out, "x % 2") == odd.size()); });
      Keys both = odd;
      both.insert(both.end(), even.begin(), even.end());
      check_front(in.size(), both, [&](const auto& out) { CHECK(partition(ctx, in, out, "x % 2") == odd.size()); });
      Keys heads = live.values;
      heads.erase(std::unique(heads.begin(), heads.end()), heads.end());
      check_front(in.size(), heads, [&](const auto& out) { CHECK(unique(ctx, in, out) == heads.size()); });

      // The second predicate reads the data at other positions, so that takes a copy.
      const std::array bindings{each("k", in),
                                each("k", lazy<std::uint32_t>(in, "all[i] + 0 * x", let("all", live.fenced.inside)))};
      for (const Binding& key : bindings) {
        live.upload();
        live.count.write(std::array<std::uint64_t, 1>{live.n});
        Keys expected = live.values;
        std::ranges::copy(even, expected.begin());
        remove_if_into(ctx, zip(live.fenced.inside).first(live.count), live.count, "k % 2", key);
        CHECK(live.count.read()[0] == even.size());
        live.check_holds(expected);
      }
    });
  }

  TEST_CASE("the sorts leave what lies past the count") {
    for_counts([](const Live& live) {
      const Context& ctx = live.ctx;
      const Keys order = live.ranked([&](std::uint32_t i) { return live.values[i]; });
      const Keys sorted = gathered(live.values, order);
      const auto table = let("table", live.table);
      const auto sorts = [&](const auto& call) {
        live.upload();
        call();
        live.check_holds(sorted);
      };
      check_front(live.data.size(), order, [&](const auto& out) { argsort(ctx, live.looked_up(), out); });
      sorts([&] { sort(ctx, live.data); });
      sorts([&] { quicksort(ctx, live.data, "table[a] < table[b]", table); });
      check_front(live.data.size(), order, [&](const auto& out) {
        store(ctx, lazy<std::uint32_t>(live.data, "i"), out);
        sorts([&] { stable_sort_by_key(ctx, live.data, out, "table[a] < table[b]", table); });
      });

      live.upload();
      std::vector<std::uint8_t> bytes(live.values.begin(), live.values.end());
      std::ranges::sort(bytes);
      check_front(live.data.size(), bytes, [&](const auto& out) {
        transform(ctx, live.data, out, "(uchar)x");
        sort(ctx, out.first(live.count));
      });
      for (const std::size_t k : {1, 150}) {
        Keys best = order;
        best.resize(std::min(k, live.n));
        check_front(k, best, [&](const auto& positions) {
          check_front(k, gathered(live.values, best),
                      [&](const auto& out) { top_k(ctx, live.looked_up(), k, out, positions, ascending); });
        });
      }
    });
  }

  TEST_CASE("bins and positions are counted, and so is the room for them") {
    for_counts([](const Live& live) {
      const Context& ctx = live.ctx;
      const auto in = live.looked_up();
      for (const std::size_t bins : {900, 5000}) {
        Keys counts(bins);
        for (const std::uint32_t value : live.values) counts[std::min<std::size_t>(value, bins - 1)] += value < bins;
        check_front(bins, counts, [&](const auto& out) { histogram(ctx, in, out); });
      }
      Keys mixed(distinct);
      for (const std::uint32_t value : live.values) mixed[value] ^= value;
      check_front(distinct, mixed, [&](const auto& out) { reduce_by_index(ctx, in, in, out, "a ^ b", 0U); });

      check_front(in.size(), live.values, [&](const auto& out) { gather(ctx, live.table, live.data, out); });
      const auto all = lazy<std::uint32_t>(in.size(), "i");
      check_front(in.size(), live.values, [&](const auto& out) { gather(ctx, in, all, out); });
      check_front(in.size(), live.values, [&](const auto& out) { scatter(ctx, in, all, out); });
      check_front(in.size(), live.values,
                  [&](const auto& out) { scatter(ctx, live.fenced.inside, all, out.first(live.count)); });
    });
  }

  TEST_CASE("each sorted input has a count of its own") {
    for_counts([](Live& live) {
      const Context& ctx = live.ctx;
      Live other(live.data.size() / 2, live.n / 3, 2);
      live.sort();
      other.sort();
      const Keys& a = live.values;
      const Keys& b = other.values;
      const std::size_t capacity = live.data.size() + other.data.size();
      Keys places;
      for (const std::uint32_t query : b)
        places.push_back(static_cast<std::uint32_t>(std::ranges::lower_bound(a, query) - a.begin()));
      check_front(capacity, places,
                  [&](const auto& out) { lower_bound(ctx, live.looked_up(), other.looked_up(), out); });
      Keys merged;
      std::ranges::merge(a, b, std::back_inserter(merged));
      check_front(capacity, merged, [&](const auto& out) { merge(ctx, live.looked_up(), other.looked_up(), out); });
      Keys either;
      std::ranges::set_union(a, b, std::back_inserter(either));
      check_front(capacity, either,
                  [&](const auto& out) { set_union_into(ctx, live.looked_up(), other.looked_up(), out, other.count); });
      CHECK(other.count.read()[0] == either.size());
    });
  }

  TEST_CASE("segments end at the count, and offsets may have one") {
    for_counts([](Live& live) {
      const Context& ctx = live.ctx;
      const auto in = live.looked_up();
      const std::size_t length = live.n < 5000 ? 50 : 33'333;
      Keys sums((live.n + length - 1) / length);
      Keys running;
      for (std::size_t i = 0; i < live.n; ++i) running.push_back(sums[i / length] += live.values[i]);
      check_front(in.size(), sums, [&](const auto& out) { reduce_segments(ctx, in, by_length(length), out); });
      check_front(in.size(), running, [&](const auto& out) { inclusive_scan(ctx, in, out, by_length(length)); });
      const auto keys = lazy<std::uint32_t>(in.size(), "i / length", let("length", std::uint64_t{length}));
      check_front(in.size(), sums, [&](const auto& out) {
        CHECK(reduce_by_key(ctx, keys, in, ctx.buffer<std::uint32_t>(in.size()), out) == sums.size());
      });

      // The last of these segments lies past the elements, and the offsets after it decrease.
      Keys offsets;
      for (std::size_t s = 0; s < sums.size() + 2; ++s) offsets.push_back(static_cast<std::uint32_t>(s * length));
      const auto stated = ctx.buffer(std::vector<std::uint64_t>{offsets.size()});
      offsets.insert(offsets.end(), 3, 0);
      const Segments segments = by_offsets(ctx.buffer(offsets).first(stated));
      sums.push_back(0);
      check_front(offsets.size(), sums, [&](const auto& out) { reduce_segments(ctx, in, segments, out); });
      sort(ctx, live.data, segments);
      for (std::size_t first = 0; first < live.n; first += length)
        std::sort(live.values.data() + first, live.values.data() + std::min(first + length, live.n));
      live.check_holds(live.values);
      ctx.fill(stated, 0);
      check_front(offsets.size(), Keys(), [&](const auto& out) { reduce_segments(ctx, in, segments, out); });
    });
  }

  TEST_CASE("a result may replace the count that it was made with") {
    const Live live(simulated() ? 3000 : 300'000, simulated() ? 2000 : 200'000);
    reduce_into(live.ctx, lazy<std::uint64_t>(live.data, "x % 2"), live.count);
    CHECK(live.count.read()[0] == those_where(live.values, is_odd).size());
    find_if_into(live.ctx, live.data, live.count, "x > 1000");
    CHECK(live.count.read()[0] == those_where(live.values, is_odd).size());
  }

  TEST_CASE("counts that cannot be meant are refused before any data changes") {
    const Live live(100, 60);
    const Context& ctx = live.ctx;
    const Live other(100, 60);
    const auto longs = ctx.buffer<std::uint64_t>(100);
    const auto reals = ctx.buffer<float>(100);
    const auto refuses = [](const auto& call, const char* cause) { check_error<ArgumentError>(call, {cause}); };
    refuses([&] { sort_by_key(ctx, live.data, other.data); }, "different counts");
    refuses([&] { transform(ctx, live.data, other.data, "x"); }, "different counts");
    refuses([&] { lazy<int>(live.data, "x + y", each("y", other.data)); }, "different counts");
    refuses([&] { sort_by_key(ctx, live.fenced.inside.first(longs), longs); }, "count lies within");
    refuses([&] { copy_if(ctx, zip(live.data), zip(other.data), "i % 2"); }, "must be known beforehand");
    refuses(
        [&] {
          reduce_axis(ctx, reals.first(live.count), ctx.buffer<float>(10), {10, 10}, 0);
        },
        "must be known beforehand");
    refuses([&] { live.looked_up().view(1, 5); }, "Take the view before");
    refuses([&] { reals.first({}); }, "count is empty");
    refuses([&] { sort(ctx, live.fenced.inside.first(Context().buffer<std::uint64_t>(1))); },
            "another wavecl::Context");
    live.check_holds(live.values);
    other.check_holds(other.values);
  }
}
