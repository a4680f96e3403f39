// The samples of the scans and the sliding windows.

#include <algorithm>

#include "algorithms/catalogue.hpp"
#include "algorithms/samples/samples.hpp"

namespace wavecl::detail {
namespace {

template <std::size_t Window, bool Mean>
Sample sliding_sample(std::string_view name) {
  return {.name = name,
          .run =
              [](const Workspace& w) {
                return sliding(w.ctx, input_of(w.reals), w.out.as<float>(), std::min(Window, w.n), Mean, {}), w.out;
              },
          .fault =
              [](const Workspace& w, const Numbers& got) {
                const std::size_t window = std::min(Window, w.n);
                double total = 0;
                for (std::size_t i = 0; i + 1 < window; ++i) total += w.real(i);
                return got.real_difference(w.n - window + 1, 1e-5, [&](std::size_t i) {
                  total += static_cast<double>(w.real(i + window - 1)) - (i > 0 ? w.real(i - 1) : 0);
                  return total / static_cast<double>(Mean ? window : 1);
                });
              },
          .words_moved = Mean ? 2 : 0};
}

}  // namespace

std::vector<Sample> scan_samples() {
  return {{.name = "scan",
           .run = [](const Workspace& w) { return scan(w.ctx, w.in, w.out, false, Options()), w.out; },
           .fault =
               [](const Workspace& w, const Numbers& got) {
                 return got.difference(w.n, [&](std::size_t i) { return w.numbers[i] + (i == 0 ? 0 : got[i - 1]); });
               },
           .words_moved = 2,
           .any_width = true},
          {.name = "exclusive_scan",
           .run = [](const Workspace& w) { return scan(w.ctx, w.in, w.out, true, options_of(3)), w.out; },
           .fault =
               [](const Workspace& w, const Numbers& got) {
                 return got.difference(w.n, [&](std::size_t i) { return i == 0 ? 3 : w.numbers[i - 1] + got[i - 1]; });
               },
           .any_width = true},
          counted_scan_sample()};
}

std::vector<Sample> sliding_samples() {
  return {sliding_sample<32, true>("sliding_mean"), sliding_sample<5001, false>("sliding_sum of a long window")};
}

}  // namespace wavecl::detail
