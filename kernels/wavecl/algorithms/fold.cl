// For the algorithms that have an Operation. It also sets up the tile layer's templates for it.
#ifndef WAVECL_FOLD_CL
#define WAVECL_FOLD_CL

#define TILE_NAME fold
#define TILE_TYPE T
#define TILE_CONTEXT Operation
#define TILE_COMBINE(a, b) combine(context, a, b)

INLINE T from_start(Operation operation, T total) {
  return operation.has_start ? combine(operation, operation.start, total) : total;
}

// The commutative fold of `count` values, as a heap: each folds into its parent.
INLINE T fold_pairwise(Operation operation, T* values, const uint count) {
  EACH(i, count - 1) {
    const uint child = count - 1 - i;
    values[(child - 1) / 2] = combine(operation, values[(child - 1) / 2], values[child]);
  }
  return values[0];
}

#endif
