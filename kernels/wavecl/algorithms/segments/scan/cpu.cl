// As gpu.cl without look-back. The first pass reads only what follows a chunk's last cut.
#include <wavecl/algorithms/scan/run.cl>
#include <wavecl/algorithms/segments/cuts.cl>
#include <wavecl/algorithms/segments/records.cl>

#if BY_KEY

#define BLOCK 64

INLINE bool is_one_run(Runs runs, ulong first) {
  uint changes = 0;
  for (ulong i = first; i < first + BLOCK; ++i) changes |= key_changes(runs, i);
  return !changes;
}

// Where the run that goes on into the next chunk starts, or a position before this chunk.
INLINE ulong open_start(Cuts cuts, ulong tile) {
  const Run chunk = tile_run(cuts, tile);
  ulong i = chunk.end - 1;
  while (i >= chunk.first + BLOCK && is_one_run(cuts.runs, i - BLOCK + 1)) i -= BLOCK;
  while (i >= chunk.first && !is_cut_at(cuts, i)) --i;
  return i;
}

#else

INLINE ulong open_start(Cuts cuts, ulong tile) {
  const Run segment = segment_into(cuts, tile + 1);
  return segment.end == 0 ? tile_run(cuts, tile).end - 1 : segment.first;
}

#endif

KERNEL total_tiles(INPUT(restrict), OPERATION(), CUTS, RECORDS) {
  const ulong tile = get_group_id(0);
  const Run chunk = tile_run(CUTS_PORT, tile);
  const ulong start = open_start(CUTS_PORT, tile), first = max(start, chunk.first);
  folds[tile].open = fold_in_order(OPERATION_PORT, INPUT_PORT, first, chunk.end - first);
  notes[tile].is_cut = start == first;
}

KERNEL scan(INPUT(), OPERATION(), OUTPUT(), CUTS, global const Folds* folds, global ulong* state) {
  const Input in = INPUT_PORT;
  const Operation operation = OPERATION_PORT;
  const Output out = OUTPUT_PORT;
  const Cuts cuts = CUTS_PORT;
  const ulong tile = get_group_id(0);
  const Run chunk = tile_run(cuts, tile);
  T carry = folds && tile != 0 ? from_start(operation, folds[tile].lead) : operation.start;
#if BY_KEY
  for (ulong i = chunk.first; i < chunk.end; ++i) {
    const bool is_cut = tile_get(cuts.runs, i).keep;
    const T own = tile_get(in, i), before = EXCLUSIVE && is_cut ? operation.start : carry;
    const T joined = combine(operation, before, own);
    carry = !EXCLUSIVE && is_cut ? own : joined;
    tile_put(out, i, EXCLUSIVE ? before : carry);
  }
#else
  const bool is_entered = folds && segment_into(cuts, tile).end != 0;
  for (Piece piece = before_pieces(cuts, chunk); next_piece(cuts, &piece);) {
    if (piece.first == piece.end) continue;
    const bool is_cut = !is_entered || piece.first != chunk.first;
    if (is_cut) carry = EXCLUSIVE ? operation.start : tile_get(in, piece.first);
    if (is_cut && !EXCLUSIVE) tile_put(out, piece.first, carry);
    scan_run(operation, in, out, piece.first + (is_cut && !EXCLUSIVE), piece.end, carry);
  }
#endif
}
