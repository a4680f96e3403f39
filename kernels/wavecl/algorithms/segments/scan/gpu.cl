// A scan of each segment, which is an ordinary scan of Flagged elements. With LOOK_BACK it takes one pass. Otherwise
// `total_tiles` and `join_tiles` run first. With null `state` and `folds`, no segment crosses the end of a tile.
#include <wavecl/algorithms/segments/marks.cl>
#include <wavecl/algorithms/segments/records.cl>

INLINE void load_flagged(Input in, Cuts cuts, ulong tile, uint valid, uint* marks, Flagged* items,
                         local Marks* shared) {
  T values[ITEMS];
  TILE_LOAD(values, in, tile * TILE_SIZE, valid);
  find_marks(cuts, tile, valid, marks, shared);
  EACH(k, ITEMS) items[k] = (Flagged){values[k], marks[k] != 0};
}

// Elements that are in no segment are left out.
INLINE void store_covered(const T* results, Output out, Run cover, ulong first, uint valid) {
  if (cover.first <= first && first + valid <= cover.end) {
    TILE_STORE(results, out, first, valid);
    return;
  }
  EACH(k, ITEMS) {
    const ulong i = first + tile_position(k);
    if (cover.first <= i && i < cover.end) tile_put(out, i, results[k]);
  }
}

#if !LOOK_BACK
KERNEL total_tiles(INPUT(restrict), OPERATION(), CUTS, RECORDS) {
  local Marks shared;
  local TileScan_flagged scratch;
  READ_CUTS;
  EACH_JOINT_TASK(tile, tiles_of(n)) {
    uint marks[ITEMS];
    Flagged items[ITEMS];
    load_flagged(INPUT_PORT, CUTS_PORT, tile, tile_valid(tile * TILE_SIZE, n), marks, items, &shared);
    const Flagged total = tile_scan_begin_flagged(OPERATION_PORT, items, false, &scratch);
    if (tile_item() == 0) folds[tile].open = total.value, notes[tile].is_cut = total.cuts;
  }
}
#endif

KERNEL scan(INPUT(), OPERATION(), OUTPUT(), CUTS, RECORDS, LOOK_BACK_STATE) {
  local Marks shared;
  local TileScan_flagged scratch;
  local uint number;
  local Flagged earlier;
  READ_CUTS;
  const Operation operation = OPERATION_PORT;
  EACH_CLAIMED_TASK(tile, tiles_of(n), state, &number) {
    const ulong first = (ulong)tile * TILE_SIZE;
    const uint valid = tile_valid(first, n);

    uint marks[ITEMS];
    Flagged items[ITEMS];
    load_flagged(INPUT_PORT, CUTS_PORT, tile, valid, marks, items, &shared);
    const Flagged total = tile_scan_begin_flagged(operation, items, EXCLUSIVE, &scratch);
#if LOOK_BACK
    const Flagged prefix = tile_look_back_flagged(operation, state, stamp, tile, total, &earlier);
#else
    const Flagged prefix = {folds && tile != 0 ? folds[tile].lead : total.value, 0};
#endif
    tile_scan_end_flagged(operation, items, EXCLUSIVE, true, prefix, &scratch);

    T results[ITEMS];
    EACH(k, ITEMS) results[k] = EXCLUSIVE && marks[k] ? operation.start : from_start(operation, items[k].value);
    store_covered(results, OUTPUT_PORT, covered(CUTS_PORT), first, valid);
  }
}
