// A stable radix sort of one tile, with all its passes in one launch. The keys stay in the work-items that loaded them,
// and only their places change. In each pass every key posts its digit at its place, the group ranks those digits, and
// each key looks up its new place. At the end the keys and values are fetched in their final order.
//
// With OPTIMISTIC the ranks are by arrival, which may not be stable. So the result is checked before anything is
// written, and if it is wrong the sort runs again with ranks by matching. OPTIMISTIC=2 exercises that path.
#include <wavecl/algorithms/sort/key.cl>
#include <wavecl/tile/rank.cl>

typedef struct {
  TileRanks ranks;
  ushort places[TILE_SIZE];  // In a pass, the new place for each old one. At the end, where each result comes from.
  uchar digits[TILE_SIZE];
  uint varying;  // A bit for each pass in which the keys have different digits.
} Shared;

INLINE void find_varying(const WORD* keys, WORD first, local Shared* shared) {
  WORD differences = 0;
  EACH(k, ITEMS) differences |= keys[k] ^ first;
  uint varying = 0;
  EACH(pass, PASSES) varying |= ((differences >> 8 * pass) % DIGITS != 0) << pass;
  if (varying != 0) atomic_or(&shared->varying, varying);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Takes the digits from local memory, and leaves their ranks there.
INLINE void rank_digits(uint n, const bool by_arrival, local Shared* shared, local ulong* scratch) {
  local TileCursors* cursors = &shared->ranks.cursors;
  uint digits[ITEMS];
  EACH(k, ITEMS) digits[k] = tile_striped_has(k, n) ? shared->digits[tile_striped_position(k)] : 0;
  tile_rank_begin(digits, n, !by_arrival, &shared->ranks, scratch);
  if (by_arrival) {
    TileCommonest commonest = tile_rank_commonest(cursors);
    EACH(step, ITEMS) {
      const uint k = OPTIMISTIC == 2 ? ITEMS - 1 - step : step;
      shared->places[tile_striped_position(k)] =
          tile_rank_around(cursors, &commonest, digits[k], tile_striped_has(k, n), scratch);
    }
  } else {
#pragma nounroll
    for (int k = ITEMS - 1; k >= 0; --k) {
      const uint i = tile_striped_position(k);
      shared->places[i] = tile_rank_by_matching(cursors, i < n ? shared->digits[i] : 0, i < n, scratch);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// Runs the passes that have a bit in `passes`, and if there are any, leaves where each result comes from.
INLINE void find_origins(const WORD* keys, uint n, uint passes, const bool by_arrival, local Shared* shared,
                         local ulong* scratch) {
  uint places[ITEMS];
  EACH(k, ITEMS) places[k] = tile_striped_position(k);
#pragma nounroll
  for (uint left = passes; left != 0; left &= left - 1) {
    const uint shift = 8 * popcount(~left & (left - 1));
    EACH(k, ITEMS) shared->digits[places[k]] = keys[k] >> shift;
    tile_rank_clear(&shared->ranks.counts, &shared->ranks.cursors);
    barrier(CLK_LOCAL_MEM_FENCE);
    rank_digits(n, by_arrival, shared, scratch);
    EACH(k, ITEMS) places[k] = tile_striped_has(k, n) ? shared->places[places[k]] : places[k];
#ifndef WAVE_NATIVE
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) {
    if (passes != 0) shared->places[places[k]] = tile_striped_position(k);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE uint origin_of(uint k, uint n, local const Shared* shared) {
  return shared->places[min(k * GROUP + tile_item(), n - 1)];
}

INLINE bool is_misplaced(global const T* keys, uint n, T flip, local const Shared* shared) {
  bool wrong = false;
  EACH(k, ITEMS) {
    const uint i = clamp(k * GROUP + tile_item(), 1U, n - 1), left = shared->places[i - 1], right = shared->places[i];
    const WORD a = ordered(keys[left], flip), b = ordered(keys[right], flip);
    wrong |= (a > b) | ((a == b) & (left > right));
  }
  return wrong;
}

// `n` is from 2 to TILE_SIZE.
KERNEL sort_tile(global T* keys, global V* values, uint n, T flip) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Shared shared;
  T own[ITEMS];
  WORD ranks[ITEMS];
  TILE_LOAD_STRIPED(own, keys, 0, n);
  const WORD first = ordered(keys[0], flip);
  if (tile_item() == 0) shared.varying = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) ranks[k] = ordered(own[k], flip);
  find_varying(ranks, first, &shared);
  uint passes = shared.varying;
  if (passes == 0) return;

  if (OPTIMISTIC) {
    find_origins(ranks, n, passes, true, &shared, scratch);
    if (!group_any(is_misplaced(keys, n, flip, &shared), scratch)) passes = 0;
  }
  find_origins(ranks, n, passes, false, &shared, scratch);

  V moved[ITEMS];
  EACH(k, ITEMS) {
    own[k] = keys[origin_of(k, n, &shared)];
    if (PAIRS) moved[k] = values[origin_of(k, n, &shared)];
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  EACH(k, ITEMS) {
    if (k * GROUP + tile_item() >= n) continue;
    keys[k * GROUP + tile_item()] = own[k];
    if (PAIRS) values[k * GROUP + tile_item()] = moved[k];
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
}
