// The fold of consecutive elements on a CPU, in many lanes that the compiler turns into vectors.
// The operation must be commutative.

#define LANES 64

INLINE T fold_run(global const T* in, uint count, T identity) {
  uint i = 0;
  T total = identity;
  if (count >= LANES) {
    T lanes[LANES];
    EACH(k, LANES) lanes[k] = in[k];
    for (i = LANES; i + 4 * LANES <= count; i += 4 * LANES) {
      global const T* p = in + i;
      for (size_t k = 0; k < LANES; ++k) {
        lanes[k] = combine(lanes[k], combine(combine(p[k], p[k + LANES]), combine(p[k + 2 * LANES], p[k + 3 * LANES])));
      }
    }
    for (; i + LANES <= count; i += LANES) {
      for (size_t k = 0; k < LANES; ++k) lanes[k] = combine(lanes[k], in[i + k]);
    }
    for (uint step = LANES / 2; step > 0; step /= 2) {
      for (uint k = 0; k < step; ++k) lanes[k] = combine(lanes[k], lanes[k + step]);
    }
    total = lanes[0];
  }
  for (; i < count; ++i) total = combine(total, in[i]);
  return total;
}
