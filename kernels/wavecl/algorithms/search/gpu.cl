// lower_bound, or with UPPER upper_bound, of each element of the input.
#define LANES ITEMS
#include <wavecl/algorithms/search/lanes.cl>

KERNEL search(INPUT(restrict), SORTED(restrict), ORDER(), OUTPUT(restrict), ulong n, ulong length) {
  const ulong first = (ulong)get_group_id(0) * TILE_SIZE + tile_item();
  search_lanes(SORTED_PORT, length, ORDER_PORT, INPUT_PORT, OUTPUT_PORT, first, n);
}
