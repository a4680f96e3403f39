// See steps.cl. A group is one work-item, so there is nothing to exchange.
#include <wavecl/algorithms/sort/key.cl>

#define SCRATCH
#define SYNC
#define COUNT(counter) ++*(counter)
#define least_of_all(own, scratch) (own)
#define sum_of_all(own, scratch) (own)
#define sum_before(own, scratch) 0

INLINE WORD rank_of(V x, T flip) { return ordered(WAVECL_JOIN(as_, T)(x), flip); }

INLINE WORD best_of(Input in, ulong first, size_t valid, T flip) {
  WORD best = ~(WORD)0;
  for (size_t i = 0; i < valid; ++i) {
    const WORD rank = rank_of(tile_get(in, first + i), flip);
    best = rank < best ? rank : best;
  }
  return best;
}

#include <wavecl/algorithms/top_k/steps.cl>
