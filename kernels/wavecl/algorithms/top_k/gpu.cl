// See steps.cl.
#include <wavecl/algorithms/sort/key.cl>
#include <wavecl/group.cl>

#define SCRATCH WAVE_SCRATCH_SMALL(scratch, GROUP)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define COUNT atomic_inc
#define least_of_all group_reduce_min
#define sum_of_all group_reduce_add
#define sum_before(own, scratch) group_scan_exclusive_add((ulong)(own), 0UL, scratch)

INLINE WORD rank_of(V x, T flip) { return ordered(WAVECL_JOIN(as_, T)(x), flip); }

// The least rank among this work-item's elements of a tile.
INLINE WORD best_of(Input in, ulong first, uint valid, T flip) {
  V items[ITEMS];
  TILE_LOAD(items, in, first, valid);
  WORD best = ~(WORD)0;
  EACH(k, ITEMS) best = min(best, rank_of(items[k], flip));
  return best;
}

#include <wavecl/algorithms/top_k/steps.cl>
