// reduce_segments, or with BY_KEY reduce_by_key. A group scans its tile, restarting at each cut. The exclusive result
// at a cut is then the fold of the segment that ends there. Only a segment that began in an earlier tile needs more,
// which lead.cl adds.
//
// A segment's number comes from its offset's, or with BY_KEY from a count of the cuts before it.
#include <wavecl/algorithms/segments/marks.cl>
#include <wavecl/algorithms/segments/records.cl>
#include <wavecl/algorithms/segments/reduce/lead.cl>

typedef struct {
  uint valid;
  Edges edges;
  Flagged whole;  // Its first element counts as a cut.
} Tile;

// Leaves the exclusive scan in `items`, and tells the later tiles what this one leaves open.
INLINE Tile scan_tile(Operation operation, Input in, Cuts cuts, Lead* lead, uint* marks, Flagged* items,
                      local Marks* shared) {
  Tile tile = {tile_valid((ulong)lead->tile * TILE_SIZE, cuts.n)};
  T values[ITEMS];
  TILE_LOAD(values, in, (ulong)lead->tile * TILE_SIZE, tile.valid);
  tile.edges = find_marks(cuts, lead->tile, tile.valid, marks, shared);
  EACH(k, ITEMS) items[k] = (Flagged){values[k], marks[k] != 0 || (k == 0 && tile_item() == 0)};
  tile.whole = tile_scan_begin_flagged(operation, items, true, &lead->shared->scan);
  post_open(lead, tile.edges, tile.whole);
  tile_scan_end_flagged(operation, items, true, true, (Flagged){tile.whole.value, 0}, &lead->shared->scan);
  return tile;
}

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

// For each cut in the tile, the fold that ends there and its position. They pass through here so that neighbouring
// work-items write neighbouring results.
typedef struct {
  T folds[TILE_PADDED(TILE_SIZE) + 1];
  ushort positions[TILE_PADDED(TILE_SIZE)];
} Stage;

INLINE void stage_cuts(Tile tile, const uint* marks, const Flagged* items, local Stage* stage) {
  EACH(k, ITEMS) {
    if (!marks[k]) continue;
    stage->folds[TILE_PADDED(items[k].cuts)] = items[k].value;
    stage->positions[TILE_PADDED(items[k].cuts)] = tile_position(k);
  }
  if (tile_item() == 0) stage->folds[TILE_PADDED(tile.whole.cuts)] = tile.whole.value;
  barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL reduce_runs(INPUT(restrict), OPERATION(), OUTPUT(restrict), OUT_KEYS(restrict), CUTS, RECORDS,
                   global ulong* state, uint stamp, global ulong* total) {
  local Tally tally;
  local Marks shared_marks;
  local SharedLead shared_lead;
  local Stage stage;
  const Operation operation = OPERATION_PORT;
  Lead lead = {own_tile(state, &tally), LOOK_BACK && state ? state + 1 + get_num_groups(0) : 0, stamp, folds, notes,
               &shared_lead};
  uint marks[ITEMS];
  Flagged items[ITEMS];
  const Tile tile = scan_tile(operation, INPUT_PORT, CUTS_PORT, &lead, marks, items, &shared_marks);
  stage_cuts(tile, marks, items, &stage);

  const uint pieces = tile.whole.cuts - (tile.valid != TILE_SIZE);
  const ulong first = results_before(state, stamp, lead.tile, pieces - lead.enters, &tally) - lead.enters;
  for (uint piece = lead.enters + tile_item(); piece < pieces; piece += GROUP) {
    const ulong position = (ulong)lead.tile * TILE_SIZE + stage.positions[TILE_PADDED(piece)];
    tile_put(OUT_KEYS_PORT, first + piece, tile_get(KEYS_PORT, position));
    if (piece + 1 < tile.whole.cuts || tile.edges.closing)
      tile_put(OUTPUT_PORT, first + piece, from_start(operation, stage.folds[TILE_PADDED(piece + 1)]));
  }
  if (tile_item() == 0 && lead.tile == get_num_groups(0) - 1) *total = first + pieces;
  end_lead(operation, OUTPUT_PORT, lead, lead.ends ? first : NO_SEGMENT, &stage.folds[1]);
}

#else

// The segment that enters the tile, if it ends there.
typedef struct {
  T fold;
  ulong segment;
} Ending;

INLINE void end_segment(Operation operation, Output out, Lead lead, uint mark, Flagged before, local Ending* ending) {
  if (mark < 2) return;
  if (before.cuts == 1 && lead.enters) *ending = (Ending){before.value, mark - 2};
  else tile_put(out, mark - 2, from_start(operation, before.value));
}

// Empty segments get the operation's `start`. They are shared out by number, so there may be more groups than tiles.
INLINE void fill_empty(Operation operation, Output out, Cuts cuts) {
  const Run share = own_share(cuts.count - 1);
  for (ulong j = share.first + tile_item(); j < share.end; j += GROUP) {
    if (offset_at(cuts, j) >= offset_at(cuts, j + 1)) tile_put(out, j, operation.start);
  }
}

KERNEL reduce_segments(INPUT(restrict), OPERATION(), OUTPUT(restrict), CUTS, RECORDS, global ulong* state, uint stamp) {
  local uint number;
  local Marks shared_marks;
  local SharedLead shared_lead;
  local Ending ending;
  const Operation operation = OPERATION_PORT;
  if (tile_item() == 0) {
    number = state ? wavecl_draw(state) : get_group_id(0);
    ending.segment = NO_SEGMENT;
  }
  fill_empty(operation, OUTPUT_PORT, CUTS_PORT);
  barrier(CLK_LOCAL_MEM_FENCE);
  Lead lead = {number, state ? state + 1 : 0, stamp, folds, notes, &shared_lead};
  if ((ulong)lead.tile * TILE_SIZE >= n) return;

  uint marks[ITEMS];
  Flagged items[ITEMS];
  const Tile tile = scan_tile(operation, INPUT_PORT, CUTS_PORT, &lead, marks, items, &shared_marks);
  if (tile_item() == 0) {
    marks[0] = 0;
    if (tile.valid == TILE_SIZE) end_segment(operation, OUTPUT_PORT, lead, tile.edges.closing, tile.whole, &ending);
  }
  EACH(k, ITEMS) end_segment(operation, OUTPUT_PORT, lead, marks[k], items[k], &ending);
  barrier(CLK_LOCAL_MEM_FENCE);
  end_lead(operation, OUTPUT_PORT, lead, ending.segment, &ending.fold);
}

#endif
