// A plain binary search for each element of the input. On a card, that is faster than the CPU's searches in step.
#include <wavecl/algorithms/search/rule.cl>
#include <wavecl/tile/search.cl>

KERNEL search(INPUT(restrict), SORTED(restrict), ORDER(), OUTPUT(restrict), LENGTH(n), LENGTH(length)) {
  READ_LENGTH(n);
  READ_LENGTH(length);
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * TILE_SIZE + tile_item();
    T queries[ITEMS];
    INDEX places[ITEMS];
    EACH(k, ITEMS) queries[k] = tile_get(INPUT_PORT, min(first + k * GROUP, n - 1));
    EACH(k, ITEMS) {
      TILE_SEARCH(INDEX, found, i, 0, length, is_passed(ORDER_PORT, tile_get(SORTED_PORT, i), queries[k]))
      places[k] = found;
    }
    EACH(k, ITEMS) {
      if (first + k * GROUP < n) tile_put(OUTPUT_PORT, first + k * GROUP, places[k]);
    }
  }
}
