// See steps.cl.
#include <wavecl/tile/rank.cl>

#define SCRATCH WAVE_SCRATCH_SMALL(scratch, GROUP)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define COUNT atomic_inc
#define EACH_CLASS(q) EACH(q, CLASSES_EACH)
#define least_of_all group_reduce_min
#define sum_of_all group_reduce_add
#define sum_before(own, scratch) group_scan_exclusive_add(own, 0UL, scratch)
#include <wavecl/algorithms/top_k/search.cl>

// The least rank among this work-item's elements of a tile.
INLINE WORD best_of(Input in, ulong first, uint valid, T flip) {
  V items[ITEMS];
  TILE_LOAD(items, in, first, valid);
  WORD best = ~(WORD)0;
  EACH(k, ITEMS) best = min(best, rank_of(items[k], flip));
  return best;
}

INLINE void count_ranks(Input in, ulong first, uint valid, T flip, Search search, local uint* counts) {
  V items[ITEMS];
  TILE_LOAD(items, in, first, valid);
  EACH(k, ITEMS) {
    if (tile_has(k, valid)) count_rank(search, rank_of(items[k], flip), counts);
  }
}

// How many of this work-item's elements are better, and in the high half how many are tied.
INLINE ulong count_winners(Input in, ulong first, uint valid, T flip, Search search) {
  V items[ITEMS];
  TILE_LOAD(items, in, first, valid);
  uint better = 0, tied = 0;
  EACH(k, ITEMS) {
    better += tile_has(k, valid) & is_better(search, rank_of(items[k], flip));
    tied += tile_has(k, valid) & is_tied(search, rank_of(items[k], flip));
  }
  return upsample(tied, better);
}

// Writes a tile's winners to the `next` places, as far as those are below `room`, and moves them on.
INLINE void write_tile(Input in, ulong first, uint valid, T flip, Search search, ulong room, Winners* next, Output out,
                       Positions positions, local ulong* scratch) {
  V items[ITEMS];
  TILE_LOAD_STRIPED(items, in, first, valid);
  uint own = 0;
  EACH(k, ITEMS) {
    const WORD rank = rank_of(items[k], flip);
    if (tile_striped_has(k, valid)) own += is_better(search, rank) | is_tied(search, rank) << 16;
  }
  const uint through = group_scan_inclusive_add(own, scratch);
  const uint earlier_waves = wave_broadcast(through - own, 0, scratch);
  uint better = earlier_waves & 0xFFFF, tied = earlier_waves >> 16;
  WAVE_UNROLL
  for (uint k = 0; k < ITEMS; ++k) {
    const WORD rank = rank_of(items[k], flip);
    const bool wins = tile_striped_has(k, valid) && is_better(search, rank);
    const bool ties = tile_striped_has(k, valid) && is_tied(search, rank);
    const ulong as_better = next->better + tile_rank_kept(wins, &better, scratch);
    const ulong as_tied = next->tied + tile_rank_kept(ties, &tied, scratch);
    if (wins || (ties && as_tied < room)) {
      tile_put(out, wins ? as_better : as_tied, items[k]);
      tile_put(positions, wins ? as_better : as_tied, first + tile_striped_position(k));
    }
#ifndef WAVE_NATIVE
    SYNC;
#endif
  }
  const uint in_tile = group_broadcast(through, GROUP - 1, scratch);
  next->better += in_tile & 0xFFFF;
  next->tied += in_tile >> 16;
}

#include <wavecl/algorithms/top_k/steps.cl>
