#include <cmath>

#include "algorithms/cases.hpp"

using namespace testing;

namespace {

/// Runs `body(first, second)` on sorted inputs of even and uneven lengths, with few and with many repeats.
template <class T, class Body>
void for_sorted_pairs(std::string_view algorithm, const Body& body) {
  for (const std::size_t n : few_lengths(algorithm)) {
    for (const std::size_t left : {std::size_t{0}, n / 50, n / 2, n}) {
      for (const unsigned limit : {1U, 7U, static_cast<unsigned>(n / 2 + 1), 1U << 30}) {
        auto first = small_values<T>(left, limit, 1);
        auto second = small_values<T>(n - left, limit, 2);
        std::ranges::sort(first);
        std::ranges::sort(second);
        INFO(left, " and ", n - left, " elements below ", limit);
        body(first, second);
      }
    }
  }
}

WAVECL_STRUCT(Tagged, int key, tag;);

}  // namespace

TEST_SUITE("keyed") {
  TEST_CASE("lower_bound and upper_bound agree with the standard library") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for_sorted_pairs<T>("search", [&](const std::vector<T>& sorted, std::vector<T> queries) {
        std::ranges::shuffle(queries, std::mt19937(3));
        std::vector<std::uint32_t> lower;
        std::vector<std::int64_t> upper;
        for (const T query : queries) {
          lower.push_back(std::ranges::lower_bound(sorted, query) - sorted.begin());
          upper.push_back(std::ranges::upper_bound(sorted, query) - sorted.begin());
        }
        const auto narrow = poisoned<std::uint32_t>(ctx, queries.size());
        const auto wide = poisoned<std::int64_t>(ctx, queries.size());
        lower_bound(ctx, ctx.buffer(sorted), ctx.buffer(queries), narrow);
        upper_bound(ctx, ctx.buffer(sorted), ctx.buffer(queries), wide);
        CHECK_SAME(narrow.read(), lower);
        CHECK_SAME(wide.read(), upper);
      });
    });
  }

  TEST_CASE("merge_by_key is stable, and takes lazy values") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for_sorted_pairs<T>("merge", [&](const std::vector<T>& first, const std::vector<T>& second) {
        std::vector<T> all = first;
        all.insert(all.end(), second.begin(), second.end());
        std::vector<std::uint32_t> order(all.size());
        std::iota(order.begin(), order.end(), 0);
        std::inplace_merge(order.data(), order.data() + first.size(), order.data() + order.size(),
                           [&](std::uint32_t a, std::uint32_t b) { return all[a] < all[b]; });
        const auto keys = poisoned<T>(ctx, all.size());
        const auto values = poisoned<std::uint32_t>(ctx, all.size());
        merge_by_key(ctx, ctx.buffer(first), ctx.buffer(second), lazy<std::uint32_t>(first.size(), "i"),
                     lazy<std::uint32_t>(second.size(), "start + i", let("start", std::uint64_t{first.size()})), keys,
                     values);
        CHECK_SAME(values.read(), order);
        CHECK_SAME(keys.read(), gathered(all, order));
      });
    });
  }

  TEST_CASE("the set operations take the very elements that the standard library takes") {
    const Context& ctx = shared_context();
    for_sorted_pairs<int>("sets", [&](const std::vector<int>& first_keys, const std::vector<int>& second_keys) {
      int tag = 0;
      const auto tagged = [&](const std::vector<int>& keys) {
        std::vector<Tagged> elements(keys.size());
        std::ranges::transform(keys, elements.begin(), [&](int key) { return Tagged{key, ++tag}; });
        return elements;
      };
      const auto a = tagged(first_keys);
      const auto b = tagged(second_keys);
      const auto first = ctx.buffer(a);
      const auto second = ctx.buffer(b);
      const auto check = [&](const auto& standard, const auto& ours) {
        auto expected = poison<Tagged>(a.size() + b.size());
        const auto out = ctx.buffer(expected);
        const std::size_t count =
            standard(a, b, expected.data(), std::less(), &Tagged::key, &Tagged::key).out - expected.data();
        CHECK(ours(out) == count);
        CHECK_SAME(out.read(), expected);
      };
      const char* before = "a.key < b.key";
      check(std::ranges::set_union, [&](const auto& out) { return set_union(ctx, first, second, out, before); });
      check(std::ranges::set_intersection,
            [&](const auto& out) { return set_intersection(ctx, first, second, out, before); });
      check(std::ranges::set_difference, [&](const auto& out) {
        const auto count = poisoned<std::uint64_t>(ctx, 1);
        set_difference_into(ctx, first, second, out, count, before);
        return count.read()[0];
      });
    });
  }

  TEST_CASE("inputs that are not sorted touch nothing outside the outputs") {
    const Context& ctx = shared_context();
    const std::size_t n = few_lengths("sets").back() / 2;
    for (const unsigned limit : {2U, 1000U}) {
      const auto a = ctx.buffer(small_values<int>(2 * n, limit, 1));
      const auto b = ctx.buffer(small_values<int>(2 * n, limit, 2));
      const Fenced<Tagged> common(n / 4);
      CHECK(set_intersection(ctx, a.as<Tagged>(), b.as<Tagged>().view(0, n / 4), common.inside, "a.key < b.key") <=
            n / 4);
      const Fenced<int> keys(4 * n);
      const Fenced<std::uint32_t> values(4 * n);
      merge_by_key(ctx, a, b, lazy<std::uint32_t>(2 * n, "i"),
                   lazy<std::uint32_t>(2 * n, "start + i", let("start", std::uint64_t{0})), keys.inside, values.inside);
      CHECK(std::ranges::max(values.inside.read()) < 2 * n);
      lower_bound(ctx, a, keys.inside, values.inside);
      CHECK(std::ranges::max(values.inside.read()) <= 2 * n);
      CHECK((common.is_intact() && keys.is_intact() && values.is_intact()));
    }
  }

  TEST_CASE("top_k gives the start of a stable sort") {
    const Context& ctx = shared_context();
    for_types([&]<class T>() {
      for (const std::size_t n : few_lengths("top_k")) {
        auto rising = random_values<T>(n);
        std::ranges::sort(rising);
        for (const std::vector<T>& values : {random_values<T>(n), small_values<T>(n, 3), rising}) {
          const auto in = ctx.buffer(values);
          std::vector<std::uint32_t> order(n);
          for (const std::size_t k : {std::min<std::size_t>(n, 1), std::min<std::size_t>(n, 4), n / 3, n}) {
            INFO(k, " of ", n);
            const bool least = (k + n) % 3 == 0;
            order.resize(n);
            std::iota(order.begin(), order.end(), 0);
            std::ranges::stable_sort(order, [&](std::uint32_t a, std::uint32_t b) {
              return least ? values[a] < values[b] : values[b] < values[a];
            });
            order.resize(k);
            const Fenced<T> best(k);
            const auto positions = poisoned<std::uint32_t>(ctx, k);
            least ? top_k(ctx, in, k, best.inside, positions, ascending) : top_k(ctx, in, k, best.inside, positions);
            CHECK_SAME(positions.read(), order);
            CHECK_SAME(best.inside.read(), gathered(values, order));
            CHECK(best.is_intact());
          }
        }
      }
    });
  }
}

