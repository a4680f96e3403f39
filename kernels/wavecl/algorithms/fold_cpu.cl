// The fold of consecutive elements on a CPU, in many lanes that the compiler turns into vectors.
// The operation must be commutative.

#define LANES 32

INLINE T fold_run(global const T* in, uint count, T identity) {
  // Four distant streams keep more memory requests in flight than one would.
  const size_t quarter = count / (4 * LANES) * LANES;
  size_t i = 4 * quarter;
  T total = identity;
  if (count >= LANES) {
    T lanes[LANES];
    if (quarter == 0) {
      EACH(k, LANES) lanes[k] = in[k];
      i = LANES;
    } else {
#define FOUR(at) combine(combine(in[at], in[(at) + quarter]), combine(in[(at) + 2 * quarter], in[(at) + 3 * quarter]))
      EACH(k, LANES) lanes[k] = FOUR(k);
      for (size_t j = LANES; j < quarter; j += LANES) {
        for (size_t k = 0; k < LANES; ++k) lanes[k] = combine(lanes[k], FOUR(j + k));
      }
    }
    for (; i + LANES <= count; i += LANES) {
      for (size_t k = 0; k < LANES; ++k) lanes[k] = combine(lanes[k], in[i + k]);
    }
    fold_pairwise(lanes, LANES);
    total = lanes[0];
  }
  for (; i < count; ++i) total = combine(total, in[i]);
  return total;
}
