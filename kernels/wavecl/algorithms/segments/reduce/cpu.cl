// As gpu.cl. A work-item folds the pieces of its chunk one after another.
#include <wavecl/algorithms/reduce/run.cl>
#include <wavecl/algorithms/segments/cuts.cl>
#include <wavecl/algorithms/segments/records.cl>

#if BY_KEY

#define BLOCK 64

// How many of the keys differ from the one before. The run does not start at 0.
INLINE uint changes_in(Runs runs, Run run) {
  uint count = 0;
  for (ulong i = run.first; i < run.end; ++i) count += key_changes(runs, i);
  return count;
}

// The first position in the run, which does not start at 0, whose key differs from the one before; or else its end.
INLINE ulong first_change(Runs runs, Run run) {
  while (run.first + BLOCK <= run.end && changes_in(runs, (Run){run.first, run.first + BLOCK}) == 0) run.first += BLOCK;
  while (run.first < run.end && !key_changes(runs, run.first)) ++run.first;
  return run.first;
}

static T fold_of(Operation operation, Input in, Run run) { return fold_run(operation, in, run.first, run.end - run.first); }

KERNEL count_tiles(CUTS, global ulong* restrict counts) {
  const Run chunk = tile_run(CUTS_PORT, get_group_id(0));
  counts[get_group_id(0)] = (chunk.first == 0) + changes_in(RUNS_PORT, (Run){max(chunk.first, 1UL), chunk.end});
}

// Folds whole runs from a cut on, and returns the last fold. Where runs are short, each element stores its run's fold so
// far, which needs no branch. A run that has lasted a whole block is followed to its end, and folded in vectors.
INLINE T fold_runs(Operation operation, Input in, Runs runs, Run rest, ulong segment, Output out, OutKeys out_keys) {
  K key = tile_get(runs.keys, rest.first);
  T total = tile_get(in, rest.first++);
  for (bool is_long = false;;) {
    tile_put(out_keys, segment, key);
    tile_put(out, segment, from_start(operation, total));
    if (rest.first == rest.end) return total;
    const ulong end = is_long ? first_change(runs, rest) : min(rest.first + BLOCK, rest.end);
    const ulong segment_before = segment;
    if (is_long && end != rest.first) total = combine(operation, total, fold_of(operation, in, (Run){rest.first, end}));
    for (ulong i = rest.first; !is_long && i < end; ++i) {
      const bool is_cut = key_changes(runs, i);
      const K own_key = tile_get(runs.keys, i);
      const T own = tile_get(in, i), joined = combine(operation, total, own);
      segment += is_cut;
      key = is_cut ? own_key : key;
      total = is_cut ? own : joined;
      tile_put(out_keys, segment, key);
      tile_put(out, segment, from_start(operation, total));
    }
    is_long = !is_long && segment == segment_before;
    rest.first = end;
  }
}

KERNEL reduce_runs(INPUT(restrict), OPERATION(), OUTPUT(restrict), OUT_KEYS(restrict), CUTS, RECORDS, global ulong* state,
                   global ulong* total) {
  const Operation operation = OPERATION_PORT;
  const Cuts cuts = CUTS_PORT;
  const ulong tile = get_group_id(0), earlier = tile == 0 ? 0 : state[tile - 1];
  const Run chunk = tile_run(cuts, tile);
  const Run lead = {chunk.first, tile == 0 ? 0 : first_change(cuts.runs, chunk)};
  Folds own;
  if (lead.end != lead.first) own.lead = own.open = fold_of(operation, INPUT_PORT, lead);
  if (lead.end != chunk.end)
    own.open = fold_runs(operation, INPUT_PORT, cuts.runs, (Run){lead.end, chunk.end}, earlier, OUTPUT_PORT, OUT_KEYS_PORT);
  if (tile == 0) *total = state[get_num_groups(0) - 1];
  if (!folds) return;
  folds[tile] = own;
  notes[tile] = (Notes){lead.end != lead.first && is_cut_at(cuts, lead.end) ? earlier - 1 : NO_SEGMENT, lead.end != chunk.end};
}

#else

KERNEL reduce_segments(INPUT(restrict), OPERATION(), OUTPUT(restrict), CUTS, RECORDS) {
  const Operation operation = OPERATION_PORT;
  const Cuts cuts = CUTS_PORT;
  const ulong tile = get_group_id(0);
  const Run chunk = tile_run(cuts, tile);
  const bool is_entered = folds && segment_into(cuts, tile).end != 0;
  Folds own = {tile_get(INPUT_PORT, chunk.first), tile_get(INPUT_PORT, chunk.first)};
  Notes note = {NO_SEGMENT, true};
  for (Piece piece = before_pieces(cuts, chunk); next_piece(cuts, &piece);) {
    if (piece.first == piece.end) {
      if (piece.is_closed) tile_put(OUTPUT_PORT, segment_of(piece), operation.start);
      continue;
    }
    own.open = fold_run(operation, INPUT_PORT, piece.first, piece.end - piece.first);
    if (is_entered && piece.first == chunk.first) {
      own.lead = own.open;
      note.lead_segment = piece.is_closed ? segment_of(piece) : NO_SEGMENT;
      note.is_cut = piece.end != chunk.end;
    } else if (piece.is_closed) {
      tile_put(OUTPUT_PORT, segment_of(piece), from_start(operation, own.open));
    }
  }
  if (!folds) return;
  folds[tile] = own;
  notes[tile] = note;
}

#endif
