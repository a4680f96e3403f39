// As gpu.cl. A work-item totals its chunk, learns its prefix, and scans the chunk, which with LOOK_BACK is then still
// in its cache.
#include <wavecl/algorithms/scan/run.cl>
#include <wavecl/algorithms/scan/state.cl>

// Nothing comes after the last chunk, so any real value will do for its total.
INLINE T chunk_total(Operation operation, Input in, ulong first, ulong n) {
  return first + ITEMS >= n ? tile_get(in, first) : fold_in_order(operation, in, first, ITEMS);
}

#if !LOOK_BACK
KERNEL total_tiles(INPUT(restrict), OPERATION(), ulong n, global T* restrict totals) {
  totals[get_group_id(0)] = chunk_total(OPERATION_PORT, INPUT_PORT, get_group_id(0) * ITEMS, n);
}
#endif

KERNEL scan(INPUT(), OPERATION(), OUTPUT(), ulong n, global STATE* state, uint stamp) {
  local Posted posted;
  const Input in = INPUT_PORT;
  const Operation operation = OPERATION_PORT;
  const uint tile = own_tile(state, &posted);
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
