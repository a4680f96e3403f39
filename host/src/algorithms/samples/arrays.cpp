// The samples of the algorithms on zips and on counted arrays, of for_each and of find_if.

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {

Sample gather_sample() {
  return {.name = "gather of a zip",
          .run =
              [](const Workspace& w) {
                const auto positions = lazy<std::uint32_t>(w.words(), "x % n", let("n", std::uint64_t{w.n}));
                wavecl::gather(w.ctx, zip(w.words(), w.reals), positions,
                               zip(w.out.as<std::uint32_t>(), w.extra.as<float>()));
                return w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                const std::string fault = Numbers::read(w.extra).real_difference(
                    w.n, 0, [&](std::size_t i) { return w.real(w.numbers[i] % w.n); });
                return fault.empty() ? got.difference(w.n, [&](std::size_t i) { return w.numbers[w.numbers[i] % w.n]; })
                                     : fault;
              }};
}

Sample stable_sort_sample() {
  return {.name = "stable_sort",
          .run =
              [](const Workspace& w) {
                return wavecl::stable_sort(w.ctx, w.out.as<std::uint32_t>(), "a % 99 < b % 99"), w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                std::vector<std::uint32_t> sorted = w.numbers.words;
                std::ranges::stable_sort(sorted, {}, [](std::uint32_t x) { return x % 99; });
                return got.difference(w.n, [&](std::size_t i) { return sorted[i]; });
              },
          .prepare = copy_in_to_out,
          .in_place = true};
}

Sample counted_scan_sample() {
  return {.name = "counted scan",
          .run =
              [](const Workspace& w) {
                w.ctx.fill(w.count, w.n / 4 * 3);
                return wavecl::inclusive_scan(w.ctx, w.words().first(w.count), w.out.as<std::uint32_t>()), w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                std::uint64_t total = 0;
                return got.difference(
                    w.n, [&](std::size_t i) { return i < w.n / 4 * 3 ? total += w.numbers[i] : Workspace::poison; });
              }};
}

std::vector<Sample> for_each_samples() {
  return {{.name = "for_each",
           .run =
               [](const Workspace& w) {
                 wavecl::for_each(w.ctx, w.n, "v += i; p = 3 * p + v;", update("p", w.out.as<std::uint32_t>()),
                                  update("v", w.extra));
                 return w.out;
               },
           .fault =
               [](const Workspace& w, const Numbers& got) {
                 return got.difference(w.n, [&](std::size_t i) { return 3 * w.numbers[i] + 2 * i; });
               },
           .prepare = [](const Workspace& w) { copy_in_to_out(w), number_the_values(w); },
           .in_place = true}};
}

std::vector<Sample> find_samples() {
  return {{.name = "find_if",
           .run =
               [](const Workspace& w) {
                 find_if_into(w.ctx, w.words(), w.count, "(x % 2 == 0) & (i >= from)",
                              let("from", static_cast<std::int64_t>(w.n / 3 * 2)));
                 return AnyBuffer(w.count);
               },
           .fault =
               [](const Workspace& w, const Numbers& got) {
                 std::size_t first = w.n / 3 * 2;
                 while (first < w.n && w.numbers[first] % 2 != 0) ++first;
                 return got.difference(1, [&](std::size_t) { return first; });
               }}};
}

std::vector<Sample> remove_samples() {
  return {{.name = "remove_if of a zip",
           .run =
               [](const Workspace& w) {
                 const auto keys = w.out.as<std::uint32_t>();
                 remove_if_into(w.ctx, zip(keys, w.extra), w.count, "k % 2 == 0", each("k", keys));
                 return AnyBuffer(w.extra);
               },
           .fault =
               [](const Workspace& w, const Numbers& got) {
                 std::vector<std::size_t> kept;
                 for (std::size_t i = 0; i < w.n; ++i) {
                   if (w.numbers[i] % 2 != 0) kept.push_back(i);
                 }
                 return got.difference(w.n, [&](std::size_t i) { return i < kept.size() ? kept[i] : i; });
               },
           .prepare = [](const Workspace& w) { copy_in_to_out(w), number_the_values(w); },
           .in_place = true}};
}

}  // namespace wavecl::detail
