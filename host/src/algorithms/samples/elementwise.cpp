// The samples of transform, reverse and scatter.

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {
namespace {

std::string reverse_fault(const Workspace& w, const Numbers& got) {
  return got.difference(w.n, [&](std::size_t i) { return w.numbers[w.n - 1 - i]; });
}

/// Even elements go to their mirror positions, and odd ones far outside.
Sample scatter_sample() {
  return {.name = "scatter",
          .run =
              [](const Workspace& w) {
                const auto positions =
                    lazy<std::int64_t>(w.n, "i % 2 == 0 ? last - i : -i", let("last", std::uint64_t{w.n - 1}));
                return scatter(w.ctx, w.in, input_of(positions), plain_source(w.in.element, w.out), {}), w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                return got.difference(w.n, [&](std::size_t i) {
                  return (w.n - 1 - i) % 2 == 0 ? w.numbers[w.n - 1 - i] : Workspace::poison;
                });
              },
          .any_width = true};
}

}  // namespace

std::vector<Sample> transform_samples() {
  return {
      {.name = "transform",
       .run =
           [](const Workspace& w) {
             return transform(w.ctx, {&w.in, 1}, plain_source(w.in.element, w.out), "x + 2", Options()), w.out;
           },
       .fault = [](const Workspace& w,
                   const Numbers& got) { return got.difference(w.n, [&](std::size_t i) { return w.numbers[i] + 2; }); },
       .words_moved = 2,
       .any_width = true},
      {.name = "transform of views, with bound names",
       .run =
           [](const Workspace& w) {
             const auto words = w.words();
             const auto out = w.out.as<std::uint32_t>().view(1, w.n - 2);
             wavecl::transform(w.ctx, words.view(2, w.n - 2), words.view(1, w.n - 2), out, "k * a - b + table[i / 2]",
                               let("k", 3U), let("table", words));
             return AnyBuffer(out);
           },
       .fault =
           [](const Workspace& w, const Numbers& got) {
             return got.difference(
                 w.n - 2, [&](std::size_t i) { return 3 * w.numbers[i + 2] - w.numbers[i + 1] + w.numbers[i / 2]; });
           }}};
}

std::vector<Sample> reverse_samples() {
  return {
      {.name = "reverse",
       .run = [](const Workspace& w) { return reverse(w.ctx, w.in, w.out, {}), w.out; },
       .fault = reverse_fault,
       .words_moved = 2,
       .any_width = true},
      {.name = "reverse in place",
       .run = [](const Workspace& w) { return reverse(w.ctx, plain_source(w.in.element, w.out), w.out, {}), w.out; },
       .fault = reverse_fault,
       .any_width = true,
       .prepare = copy_in_to_out,
       .in_place = true}};
}

std::vector<Sample> scatter_samples() { return {scatter_sample(), gather_sample()}; }

}  // namespace wavecl::detail
