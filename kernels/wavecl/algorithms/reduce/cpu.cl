// Each work-item folds its share of the chunks to one value, and then one folds those as a tree: the last to finish,
// or that of a second launch.
#include <wavecl/algorithms/reduce/run.cl>
#if LOOK_BACK
#include <wavecl/algorithms/queue_scratch.cl>
#endif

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

INLINE T fold_partials(Operation operation, global T* partials, uint count) {
  for (size_t step = 1; step < count; step *= 2) {
    for (size_t i = 0; i + step < count; i += 2 * step)
      partials[i] = combine(operation, partials[i], partials[i + step]);
  }
  return partials[0];
}

// With null `partials` there is one work-item, which gives the result. With a `stamp` they are the queue scratch.
KERNEL reduce(INPUT(restrict), OPERATION(), OUTPUT(restrict), LENGTH(n), global T* partials, uint stamp) {
  local uint ticket;
  READ_LENGTH(n);
  const Operation operation = OPERATION_PORT;
  const ulong chunks = (n + ITEMS - 1) / ITEMS, own = get_group_id(0);
  if (COUNTED && n == 0 && own == 0 && (!partials || stamp != 0)) tile_put(OUTPUT_PORT, 0, operation.start);
  if (COUNTED && own >= chunks) return;
  const uint groups = groups_for(chunks);
  const ulong start = own * chunks / groups * ITEMS, end = (own + 1) * chunks / groups * ITEMS;
  T total = operation.start;
  for (ulong first = start; first < end; first += ITEMS) {
    const T part = fold_chunk(operation, INPUT_PORT, first, tile_valid(first, n));
    total = first == start ? part : combine(operation, total, part);
  }
#if LOOK_BACK
  if (stamp != 0) {
    global T* const loose = (global T*)QUEUE_SCRATCH_LOOSE((global ulong*)partials);
    loose[own] = total;
    if (!is_last_of(groups, partials, &ticket)) return;
    total = fold_partials(operation, loose, groups);
  }
#endif
  if (partials && stamp == 0) partials[own] = total;
  else tile_put(OUTPUT_PORT, 0, from_start(operation, total));
}

KERNEL finish(OPERATION(), OUTPUT(restrict), LENGTH(n), uint count, global T* restrict partials) {
  READ_LENGTH(n);
  const Operation operation = OPERATION_PORT;
  if (COUNTED) count = min((ulong)count, (ulong)tiles_of(n));
  tile_put(OUTPUT_PORT, 0, n == 0 ? operation.start : from_start(operation, fold_partials(operation, partials, count)));
}
