// Highway's vqsort, on one thread. Its AVX-512 code is very slow on some processors, so its AVX2 code races too.

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

#include <algorithm>

#include "bench/cell.hpp"

namespace {

using wavecl::bench::Cell, wavecl::bench::Contender;

template <class T>
Contender vqsort(const Cell& cell, std::int64_t disabled) {
  const auto keys = std::make_shared<std::vector<T>>(cell.n);
  const auto sorter = std::make_shared<hwy::Sorter>();
  const T* in = static_cast<const T*>(cell.input);
  return {.name = "vqsort",
          .run = [=] { (*sorter)(keys->data(), keys->size(), hwy::SortAscending()); },
          .reset =
              [=] {
                hwy::DisableTargets(disabled);
                hwy::GetChosenTarget().Update(hwy::SupportedTargets());
                std::copy_n(in, keys->size(), keys->begin());
              },
          .result = [=] { return wavecl::bench::words_of(keys->data(), keys->size() * sizeof(T)); }};
}

}  // namespace

void wavecl_cell_peers(const Cell* cell, std::vector<Contender>* peers) {
  if (!cell->on_cpu || cell->algorithm != "sort") return;
  // A better target has a lower bit.
  constexpr std::int64_t beyond_avx2 = HWY_AVX2 - 1;
  hwy::DisableTargets(0);
  const bool has_more = (hwy::SupportedTargets() & beyond_avx2) != 0;
  wavecl::bench::with_type(cell->type, [&]<class T>(T) {
    if constexpr (sizeof(T) > 1) {
      peers->push_back(vqsort<T>(*cell, 0));
      if (has_more) peers->push_back(vqsort<T>(*cell, beyond_avx2));
    }
  });
}
