// The fold of consecutive elements on a CPU, in many lanes that the compiler turns into vectors.
// The operation must be commutative.
#include <wavecl/algorithms/fold.cl>

#define LANES (sizeof(T) <= 8 ? 32 : sizeof(T) <= 16 ? 16 : 2)

INLINE T fold_four(Operation operation, Input in, ulong i, ulong stride) {
  return combine(operation, combine(operation, tile_get(in, i), tile_get(in, i + stride)),
                 combine(operation, tile_get(in, i + 2 * stride), tile_get(in, i + 3 * stride)));
}

// `count` is at least 1.
INLINE T fold_run(Operation operation, Input in, ulong first, size_t count) {
  size_t i = 1;
  T total = tile_get(in, first);
  if (count >= LANES) {
    T lanes[LANES];
    for (size_t k = 0; k < LANES; ++k) lanes[k] = tile_get(in, first + k);
    // Four distant streams keep more memory requests in flight than one would.
    const size_t quarter = (count - LANES) / (4 * LANES) * LANES;
    for (i = LANES; i < LANES + quarter; i += LANES) {
      for (size_t k = 0; k < LANES; ++k)
        lanes[k] = combine(operation, lanes[k], fold_four(operation, in, first + i + k, quarter));
    }
    for (i += 3 * quarter; i + LANES <= count; i += LANES) {
      for (size_t k = 0; k < LANES; ++k) lanes[k] = combine(operation, lanes[k], tile_get(in, first + i + k));
    }
    total = fold_pairwise(operation, lanes, LANES);
  }
  for (; i < count; ++i) total = combine(operation, total, tile_get(in, first + i));
  return total;
}
