// The fold of consecutive elements on a CPU, in many lanes that the compiler turns into vectors.
// The operation must be commutative.
#include <wavecl/algorithms/fold.cl>

#define LANES (sizeof(T) <= 8 ? 32 : sizeof(T) <= 16 ? 16 : 2)

INLINE T fold_four(Operation operation, Input in, ulong i, ulong stride) {
  return combine(operation, combine(operation, tile_get(in, i), tile_get(in, i + stride)),
                 combine(operation, tile_get(in, i + 2 * stride), tile_get(in, i + 3 * stride)));
}

// The lanes of a struct are kept word by word, so that each member of all of them makes up a vector.
#define IS_IN_WORDS(bytes) (__alignof__(T) == (bytes) && sizeof(T) > (bytes) && sizeof(T) <= 16)
typedef __typeof__(__builtin_choose_expr(
    IS_IN_WORDS(4), 0U, __builtin_choose_expr(IS_IN_WORDS(8), 0UL, tile_get((global const T*)0, 0)))) LaneWord;
#define LANE_WORDS (sizeof(T) / sizeof(LaneWord))

typedef struct {
  LaneWord words[LANE_WORDS][LANES];
} Lanes;

typedef union {
  LaneWord words[LANE_WORDS];
  T whole;
} Lane;

INLINE T lane_of(const Lanes* lanes, size_t k) {
  Lane lane;
  EACH(w, LANE_WORDS) lane.words[w] = lanes->words[w][k];
  return lane.whole;
}

INLINE void set_lane(Lanes* lanes, size_t k, T value) {
  const Lane lane = {.whole = value};
  EACH(w, LANE_WORDS) lanes->words[w][k] = lane.words[w];
}

// `count` is at least 1.
INLINE T fold_run(Operation operation, Input in, ulong first, size_t count) {
  size_t i = 1;
  T total = tile_get(in, first);
  if (count >= LANES) {
    Lanes lanes;
    for (size_t k = 0; k < LANES; ++k) set_lane(&lanes, k, tile_get(in, first + k));
    // Four distant streams keep more memory requests in flight than one would.
    const size_t quarter = (count - LANES) / (4 * LANES) * LANES;
    for (i = LANES; i < LANES + quarter; i += LANES) {
      for (size_t k = 0; k < LANES; ++k)
        set_lane(&lanes, k, combine(operation, lane_of(&lanes, k), fold_four(operation, in, first + i + k, quarter)));
    }
    for (i += 3 * quarter; i + LANES <= count; i += LANES) {
      for (size_t k = 0; k < LANES; ++k)
        set_lane(&lanes, k, combine(operation, lane_of(&lanes, k), tile_get(in, first + i + k)));
    }
    T totals[LANES];
    for (size_t k = 0; k < LANES; ++k) totals[k] = lane_of(&lanes, k);
    total = fold_pairwise(operation, totals, LANES);
  }
  for (; i < count; ++i) total = combine(operation, total, tile_get(in, first + i));
  return total;
}
