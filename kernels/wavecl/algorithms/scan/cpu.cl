// As gpu.cl. A work-item totals its chunk, learns its prefix, and scans the chunk, which with LOOK_BACK is then still
// in its cache.
#include <wavecl/algorithms/scan/run.cl>
#include <wavecl/algorithms/scan/state.cl>

// Nothing comes after the last chunk, so any real value will do for its total.
INLINE T chunk_total(Operation operation, Input in, ulong first, ulong n) {
  return first + ITEMS >= n ? tile_get(in, first) : fold_in_order(operation, in, first, ITEMS);
}

#if !LOOK_BACK
KERNEL total_tiles(INPUT(restrict), OPERATION(), LENGTH(n), global T* restrict totals) {
  READ_LENGTH(n);
  EACH_TASK(tile, tiles_of(n)) {
    totals[tile] = chunk_total(OPERATION_PORT, INPUT_PORT, tile * ITEMS, n);
  }
}
#endif

KERNEL scan(INPUT(), OPERATION(), OUTPUT(), LENGTH(n), global STATE* state, uint stamp) {
  local Posted posted;
  READ_LENGTH(n);
  const Input in = INPUT_PORT;
  const Operation operation = OPERATION_PORT;
  EACH_CLAIMED_TASK(tile, tiles_of(n), state, &posted.tile) {
    ulong first = (ulong)tile * ITEMS;
    const ulong end = min(first + ITEMS, n);

    const T total = LOOK_BACK ? chunk_total(operation, in, first, n) : operation.start;
    T prefix = prefix_of(operation, state, stamp, tile, total, &posted);
    if (tile == 0 && !operation.has_start) {
      prefix = tile_get(in, first);
      tile_put(OUTPUT_PORT, first++, prefix);
    }
    scan_run(operation, in, OUTPUT_PORT, first, end, prefix);
  }
}
