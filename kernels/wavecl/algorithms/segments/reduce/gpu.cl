// reduce_segments, or with BY_KEY reduce_by_key. A group scans its tile, restarting at each cut. The exclusive result
// at a cut is then the fold of the segment that ends there, and is written out at once. Only a segment that began in an
// earlier tile has to wait for `join_tiles`. With null `folds` there is no such segment.
//
// A segment's number comes from its offset's, or with BY_KEY from a count of the cuts before it.
#include <wavecl/algorithms/segments/marks.cl>
#include <wavecl/algorithms/segments/records.cl>

typedef struct {
  ulong number;
  uint valid;
  Edges edges;
  bool is_entered;      // By a segment from the tile before.
  ulong first_segment;  // With BY_KEY, the number of the first element's.
  global Folds* folds;
  global Notes* notes;
} Tile;

// Leaves the exclusive scan in `items`, and returns the total. The first element and those past the end count as cuts.
INLINE Flagged scan_tile(Operation operation, Tile tile, const T* values, const uint* marks, Flagged* items,
                         local TileScan_flagged* scratch) {
  EACH(k, ITEMS) items[k] = (Flagged){values[k], marks[k] != 0 || tile_position(k) == 0 || !tile_has(k, tile.valid)};
  const Flagged total = tile_scan_begin_flagged(operation, items, true, scratch);
  tile_scan_end_flagged(operation, items, true, true, (Flagged){total.value, 0}, scratch);
  return total;
}

INLINE void end_segment(Operation operation, Output out, Tile tile, uint mark, Flagged before) {
  if (mark == 0 || (!BY_KEY && mark == 1)) return;
  const ulong segment = BY_KEY ? tile.first_segment + before.cuts - 1 : mark - 2;
  if (before.cuts == 1 && tile.is_entered) {
    tile.folds[tile.number].lead = before.value;
    tile.notes[tile.number].lead_segment = segment;
  } else {
    tile_put(out, segment, from_start(operation, before.value));
  }
}

INLINE void end_segments(Operation operation, Output out, Tile tile, const uint* marks, const Flagged* items,
                         Flagged total) {
  EACH(k, ITEMS) {
    const uint i = tile_position(k);
    const uint mark = i == 0 || i > tile.valid ? 0 : i == tile.valid ? tile.edges.closing : marks[k];
    end_segment(operation, out, tile, mark, items[k]);
  }
  if (tile_item() != 0) return;
  if (tile.valid == TILE_SIZE) end_segment(operation, out, tile, tile.edges.closing, total);
  if (!tile.folds) return;
  tile.folds[tile.number].open = total.value;
  tile.notes[tile.number].is_cut = total.cuts > 1 || !tile.is_entered;
}

// The first phases of both kernels.
#define SCAN_TILE(tile_number)                                                     \
  local Marks shared;                                                              \
  local TileScan_flagged scratch;                                                  \
  const Operation operation = OPERATION_PORT;                                      \
  Tile tile = {.number = (tile_number), .folds = folds, .notes = notes};           \
  tile.valid = tile_valid(tile.number * TILE_SIZE, n);                             \
  T values[ITEMS];                                                                 \
  uint marks[ITEMS];                                                               \
  Flagged items[ITEMS];                                                            \
  TILE_LOAD(values, INPUT_PORT, tile.number * TILE_SIZE, tile.valid);              \
  tile.edges = find_marks(CUTS_PORT, tile.number, tile.valid, marks, &shared);     \
  tile.is_entered = folds && tile.number != 0 && tile.edges.opening == 0;          \
  if (folds && tile_item() == 0) notes[tile.number].lead_segment = NO_SEGMENT;     \
  const Flagged whole = scan_tile(operation, tile, values, marks, items, &scratch)

#if BY_KEY

#include <wavecl/algorithms/tally.cl>

#if !LOOK_BACK
#include <wavecl/group.cl>

KERNEL count_tiles(CUTS, global ulong* restrict counts) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  const Run run = tile_run(CUTS_PORT, get_group_id(0));
  uint count = 0;
  for (ulong i = run.first + tile_item(); i < run.end; i += GROUP) count += tile_get(RUNS_PORT, i).keep;
  count = group_reduce_add(count, scratch);
  if (tile_item() == 0) counts[get_group_id(0)] = count;
}
#endif

KERNEL reduce_runs(INPUT(restrict), OPERATION(), OUTPUT(restrict), OUT_KEYS(restrict), CUTS, RECORDS,
                   global ulong* state, uint stamp, global ulong* total) {
  local Tally tally;
  SCAN_TILE(own_tile(state, &tally));
  const uint runs = whole.cuts - (TILE_SIZE - tile.valid) - tile.is_entered;
  const ulong earlier = results_before(state, stamp, tile.number, runs, &tally);
  tile.first_segment = earlier - tile.is_entered;

  end_segments(operation, OUTPUT_PORT, tile, marks, items, whole);
  EACH(k, ITEMS) {
    if (!marks[k] || !tile_has(k, tile.valid)) continue;
    const K key = tile_get(KEYS_PORT, tile.number * TILE_SIZE + tile_position(k));
    tile_put(OUT_KEYS_PORT, tile.first_segment + items[k].cuts, key);
  }
  if (tile_item() == 0 && tile.number == get_num_groups(0) - 1) *total = earlier + runs;
}

#else

// Empty segments get the operation's `start`. They are shared out by number, so there may be more groups than tiles.
KERNEL reduce_segments(INPUT(restrict), OPERATION(), OUTPUT(restrict), CUTS, RECORDS) {
  const Run share = own_share(offset_count - 1);
  for (ulong j = share.first + tile_item(); j < share.end; j += GROUP) {
    if (offset_at(CUTS_PORT, j) >= offset_at(CUTS_PORT, j + 1)) tile_put(OUTPUT_PORT, j, OPERATION_PORT.start);
  }
  if ((ulong)get_group_id(0) * TILE_SIZE >= n) return;

  SCAN_TILE(get_group_id(0));
  end_segments(operation, OUTPUT_PORT, tile, marks, items, whole);
}

#endif
