// Each work-item folds `rounds` chunks to one value, and one more folds those as a tree.
#include <wavecl/algorithms/reduce/run.cl>

#if FINDS_LEAST
#if FINDS_LEAST == 8
#define RANK uint
#define RANK_OF(key) (uint)((key) >> 32)
#else
#define RANK ulong
#define RANK_OF(key) (key).x
#endif

// Pairs of a rank and a position suit a CPU's vectors badly, but ranks alone do well. So this finds the first block
// that holds the least rank, and folds only that.
INLINE T fold_chunk(Operation operation, Input in, ulong first, size_t count) {
  const size_t block = 256;
  size_t best = 0;
  RANK best_rank = ~(RANK)0;
  for (size_t start = 0; start < count; start += block) {
    RANK least = ~(RANK)0;
    for (size_t i = start; i < min(start + block, count); ++i) {
      const RANK rank = RANK_OF(tile_get(in, first + i));
      least = rank < least ? rank : least;
    }
    best = least < best_rank ? start : best;
    best_rank = min(least, best_rank);
  }
  return fold_run(operation, in, first + best, min(block, count - best));
}
#else
#define fold_chunk fold_run
#endif

// With null `partials` there is one work-item, which gives the result.
KERNEL reduce(INPUT(restrict), OPERATION(), OUTPUT(restrict), ulong n, uint rounds, global T* restrict partials,
              uint stamp) {
  const Operation operation = OPERATION_PORT;
  const ulong start = get_group_id(0) * rounds * ITEMS;
  T total = operation.start;
  for (ulong first = start; first < min(start + (ulong)rounds * ITEMS, n); first += ITEMS) {
    const T own = fold_chunk(operation, INPUT_PORT, first, tile_valid(first, n));
    total = first == start ? own : combine(operation, total, own);
  }
  if (partials) partials[get_group_id(0)] = total;
  else tile_put(OUTPUT_PORT, 0, from_start(operation, total));
}

KERNEL finish(OPERATION(), OUTPUT(restrict), uint count, global T* restrict partials) {
  const Operation operation = OPERATION_PORT;
  for (size_t step = 1; step < count; step *= 2) {
    for (size_t i = 0; i + step < count; i += 2 * step)
      partials[i] = combine(operation, partials[i], partials[i + step]);
  }
  tile_put(OUTPUT_PORT, 0, from_start(operation, partials[0]));
}
