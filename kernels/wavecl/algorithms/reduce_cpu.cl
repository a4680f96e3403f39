// Each work-item reduces `rounds` runs of ITEMS elements to one value.
#include <wavecl/algorithms/common.cl>
#include <wavecl/algorithms/fold_cpu.cl>

KERNEL reduce(global const T* in, ulong n, uint rounds, T identity, global T* out) {
  T total = identity;
  for (uint round = 0; round < rounds; ++round) {
    const ulong first = (get_group_id(0) * rounds + round) * ITEMS;
    if (first < n) total = combine(total, fold_run(in + first, clipped(first, n, ITEMS), identity));
  }
  out[get_group_id(0)] = total;
}
