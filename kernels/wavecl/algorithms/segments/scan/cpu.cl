// As gpu.cl without look-back. The first pass reads only what follows a chunk's last cut.
#include <wavecl/algorithms/scan/run.cl>
#include <wavecl/algorithms/segments/cuts.cl>
#include <wavecl/algorithms/segments/records.cl>

// Out of line, so that the loop over short segments keeps its registers.
static __attribute__((noinline)) void scan_long(Operation operation, Input in, Output out, Run run, T carry) {
  scan_run(operation, in, out, run.first, run.end, carry);
}

#if BY_KEY

// Where the run that goes on into the next chunk starts, or a position before this chunk.
INLINE ulong open_start(Cuts cuts, ulong tile) {
  const Run chunk = tile_run(cuts, tile);
  ulong i = chunk.end - 1;
  while (i >= chunk.first + BLOCK && changes_in(cuts.runs, (Run){i - BLOCK + 1, i + 1}) == 0) i -= BLOCK;
  while (i >= chunk.first && !is_cut_at(cuts, i)) --i;
  return i;
}

#else

INLINE ulong open_start(Cuts cuts, ulong tile) {
  const Run segment = segment_into(cuts, tile + 1);
  return segment.end == 0 ? tile_run(cuts, tile).end - 1 : segment.first;
}

#endif

// Returns the carry for the next element.
INLINE T scan_one(Operation operation, Input in, Output out, ulong i, T carry, bool is_cut) {
  const T own = tile_get(in, i), before = EXCLUSIVE && is_cut ? operation.start : carry;
  // At the first cut the carry is no fold of elements, and the caller's operation must not see it.
  const T through = !EXCLUSIVE && is_cut ? own : combine(operation, before, own);
  tile_put(out, i, EXCLUSIVE ? before : through);
  return through;
}

KERNEL total_tiles(INPUT(restrict), OPERATION(), CUTS, RECORDS) {
  READ_CUTS;
  EACH_TASK(tile, tiles_of(n)) {
    const Run chunk = tile_run(CUTS_PORT, tile);
    const ulong start = open_start(CUTS_PORT, tile), first = max(start, chunk.first);
    folds[tile].open = fold_in_order(OPERATION_PORT, INPUT_PORT, first, chunk.end - first);
    notes[tile].is_cut = start == first;
  }
}

KERNEL scan(INPUT(), OPERATION(), OUTPUT(), CUTS, RECORDS, LOOK_BACK_STATE) {
  READ_CUTS;
  const Input in = INPUT_PORT;
  const Operation operation = OPERATION_PORT;
  const Output out = OUTPUT_PORT;
  const Cuts cuts = CUTS_PORT;
  EACH_TASK(tile, tiles_of(n)) {
    const Run chunk = tile_run(cuts, tile);
    T carry = folds && tile != 0 ? from_start(operation, folds[tile].lead) : operation.start;
#if BY_KEY
    for (ulong first = chunk.first; first < chunk.end; first += BLOCK) {
      const Run block = {first, min(first + BLOCK, chunk.end)};
      if (first != 0 && changes_in(cuts.runs, block) == 0) {
        carry = scan_run(operation, in, out, block.first, block.end, carry);
        continue;
      }
      for (ulong i = block.first; i < block.end; ++i)
        carry = scan_one(operation, in, out, i, carry, tile_get(cuts.runs, i).keep);
    }
#else
    const ulong entered = folds && segment_into(cuts, tile).end != 0 ? chunk.first : ULONG_MAX;
    for (Piece piece = before_pieces(cuts, chunk); next_piece(cuts, &piece);) {
      if (piece.first == piece.end) continue;
      carry = scan_one(operation, in, out, piece.first, carry, piece.first != entered);
      if (piece.end - piece.first > 16) {
        scan_long(operation, in, out, (Run){piece.first + 1, piece.end}, carry);
        continue;
      }
      SHORT_LOOP for (ulong i = piece.first + 1; i < piece.end; ++i)
        carry = scan_one(operation, in, out, i, carry, false);
    }
#endif
  }
}
