// As a selection on a CPU. A block of keys that all start a run, or of which none does, is taken whole.
#include <wavecl/algorithms/runs.cl>

INLINE Run chunk_of(ulong tile, ulong n) { return (Run){tile * ITEMS, min((tile + 1) * ITEMS, n)}; }

KERNEL count_tiles(RUNS(restrict), LENGTH(n), global ulong* restrict counts) {
  READ_LENGTH(n);
  EACH_TASK(tile, tiles_of(n)) {
    counts[tile] = heads_in(RUNS_PORT, chunk_of(tile, n));
  }
}

KERNEL select_tiles(RUNS(restrict), OUTPUT(restrict), LENGTH(n), global ulong* state, uint stamp,
                    global ulong* total) {
  READ_LENGTH(n);
  const Runs runs = RUNS_PORT;
  const Output out = OUTPUT_PORT;
  total_of_nothing(n, total);
  EACH_TASK(tile, tiles_of(n)) {
    const ulong kept_end = state[tile];
    ulong kept = tile == 0 ? 1 : state[tile - 1];
    if (tile == 0) {
      tile_put(out, 0, HEAD_VALUE(tile_get(runs.keys, 0), 0));
      *total = state[tiles_of(n) - 1];
    }
    for (ulong first = max(chunk_of(tile, n).first, 1UL); kept < kept_end && first < chunk_of(tile, n).end; first += BLOCK) {
      const Run block = {first, min(first + BLOCK, chunk_of(tile, n).end)};
      const ulong heads = changes_in(runs, block), end = min(kept + heads, kept_end);
      if (end - kept == BLOCK) {
        for (size_t k = 0; k < BLOCK; ++k)
          tile_put(out, kept + k, HEAD_VALUE(tile_get(runs.keys, first + k), first + k));
        kept = end;
      }
      // Each key is stored, and the next overwrites it unless it starts a run.
      for (ulong i = first; kept < end && i < block.end; ++i) {
        tile_put(out, kept, HEAD_VALUE(tile_get(runs.keys, i), i));
        kept += key_changes(runs, i);
      }
    }
  }
}
