/// @file
/// Sorts any number of elements with one group, by a bitonic network, in the order that TILE_BEFORE(a, b) gives. It is
/// not stable. A template: see template.cl. Every work-item of the group must reach each call.
///
/// A network ignores the data, so whatever the comparison does, the sort ends, stays in bounds and only permutes. Each
/// merge begins by comparing mirror images, so every comparison ascends, and positions from n on can be left out as if
/// they held infinity. A round takes up to three steps at once, on eight elements that a work-item holds in registers.
#include <wavecl/tile/template.cl>

TILE_FUNCTION void WAVECL_NAMED(wavecl_exchange_)(WAVECL_TAKES_CONTEXT TILE_TYPE* v, const bool* present, uint low,
                                                  uint high) {
  if (present[high] && TILE_BEFORE(v[high], v[low])) {
    const TILE_TYPE held = v[low];
    v[low] = v[high];
    v[high] = held;
  }
}

// `steps` is 0 for the first round, which sorts the eight.
TILE_FUNCTION void WAVECL_NAMED(wavecl_steps_)(WAVECL_TAKES_CONTEXT TILE_TYPE* v, const bool* present, uint steps,
                                               bool mirrored) {
#define WAVECL_PAIR(low, high) WAVECL_NAMED(wavecl_exchange_)(WAVECL_CONTEXT v, present, low, high);
  if (steps == 0) {
    WAVECL_PAIR(0, 1) WAVECL_PAIR(2, 3) WAVECL_PAIR(4, 5) WAVECL_PAIR(6, 7)
    WAVECL_PAIR(0, 3) WAVECL_PAIR(1, 2) WAVECL_PAIR(4, 7) WAVECL_PAIR(5, 6)
    WAVECL_PAIR(0, 1) WAVECL_PAIR(2, 3) WAVECL_PAIR(4, 5) WAVECL_PAIR(6, 7)
  }
  if (mirrored) {
    WAVECL_PAIR(0, 7) WAVECL_PAIR(1, 6) WAVECL_PAIR(2, 5) WAVECL_PAIR(3, 4)
  } else if (steps == 3) {
    WAVECL_PAIR(0, 4) WAVECL_PAIR(1, 5) WAVECL_PAIR(2, 6) WAVECL_PAIR(3, 7)
  }
  if (steps != 1) {
    WAVECL_PAIR(0, 2) WAVECL_PAIR(1, 3) WAVECL_PAIR(4, 6) WAVECL_PAIR(5, 7)
  }
  WAVECL_PAIR(0, 1) WAVECL_PAIR(2, 3) WAVECL_PAIR(4, 5) WAVECL_PAIR(6, 7)
#undef WAVECL_PAIR
}

// One round, on each eight elements whose positions differ in bits `low` to `low + 2`.
#define WAVECL_ROUND(STEM, SPACE, POSITION, AT)                                                                   \
  TILE_FUNCTION void WAVECL_NAMED(STEM)(WAVECL_TAKES_CONTEXT SPACE TILE_TYPE* data, POSITION n, uint low,         \
                                        uint steps, bool mirrored) {                                              \
    const POSITION below = ((POSITION)1 << low) - 1;                                                              \
    for (POSITION task = tile_item(); (task & ~below) * 8 + (task & below) < n; task += TILE_GROUP) {             \
      const POSITION base = (task & ~below) * 8 + (task & below);                                                 \
      const POSITION upper = mirrored ? base ^ below : base;                                                      \
      POSITION at[8];                                                                                             \
      bool present[8];                                                                                            \
      TILE_TYPE v[8];                                                                                             \
      TILE_EACH(r, 8) {                                                                                           \
        const POSITION i = (r < 4 ? base : upper) + ((POSITION)r << low);                                         \
        present[r] = i < n;                                                                                       \
        at[r] = AT(present[r] ? i : base);                                                                        \
        v[r] = data[at[r]];                                                                                       \
      }                                                                                                           \
      WAVECL_NAMED(wavecl_steps_)(WAVECL_CONTEXT v, present, steps, mirrored);                                    \
      TILE_EACH(r, 8) {                                                                                           \
        if (present[r]) data[at[r]] = v[r];                                                                       \
      }                                                                                                           \
    }                                                                                                             \
  }
WAVECL_ROUND(wavecl_local_round_, __local, uint, TILE_PADDED)
WAVECL_ROUND(wavecl_global_round_, __global, ulong, )
#undef WAVECL_ROUND

/// Sorts n elements: with `is_near` those at near[TILE_PADDED(i)], and otherwise those at far[i]. The caller puts a
/// barrier between writing them and this call.
TILE_FUNCTION void WAVECL_NAMED(tile_sort_either_)(WAVECL_TAKES_CONTEXT bool is_near, __local TILE_TYPE* near,
                                                   __global TILE_TYPE* far, ulong n) {
  const uint levels = n < 2 ? 0 : max(64 - (uint)clz(n - 1), 3U);
  uint left = 3;  // Steps left in the merge of 2^level elements.
  for (uint level = 3; level <= levels;) {
    const uint steps = min(left, 3U);
    const uint taken = level == 3 ? 0 : steps;
    if (is_near) {
      WAVECL_NAMED(wavecl_local_round_)(WAVECL_CONTEXT near, (uint)n, left - steps, taken, left == level);
    } else {
      WAVECL_NAMED(wavecl_global_round_)(WAVECL_CONTEXT far, n, left - steps, taken, left == level);
    }
    left -= steps;
    if (left == 0) left = ++level;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}

/// Sorts n elements in local memory, of which element i lies at data[TILE_PADDED(i)].
TILE_FUNCTION void WAVECL_NAMED(tile_sort_)(WAVECL_TAKES_CONTEXT __local TILE_TYPE* data, uint n) {
  WAVECL_NAMED(tile_sort_either_)(WAVECL_CONTEXT true, data, 0, n);
}
