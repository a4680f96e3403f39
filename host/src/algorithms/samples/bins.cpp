// The samples of histogram and reduce_by_index.

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {
namespace {

/// Half of the elements fall into bin 1, and the others anywhere.
std::size_t sample_bin(const Workspace& w, std::size_t i, std::size_t bins) {
  return w.numbers[i] % 2 == 0 ? 1 : w.numbers[i] / 2 % bins;
}
Lazy<std::uint32_t> sample_bins(const Workspace& w, std::size_t bins) {
  return lazy<std::uint32_t>(w.words(), "x % 2 == 0 ? 1 : x / 2 % bins", let("bins", static_cast<std::uint32_t>(bins)));
}

}  // namespace

std::vector<Sample> histogram_samples() {
  return {{.name = "histogram",
           .run =
               [](const Workspace& w) {
                 return wavecl::histogram(w.ctx, sample_bins(w, w.columns),
                                          w.out.as<std::uint32_t>().view(0, w.columns)),
                        w.out;
               },
           .fault =
               [](const Workspace& w, const Numbers& got) {
                 std::vector<std::size_t> counts(w.columns);
                 for (std::size_t i = 0; i < w.n; ++i) ++counts[sample_bin(w, i, w.columns)];
                 return got.difference(w.columns, [&](std::size_t bin) { return counts[bin]; });
               }},
          {.name = "reduce_by_index of floats, into many bins",
           .run =
               [](const Workspace& w) {
                 return wavecl::reduce_by_index(w.ctx, sample_bins(w, w.n), w.reals, w.out.as<float>()), w.out;
               },
           .fault =
               [](const Workspace& w, const Numbers& got) {
                 std::vector<double> sums(w.n);
                 for (std::size_t i = 0; i < w.n; ++i) sums[sample_bin(w, i, w.n)] += w.real(i);
                 return got.real_difference(w.n, 1e-2, [&](std::size_t bin) { return sums[bin]; });
               }}};
}

}  // namespace wavecl::detail
