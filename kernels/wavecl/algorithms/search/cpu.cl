// A work-item runs LANES binary searches side by side. All take the same number of steps and none branches, so the
// loads of a step wait for memory together.
#include <wavecl/algorithms/search/rule.cl>

#define LANES (sizeof(T) <= 16 ? 16 : 4)

INLINE void search_lanes(Sorted sorted, ulong length, Order order, Input in, Output out, ulong first, ulong n) {
  T queries[LANES];
  INDEX found[LANES];
  EACH(k, LANES) {
    queries[k] = tile_get(in, min(first + k, n - 1));
    found[k] = 0;
  }
  for (INDEX left = length; left != 0;) {
    const INDEX step = max(left / 2, (INDEX)1);
    EACH(k, LANES) found[k] += step & -(INDEX)is_passed(order, tile_get(sorted, found[k] + step - 1), queries[k]);
    left -= step;
  }
  EACH(k, LANES) {
    if (first + k < n) tile_put(out, first + k, found[k]);
  }
}

KERNEL search(INPUT(restrict), SORTED(restrict), ORDER(), OUTPUT(restrict), LENGTH(n), LENGTH(length)) {
  READ_LENGTH(n);
  READ_LENGTH(length);
  EACH_TASK(tile, tiles_of(n)) {
    const ulong start = tile * ITEMS;
    for (ulong first = start; first < min(start + ITEMS, n); first += LANES)
      search_lanes(SORTED_PORT, length, ORDER_PORT, INPUT_PORT, OUTPUT_PORT, first, n);
  }
}
