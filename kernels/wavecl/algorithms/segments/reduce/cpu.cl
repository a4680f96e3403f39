// As gpu.cl. A work-item folds the pieces of its chunk one after another.
#include <wavecl/algorithms/reduce/run.cl>
#include <wavecl/algorithms/segments/cuts.cl>
#include <wavecl/algorithms/segments/records.cl>

// Out of line, so that the loop over short segments keeps its registers.
static __attribute__((noinline)) T fold_long(Operation operation, Input in, Run run) {
  return fold_run(operation, in, run.first, run.end - run.first);
}

INLINE T fold_of(Operation operation, Input in, Run run) {
  if (run.end - run.first >= LANES) return fold_long(operation, in, run);
  T total = tile_get(in, run.first);
  SHORT_LOOP for (ulong i = run.first + 1; i < run.end; ++i) total = combine(operation, total, tile_get(in, i));
  return total;
}

#if BY_KEY

KERNEL count_tiles(CUTS, global ulong* restrict counts) {
  READ_CUTS;
  EACH_TASK(tile, tiles_of(n)) {
    counts[tile] = heads_in(RUNS_PORT, tile_run(CUTS_PORT, tile));
  }
}

// Folds whole runs from a cut on, and returns the last fold. Where runs are short, each element stores its run's fold
// so far, which needs no branch. A block with no cut, or with nothing but cuts, is taken in vectors.
INLINE T fold_runs(Operation operation, Input in, Runs runs, Run rest, ulong segment, Output out, OutKeys out_keys) {
  K key = tile_get(runs.keys, rest.first);
  T total = tile_get(in, rest.first);
  for (Run block = {rest.first, rest.first + 1};;) {
    tile_put(out_keys, segment, key);
    tile_put(out, segment, from_start(operation, total));
    if (block.end == rest.end) return total;
    block = (Run){block.end, min(block.end + BLOCK, rest.end)};
    const uint cuts = changes_in(runs, block);
    if (cuts == 0) {
      block.end = first_change(runs, (Run){block.end, rest.end});
      total = combine(operation, total, fold_of(operation, in, block));
    } else if (cuts == BLOCK) {
      for (size_t k = 0; k < BLOCK; ++k) tile_put(out_keys, segment + 1 + k, tile_get(runs.keys, block.first + k));
      for (size_t k = 0; k < BLOCK; ++k)
        tile_put(out, segment + 1 + k, from_start(operation, tile_get(in, block.first + k)));
      segment += BLOCK;
      key = tile_get(runs.keys, block.end - 1);
      total = tile_get(in, block.end - 1);
    } else {
      for (ulong i = block.first; i < block.end; ++i) {
        const bool is_cut = key_changes(runs, i);
        const K own_key = tile_get(runs.keys, i);
        const T own = tile_get(in, i), joined = combine(operation, total, own);
        segment += is_cut;
        key = is_cut ? own_key : key;
        total = is_cut ? own : joined;
        tile_put(out_keys, segment, key);
        tile_put(out, segment, from_start(operation, total));
      }
    }
  }
}

KERNEL reduce_runs(INPUT(restrict), OPERATION(), OUTPUT(restrict), OUT_KEYS(restrict), CUTS, RECORDS, LOOK_BACK_STATE,
                   global ulong* total) {
  READ_CUTS;
  const Operation operation = OPERATION_PORT;
  const Cuts cuts = CUTS_PORT;
  total_of_nothing(n, total);
  EACH_TASK(tile, tiles_of(n)) {
    const ulong earlier = tile == 0 ? 0 : state[tile - 1];
    const Run chunk = tile_run(cuts, tile);
    const Run lead = {chunk.first, tile == 0 ? 0 : first_change(cuts.runs, chunk)};
    Folds own;
    if (lead.end != lead.first) own.lead = own.open = fold_of(operation, INPUT_PORT, lead);
    if (lead.end != chunk.end)
      own.open =
          fold_runs(operation, INPUT_PORT, cuts.runs, (Run){lead.end, chunk.end}, earlier, OUTPUT_PORT, OUT_KEYS_PORT);
    if (tile == 0) *total = state[tiles_of(n) - 1];
    const bool lead_ends = folds && lead.end != lead.first && is_cut_at(cuts, lead.end);
    if (folds) folds[tile] = own, notes[tile] = (Notes){lead_ends ? earlier - 1 : NO_SEGMENT, lead.end != chunk.end};
  }
}

#else

KERNEL reduce_segments(INPUT(restrict), OPERATION(), OUTPUT(restrict), CUTS, RECORDS, LOOK_BACK_STATE) {
  READ_CUTS;
  const Operation operation = OPERATION_PORT;
  const Cuts cuts = CUTS_PORT;
  for (ulong j = 0; COUNTED && n == 0 && get_group_id(0) == 0 && j + 1 < cuts.count; ++j)
    tile_put(OUTPUT_PORT, j, operation.start);
  EACH_TASK(tile, tiles_of(n)) {
    const Run chunk = tile_run(cuts, tile);
    Folds own = {tile_get(INPUT_PORT, chunk.first), tile_get(INPUT_PORT, chunk.first)};
    Notes note = {NO_SEGMENT, true};
    Piece piece = before_pieces(cuts, chunk);
    if (folds && segment_into(cuts, tile).end != 0 && next_piece(cuts, &piece) && piece.first != piece.end) {
      own.lead = own.open = fold_long(operation, INPUT_PORT, (Run){piece.first, piece.end});
      note = (Notes){is_closed(piece) ? segment_of(piece) : NO_SEGMENT, piece.end != chunk.end};
    }
    piece.stop = min(piece.stop, piece.open);
    while (next_piece(cuts, &piece)) {
      const Run run = {piece.first, piece.end};
      tile_put(OUTPUT_PORT, segment_of(piece),
               run.first == run.end ? operation.start : from_start(operation, fold_of(operation, INPUT_PORT, run)));
    }
    if (piece.end != chunk.end) own.open = fold_long(operation, INPUT_PORT, (Run){piece.end, chunk.end});
    if (folds) folds[tile] = own, notes[tile] = note;
  }
}

#endif