TEST_SUITE("keyed-once") {
  TEST_CASE("sorted floats are in the order of sort, with NaN the greatest and both zeros equal") {
    const Context& ctx = shared_context();
    const auto falling = ctx.buffer(std::vector<float>{NAN, 2, 0.0F, -1});
    const auto others = ctx.buffer(std::vector<float>{NAN, INFINITY, -0.0F});
    const auto out = poisoned<float>(ctx, 7);
    merge(ctx, falling, others, out, descending);
    CHECK_SAME(out.read(), {NAN, NAN, INFINITY, 2, 0.0F, -0.0F, -1});
    const auto positions = poisoned<int>(ctx, 3);
    lower_bound(ctx, ctx.buffer(std::vector<float>{-1, 0.0F, 2, NAN}), others, positions);
    CHECK_SAME(positions.read(), {3, 3, 1});
    top_k(ctx, lazy<float>(falling, "-x"), 3, out, positions, ascending);
    CHECK_SAME(positions.read(), {1, 2, 3});
  }

  TEST_CASE("a set operation's short output must hold the result") {
    const Context& ctx = shared_context();
    const auto evens = lazy<int>(6, "2 * i");
    const auto threes = lazy<int>(4, "3 * i");
    const auto out = poisoned<int>(ctx, 2);
    check_error<ArgumentError>([&] { set_difference(ctx, evens, threes, out); }, {"set_difference", "4 are needed"});
    CHECK_SAME(out.read(), poison<int>(2));
    CHECK(set_intersection(ctx, evens, threes, out) == 2);
    CHECK_SAME(out.read(), {0, 6});
  }

  TEST_CASE("what the host can see to be wrong with sorted inputs is refused") {
    const Context& ctx = shared_context();
    const auto in = ctx.buffer(std::vector{1, 2, 3, 4});
    const auto out = poisoned<int>(ctx, 8);
    const auto count = ctx.buffer<std::uint64_t>(1);
    const auto refuses = [](const auto& call, const char* cause) { check_error<ArgumentError>(call, {cause}); };
    refuses([&] { merge(ctx, in, in, out.view(0, 7)); }, "8 are needed");
    refuses([&] { merge(ctx, in, out.view(4, 4), out); }, "overlaps");
    refuses([&] { merge(ctx, in, in, out, "a < b", descending); }, "both a comparison and");
    refuses([&] { merge(ctx, in.as<Tagged>(), in.as<Tagged>(), out.as<Tagged>()); }, "Tagged");
    refuses([&] { merge_by_key(ctx, in, in, in, in.view(0, 3), out, out); }, "4 second keys and 3 second values");
    refuses([&] { merge_by_key(ctx, in, in, in, in, out, out); }, "outputs overlap");
    refuses([&] { set_union_into(ctx, in, in, out.view(0, 7), count); }, "8 are needed");
    refuses([&] { lower_bound(ctx, lazy<int>(1L << 31, "0"), in, out); }, "2,147,483,648");
    refuses([&] { top_k(ctx, in, 5, out, count); }, "k is 5");
    refuses([&] { top_k(ctx, in, 2, out, count); }, "2 are needed");
    refuses([&] { top_k(ctx, in, 2, out, out); }, "outputs overlap");
    CHECK_SAME(out.read(), poison<int>(8));
  }
}
