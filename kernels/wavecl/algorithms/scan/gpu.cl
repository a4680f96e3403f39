// A scan with any associative operation. Each group scans one tile in its registers, learns what the earlier tiles come
// to, and puts that in front of its results. So every element is read once and written once, and in place if need be.
#include <wavecl/algorithms/scan/state.cl>
#include <wavecl/tile/scan.cl>

#if !LOOK_BACK
KERNEL total_tiles(INPUT(restrict), OPERATION(), ulong n, global T* restrict totals) {
  local TileScan_fold scratch;
  const ulong first = (ulong)get_group_id(0) * TILE_SIZE;
  T items[ITEMS];
  TILE_LOAD(items, INPUT_PORT, first, tile_valid(first, n));
  const T total = tile_scan_begin_fold(OPERATION_PORT, items, false, &scratch);
  if (tile_item() == 0) totals[get_group_id(0)] = total;
}
#endif

KERNEL scan(INPUT(), OPERATION(), OUTPUT(), ulong n, global STATE* state, uint stamp) {
  local TileScan_fold scratch;
  local Posted posted;
  const Operation operation = OPERATION_PORT;
  const uint tile = own_tile(state, &posted);
  const ulong first = (ulong)tile * TILE_SIZE;
  const uint valid = tile_valid(first, n);

  T items[ITEMS];
  TILE_LOAD(items, INPUT_PORT, first, valid);
  const T total = tile_scan_begin_fold(operation, items, EXCLUSIVE, &scratch);
  const T prefix = prefix_of(operation, state, stamp, tile, total, &posted);
  tile_scan_end_fold(operation, items, EXCLUSIVE, EXCLUSIVE || tile != 0 || operation.has_start, prefix, &scratch);
  TILE_STORE(items, OUTPUT_PORT, first, valid);
}
