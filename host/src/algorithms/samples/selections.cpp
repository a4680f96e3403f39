// The samples of copy_if, partition and unique.

#include <fmt/core.h>

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {
namespace {

/// Where the elements that are not kept should be.
enum class Rest { nowhere, any_order, in_order };

template <Rest Side>
AnyBuffer select_even(const Workspace& w) {
  const Options options = {.unordered = Side == Rest::any_order};
  select(w.ctx, w.in, w.out, {&w.count}, "x % 2 == 0", Side != Rest::nowhere, options);
  return w.out;
}

/// `value(i)` for each i that `keeps`, and then the others or what was there before.
template <Rest Side, class Keeps, class Value>
std::string selection_fault(const Workspace& w, const Numbers& got, const Keeps& keeps, const Value& value) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < w.n; ++i) kept += keeps(i) ? 1 : 0;
  if (const std::uint64_t count = w.count.read()[0]; count != kept)
    return fmt::format("the count is {}, not {}", count, kept);
  if (Side == Rest::any_order && got.fingerprint() != w.numbers.fingerprint())
    return "its elements are not those of the input";
  std::size_t next = 0;
  const std::size_t checked = Side == Rest::in_order ? w.n : Side == Rest::any_order ? kept : std::max(kept, got.size);
  return got.difference(checked, [&](std::size_t i) -> std::uint64_t {
    if (i >= kept && Side == Rest::nowhere) return Workspace::poison;
    if (i == kept) next = 0;
    while (keeps(next) != (i < kept)) ++next;
    return value(next++);
  });
}

template <Rest Side>
Sample even_sample(std::string_view name) {
  return {.name = name,
          .run = select_even<Side>,
          .fault =
              [](const Workspace& w, const Numbers& got) {
                return selection_fault<Side>(
                    w, got, [&](std::size_t i) { return w.numbers[i] % 2 == 0; },
                    [&](std::size_t i) { return w.numbers[i]; });
              },
          .words_moved = Side == Rest::nowhere ? 1.5 : 2,
          .any_width = true};
}

Sample positions_sample() {
  return {.name = "copy_if_positions",
          .run =
              [](const Workspace& w) {
                copy_if_into(w.ctx, lazy<std::uint32_t>(w.n, "i"), w.out.as<std::uint32_t>(), w.count, "v > t",
                             each("v", w.reals), let("t", 0.5F));
                return w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                return selection_fault<Rest::nowhere>(
                    w, got, [&](std::size_t i) { return w.real(i) > 0.5F; }, [](std::size_t i) { return i; });
              },
          .words_moved = 1.5};
}

Sample unique_sample() {
  return {.name = "unique",
          .run =
              [](const Workspace& w) {
                unique_into(w.ctx, lazy<std::uint32_t>(w.words(), "x % 3"), w.out.as<std::uint32_t>(), w.count);
                return w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                const auto key = [&](std::size_t i) { return w.numbers[i] % 3; };
                return selection_fault<Rest::nowhere>(
                    w, got, [&](std::size_t i) { return i == 0 || key(i) != key(i - 1); }, key);
              }};
}

}  // namespace

std::vector<Sample> select_samples() {
  return {even_sample<Rest::nowhere>("copy_if"), positions_sample(),
          even_sample<Rest::any_order>("partition_unordered")};
}

std::vector<Sample> partition_samples() { return {even_sample<Rest::in_order>("partition")}; }

std::vector<Sample> unique_samples() { return {unique_sample()}; }

}  // namespace wavecl::detail
