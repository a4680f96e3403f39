// As a selection on a CPU. A block of keys that all start a run, or of which none does, is taken whole.
#include <wavecl/algorithms/runs.cl>

INLINE Run own_chunk(ulong n) { return (Run){get_group_id(0) * ITEMS, min((get_group_id(0) + 1) * ITEMS, n)}; }

KERNEL count_tiles(RUNS(restrict), ulong n, global ulong* restrict counts) {
  counts[get_group_id(0)] = heads_in(RUNS_PORT, own_chunk(n));
}

KERNEL select_tiles(RUNS(restrict), OUTPUT(restrict), ulong n, global ulong* state, uint stamp,
                    global ulong* total) {
  const Runs runs = RUNS_PORT;
  const Output out = OUTPUT_PORT;
  const ulong tile = get_group_id(0), kept_end = state[tile];
  ulong kept = tile == 0 ? 1 : state[tile - 1];
  if (tile == 0) {
    tile_put(out, 0, HEAD_VALUE(tile_get(runs.keys, 0), 0));
    *total = state[get_num_groups(0) - 1];
  }
  for (ulong first = max(own_chunk(n).first, 1UL); kept < kept_end && first < own_chunk(n).end; first += BLOCK) {
    const Run block = {first, min(first + BLOCK, own_chunk(n).end)};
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
