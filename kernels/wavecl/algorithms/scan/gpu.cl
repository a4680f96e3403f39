// A scan with any associative operation. Each group scans one tile in its registers, learns what the earlier tiles come
// to, and puts that in front of its results. So every element is read once and written once, and in place if need be.
#include <wavecl/algorithms/scan/state.cl>
#include <wavecl/tile/scan.cl>

#if !LOOK_BACK
KERNEL total_tiles(INPUT(restrict), OPERATION(), LENGTH(n), global T* restrict totals) {
  local TileScan_fold scratch;
  READ_LENGTH(n);
  EACH_JOINT_TASK(tile, tiles_of(n)) {
    const ulong first = tile * TILE_SIZE;
    T items[ITEMS];
    TILE_LOAD(items, INPUT_PORT, first, tile_valid(first, n));
    const T total = tile_scan_begin_fold(OPERATION_PORT, items, false, &scratch);
    if (tile_item() == 0) totals[tile] = total;
  }
}
#endif

KERNEL scan(INPUT(), OPERATION(), OUTPUT(), LENGTH(n), global STATE* state, uint stamp) {
  local TileScan_fold scratch;
  local Posted posted;
  READ_LENGTH(n);
  const Operation operation = OPERATION_PORT;
  EACH_CLAIMED_TASK(tile, tiles_of(n), state, &posted.tile) {
    const ulong first = (ulong)tile * TILE_SIZE;
    const uint valid = tile_valid(first, n);

    T items[ITEMS];
    TILE_LOAD(items, INPUT_PORT, first, valid);
    const T total = tile_scan_begin_fold(operation, items, EXCLUSIVE, &scratch);
    const T prefix = prefix_of(operation, state, stamp, tile, total, &posted);
    tile_scan_end_fold(operation, items, EXCLUSIVE, EXCLUSIVE || tile != 0 || operation.has_start, prefix, &scratch);
    TILE_STORE(items, OUTPUT_PORT, first, valid);
  }
}
