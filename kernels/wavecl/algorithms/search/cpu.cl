// As gpu.cl.
#define LANES (sizeof(T) <= 16 ? 16 : 4)
#include <wavecl/algorithms/search/lanes.cl>

KERNEL search(INPUT(restrict), SORTED(restrict), ORDER(), OUTPUT(restrict), ulong n, ulong length) {
  const ulong start = get_group_id(0) * ITEMS;
  for (ulong first = start; first < min(start + ITEMS, n); first += LANES)
    search_lanes(SORTED_PORT, length, ORDER_PORT, INPUT_PORT, OUTPUT_PORT, first, n);
}
