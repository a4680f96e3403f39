// The type-erased calls, with what the templates would not compile.

#include <thread>

#include "algorithms/cases.hpp"
#include "algorithms/core/formula.hpp"
#include "algorithms/core/strategy.hpp"

using namespace testing;

namespace {

namespace erased = detail::erased;
using detail::input_of, detail::Source;

WAVECL_STRUCT(Weighed, float weight; int id;);
WAVECL_STRUCT(TwoInts, int first; int second;);
struct Undeclared {
  int first;
  int second;
};

/// Whether the call gets past the checks of types. It may still be refused for another reason.
bool takes_types(const std::function<void()>& call) {
  try {
    call();
  } catch (const ArgumentError& error) {
    return std::string_view(error.what()).find("the elements of `") == std::string_view::npos;
  }
  return true;
}

/// Each call takes an empty buffer of `T` in some place just where its template compiles for that.
template <class T>
void check_against_concepts() {
  INFO("type ", type_of<T>().name());
  const Context& ctx = shared_context();
  const Buffer<T> typed;
  const Buffer<int> ints;
  const Source x = input_of(typed);
  const Source other = input_of(ints);
  std::size_t count = 0;
  const detail::Count waited{nullptr, &count};
  const Segments rows = by_length(4);
  const Weights mask = Weights::five_point_mean();
  const std::vector<std::size_t> shape{0};
#define AGREES(erased_call, template_call) \
  CHECK_MESSAGE(                           \
      takes_types([&] { erased::erased_call; }) == requires { wavecl::template_call; }, #template_call)
  AGREES(reduce(ctx, x, x, {}), reduce_into(ctx, typed, typed));
  AGREES(reduce(ctx, x, other, {}), reduce_into(ctx, typed, ints));
  AGREES(reduce_axis(ctx, x, x, shape, 0, {}), reduce_axis(ctx, typed, typed, shape, 0));
  AGREES(reduce_axis(ctx, other, x, shape, 0, {}), reduce_axis(ctx, ints, typed, shape, 0));
  AGREES(extremum(ctx, x, input_of(Buffer<std::uint64_t>()), true, {}), argmax(ctx, typed));
  AGREES(extremum(ctx, other, x, false, {}), argmin_into(ctx, ints, typed));
  AGREES(store(ctx, x, other, {}), store(ctx, typed, ints));
  AGREES(transform(ctx, {&x, 1}, other, "1", {}), transform(ctx, typed, ints, "1"));
  AGREES(reverse(ctx, x, other, {}), reverse(ctx, typed, ints));
  AGREES(scan(ctx, x, x, false, {}), inclusive_scan(ctx, typed, typed));
  AGREES(scan(ctx, x, other, false, {}), inclusive_scan(ctx, typed, ints));
  AGREES(select(ctx, x, other, waited, "1", false, {}), copy_if(ctx, typed, ints, "1"));
  AGREES(select(ctx, other, other, {&x.buffer}, "1", true, {}), partition_into(ctx, ints, ints, typed, "1"));
  AGREES(sort(ctx, x, {}), sort(ctx, typed));
  AGREES(sort_by_key(ctx, x, other, {}), sort_by_key(ctx, typed, ints));
  AGREES(sort_by_key(ctx, other, x, {}), sort_by_key(ctx, ints, typed));
  AGREES(quicksort(ctx, x, "0", {}), quicksort(ctx, typed, "0"));
  AGREES(sliding(ctx, x, x, 1, true, {}), sliding_mean(ctx, typed, typed, 1));
  AGREES(stencil(ctx, x, x, {0, 0}, mask, Boundary::wrap, {}),
         stencil(ctx, typed, typed, {0, 0}, mask, Boundary::wrap));
  AGREES(reduce_segments(ctx, x, rows, x, {}), reduce_segments(ctx, typed, rows, typed));
  AGREES(reduce_segments(ctx, x, rows, other, {}), reduce_segments(ctx, typed, rows, ints));
  AGREES(reduce_segments(ctx, other, {Segments::Kind::offsets, x}, other, {}), by_offsets(typed));
  AGREES(reduce_segments(ctx, other, {Segments::Kind::keys, x}, other, {}), by_key(typed));
  AGREES(reduce_by_key(ctx, x, other, x, other, waited, {}), reduce_by_key(ctx, typed, ints, typed, ints));
  AGREES(reduce_by_key(ctx, other, x, other, x, waited, {}), reduce_by_key(ctx, ints, typed, ints, typed));
  AGREES(reduce_by_key(ctx, other, other, x, other, waited, {}), reduce_by_key(ctx, ints, ints, typed, ints));
  AGREES(unique(ctx, x, x, waited, {}), unique(ctx, typed, typed));
  AGREES(histogram(ctx, x, other, {}), histogram(ctx, typed, ints));
  AGREES(histogram(ctx, other, x, {}), histogram(ctx, ints, typed));
  AGREES(reduce_by_index(ctx, x, other, other, {}), reduce_by_index(ctx, typed, ints, ints));
  AGREES(reduce_by_index(ctx, other, x, other, {}), reduce_by_index(ctx, ints, typed, ints));
  AGREES(scatter(ctx, other, x, other, {}), scatter(ctx, ints, typed, ints));
  AGREES(scatter(ctx, x, other, other, {}), scatter(ctx, typed, ints, ints));
  AGREES(search(ctx, x, x, other, false, {}), lower_bound(ctx, typed, typed, ints));
  AGREES(search(ctx, other, x, other, true, {}), upper_bound(ctx, ints, typed, ints));
  AGREES(search(ctx, other, other, x, true, {}), upper_bound(ctx, ints, ints, typed));
  AGREES(merge(ctx, x, x, x, nullptr, {}), merge(ctx, typed, typed, typed));
  const detail::MergedValues values{other, x, other};
  AGREES(merge(ctx, other, other, other, &values, {}), merge_by_key(ctx, ints, ints, ints, typed, ints, ints));
  AGREES(combine_sets(ctx, detail::SetOperation::set_union, other, x, other, waited, {}),
         set_union(ctx, ints, typed, ints));
  AGREES(top_k(ctx, x, 0, x, other, {}), top_k(ctx, typed, 0, typed, ints));
  AGREES(top_k(ctx, other, 0, other, x, {}), top_k(ctx, ints, 0, ints, typed));
  AGREES(select_arrays(ctx, {&x, 1}, {&other, 1}, waited, "1", false, {}), copy_if(ctx, zip(typed), zip(ints), "1"));
  AGREES(scatter_arrays(ctx, {&other, 1}, x, {&other, 1}, {}), scatter(ctx, zip(ints), typed, zip(ints)));
  AGREES(sort_arrays(ctx, x, {&other, 1}, {}), sort_by_key(ctx, typed, zip(ints)));
  AGREES(gather(ctx, {&x, 1}, other, {&other, 1}, {}), gather(ctx, typed, ints, ints));
  AGREES(gather(ctx, {&other, 1}, x, {&other, 1}, {}), gather(ctx, ints, typed, ints));
  AGREES(argsort(ctx, x, other, {}), argsort(ctx, typed, ints));
  AGREES(argsort(ctx, other, x, {}), argsort(ctx, ints, typed));
  AGREES(stable_sort(ctx, x, {}, "0", {}), stable_sort(ctx, typed, "0"));
  AGREES(unique_by_key(ctx, x, {&other, 1}, x, {&other, 1}, waited, {}), unique_by_key(ctx, typed, ints, typed, ints));
  AGREES(unique_by_key(ctx, other, {&x, 1}, other, {&other, 1}, waited, {}),
         unique_by_key(ctx, ints, typed, ints, ints));
#undef AGREES
}

}  // namespace

TEST_SUITE("runtime") {
  TEST_CASE("the erased calls take the types that the templates take, and no others") {
    []<class... T>() {
      (check_against_concepts<T>(), ...);
    }.
    operator()<int, unsigned, std::uint64_t, bool, float, Half, cl_int2, Weighed, Undeclared, std::array<int, 2>,
               std::byte>();
  }

  TEST_CASE("the erased calls refuse what only a template's form rules out, and leave the data") {
    const Context& ctx = shared_context();
    const auto values = random_values<float>(64);
    const auto data = ctx.buffer(values);
    const auto target = poisoned<float>(ctx, 64);
    const Source in = input_of(data);
    const Source out = input_of(target);
    const auto refuses = [](const std::function<void()>& call, std::initializer_list<std::string> parts) {
      check_error<ArgumentError>(call, parts);
    };
    refuses([&] { erased::reduce(ctx, in, input_of(target.as<int>()), {}); }, {"reduce", "`result` are int", "float"});
    refuses([&] { erased::store(ctx, input_of(data.as<bool>()), input_of(target.as<std::uint8_t>()), {}); }, {"bool"});
    refuses([&] { erased::store(ctx, input_of(data.as<Weighed>()), input_of(target.as<TwoInts>()), {}); }, {"Weighed"});
    refuses([&] { erased::store(ctx, in, input_of(lazy<float>(target, "x")), {}); }, {"`out` is a lazy input"});
    refuses([&] { erased::store(ctx, {in.element, 65, data}, out, {}); }, {"`in` is said to have 65"});
    refuses([&] { erased::store(ctx, {in.element, 64, data.as<int>()}, out, {}); }, {"holds something else"});
    refuses([&] { erased::reverse(ctx, {{{Scalar::f32, 5, 1, 20}}}, out, {}); }, {"none that a device has"});
    refuses([&] { erased::scan(ctx, in, out, true, {}); }, {"needs a start value"});
    refuses([&] { erased::scan(ctx, in, out, false, {.start = detail::host_value(1)}); }, {"does not take a start"});
    refuses(
        [&] {
          erased::scan(ctx, in, out, true, {.start = detail::HostValue{in.element, "ab"}});
        },
        {"not one float"});
    refuses([&] { erased::reduce(ctx, in, out, {.operation = sum, .expression = "a + b"}); }, {"two operations"});
    refuses([&] { erased::reduce(ctx, in, out, {.sort_order = descending}); }, {"does not take a sort order"});
    refuses([&] { erased::sort(ctx, out, {.expression = "a < b"}); }, {"sort", "does not take an optional expression"});
    refuses([&] { erased::select(ctx, in, out, {}, "x > 0", false, {}); }, {"copy_if", "count"});
    refuses([&] { erased::reduce_segments(ctx, in, {Segments::Kind::length, {}, 0}, out, {}); }, {"length is 0"});
    refuses([&] { erased::transform(ctx, {}, out, "1", {}); }, {"no input"});
    refuses([&] { erased::lazy(in.element, 0, std::array{in, in, in}, "a", {}); }, {"3 inputs"});
    const Binding lazy_table{Binding::Kind::table, "t", input_of(lazy<float>(data, "x"))};
    refuses([&] { erased::lazy(in.element, 4, {}, "t[0]", {&lazy_table, 1}); }, {"`t` is a lazy input"});
    refuses([&] { detail::make_layout({"S", "int a, b;"}, 8, {{0, 4, nullptr}}); }, {"layout of S"});
    refuses([&] { detail::make_layout({"S", "int a, b;"}, 8, {{0, 4, nullptr}, {6, 4, nullptr}}); }, {"8 bytes"});
    CHECK_SAME(data.read(), values);
    CHECK_SAME(target.read(), poison<float>(64));
  }

  TEST_CASE("a struct that is described at run time can be folded, and outlives its description") {
    const Context& ctx = shared_context();
    const auto describe = [] {
      const std::string name = "Weighed";
      const std::string members = "float weight; int id;";
      return detail::make_layout({name, members}, 8, {{0, 4, nullptr}, {4, 4, nullptr}});
    };
    const detail::ElementType element{{Scalar::record, 1, 1, 8}, false, describe()};
    CHECK(element == detail::element_of<Weighed>());
    const auto weights = random_values<float>(3000);
    const Source operand = input_of(ctx.buffer(weights));
    const auto result = poisoned<Weighed>(ctx, 1);
    erased::reduce(ctx, erased::lazy(element, 0, {&operand, 1}, "(Weighed){x, i}", {}), {element, 1, result},
                   {.expression = "a.weight > b.weight ? a : b", .start = detail::host_value(Weighed{-INFINITY, -1})});
    CHECK(result.read()[0].id == std::ranges::max_element(weights) - weights.begin());
  }

  TEST_CASE("formulas share a shape only if they differ in nothing but their values") {
    const Buffer<int> ints;
    const auto shape = [](const auto& input) { return input_of(input).formula->shape->key; };
    const auto first = shape(lazy<int>(ints, "x + k", let("k", 1)));
    CHECK(first == shape(lazy<int>(Buffer<int>(), "x + k", let("k", 2))));
    const std::set all{first,
                       shape(lazy<int>(ints, "x - k", let("k", 1))),
                       shape(lazy<long>(ints, "x + k", let("k", 1))),
                       shape(lazy<int>(ints, "x + k", let("k", 1U))),
                       shape(lazy<int>(ints, "x + k", let("j", 1))),
                       shape(lazy<int>(ints, "x + k", let("k", ints))),
                       shape(lazy<int>(ints, "x + k", each("k", ints))),
                       shape(lazy<int>(ints, "x + k", code("k"))),
                       shape(lazy<int>(ints.as<float>(), "x + k", let("k", 1))),
                       shape(lazy<int>(0, "x + k", each("x", ints), let("k", 1)))};
    CHECK(all.size() == 10);
  }

  TEST_CASE("a lazy input that is used twice, and two of one shape, each give their own values") {
    const Context& ctx = shared_context();
    const auto numbers = ctx.buffer(std::vector{1, 2, 3});
    const auto scaled = [&](int k) { return lazy<int>(numbers, "x * k", let("k", k)); };
    const auto twice = scaled(10);
    CHECK(reduce(ctx, lazy<int>(twice, twice, "a + b")) == 120);
    CHECK(reduce(ctx, lazy<int>(twice, scaled(100), "a + b")) == 660);
    CHECK(reduce(ctx, lazy<int>(twice, twice, "a + b")) == 120);
  }
}

TEST_SUITE("host") {
  TEST_CASE("an intern table finds what threads add, and keeps a bounded number") {
    detail::InternTable<std::uint64_t, 8> table;
    // All keys start in two slots.
    const auto key = [](std::uint64_t k) { return detail::Fingerprint{k % 2, k}; };
    std::atomic<int> wrong{0};
    {
      std::array<std::jthread, 3> threads;
      for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
          for (std::uint64_t k = 0; k < 8; ++k) {
            table.add(key(k), std::make_shared<std::uint64_t>(k), true);
            const auto found = table.find(key(k));
            wrong += found && *found == k ? 0 : 1;
          }
        });
      }
    }
    CHECK(wrong == 0);
    for (std::uint64_t k = 8; k < 1000; ++k) {
      CHECK(!table.find(key(k)));
      table.add(key(k), std::make_shared<std::uint64_t>(k), true);
      CHECK(*table.find(key(k)) == k);
    }
    CHECK(table.size() <= 16);
    CHECK(*table.find(key(7)) == 7);
  }
}
