// As gpu.cl. A group is one work-item, so there is nothing to exchange.
#define SCRATCH local ulong* const scratch = 0
#define SYNC
#define COUNT(counter) ++*(counter)
#define EACH_CLASS(q) for (uint q = 0; q < CLASSES; ++q)
#define least_of_all(own, scratch) (own)
#define sum_of_all(own, scratch) (own)
#define sum_before(own, scratch) 0
#include <wavecl/algorithms/top_k/search.cl>

INLINE WORD best_of(Input in, ulong first, size_t valid, T flip) {
  WORD best = ~(WORD)0;
  for (size_t i = 0; i < valid; ++i) {
    const WORD rank = rank_of(tile_get(in, first + i), flip);
    best = rank < best ? rank : best;
  }
  return best;
}

INLINE void count_ranks(Input in, ulong first, size_t valid, T flip, Search search, local uint* counts) {
#pragma unroll 4
  for (size_t i = 0; i < valid; ++i) count_rank(search, rank_of(tile_get(in, first + i), flip), counts);
}

INLINE ulong count_winners(Input in, ulong first, size_t valid, T flip, Search search) {
  uint better = 0, tied = 0;
  for (size_t i = 0; i < valid; ++i) {
    const WORD rank = rank_of(tile_get(in, first + i), flip);
    better += is_better(search, rank);
    tied += is_tied(search, rank);
  }
  return (ulong)tied << 32 | better;
}

INLINE void write_tile(Input in, ulong first, size_t valid, T flip, Search search, ulong room, Winners* next,
                       Output out, Positions positions, local ulong* scratch) {
  for (ulong i = first; i < first + valid; ++i) {
    const V x = tile_get(in, i);
    if (rank_of(x, flip) > (WORD)search.high) continue;
    const ulong place = is_tied(search, rank_of(x, flip)) ? next->tied++ : next->better++;
    if (place >= room) continue;
    tile_put(out, place, x);
    tile_put(positions, place, i);
  }
}

#include <wavecl/algorithms/top_k/steps.cl>
