/// @file
/// Reduces and scans a tile with the associative operation TILE_COMBINE(a, b), which needs no identity and need not be
/// commutative. A template: see template.cl. Every work-item of the group must reach each call.
///
/// A scan has two phases, between which a kernel can learn what the earlier tiles come to. In the first, each wave scans
/// its own share and posts its total. In the second, each puts the totals before its own in front of its results.
#include <wavecl/tile/template.cl>
#include <wavecl/wave.cl>

/// Declare one in local memory. A call that follows a scan's phases on the same one needs a barrier first.
typedef struct {
  TILE_TYPE totals[TILE_WAVES];  ///< Of each wave.
#ifdef WAVECL_WAVE_LOCAL
  TILE_TYPE lanes[TILE_GROUP];
#endif
} WAVECL_NAMED(TileScan_);
#define WAVECL_SCRATCH __local WAVECL_NAMED(TileScan_)* scratch

#ifdef WAVECL_WAVE_LOCAL

// Posts the fold of the values of those work-items of the wave that come before number `owners`.
TILE_FUNCTION void WAVECL_NAMED(wavecl_post_total_)(WAVECL_TAKES_CONTEXT TILE_TYPE value, uint owners, WAVECL_SCRATCH) {
  scratch->lanes[tile_item()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (tile_lane() != 0) return;
  __local TILE_TYPE* lanes = scratch->lanes + tile_item();
  const uint count = tile_clip(tile_item(), owners, TILE_LANES);
  for (uint step = 1; step < count; step *= 2) {
    for (uint i = 0; i + step < count; i += 2 * step) lanes[i] = TILE_COMBINE(lanes[i], lanes[i + step]);
  }
  scratch->totals[tile_wave()] = lanes[0];
}

// Returns the fold of the lower lanes' values, which in lane 0 means nothing, and leaves that of all in `total`.
TILE_FUNCTION TILE_TYPE WAVECL_NAMED(wavecl_lower_lanes_)(WAVECL_TAKES_CONTEXT TILE_TYPE value, TILE_TYPE* total,
                                                          WAVECL_SCRATCH) {
  scratch->lanes[tile_item()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  __local TILE_TYPE* lanes = scratch->lanes + tile_wave() * TILE_LANES;
  if (tile_lane() == 0) {
    for (uint i = 1; i < TILE_LANES; ++i) lanes[i] = TILE_COMBINE(lanes[i - 1], lanes[i]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  *total = lanes[TILE_LANES - 1];
  value = lanes[max(tile_lane(), 1U) - 1];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

#else

TILE_FUNCTION void WAVECL_NAMED(wavecl_post_total_)(WAVECL_TAKES_CONTEXT TILE_TYPE value, uint owners, WAVECL_SCRATCH) {
  WAVE_UNROLL
  for (uint step = 1; step < TILE_LANES; step *= 2) {
    TILE_TYPE right;
    WAVECL_SHUFFLE(right, value, (tile_lane() + step) % TILE_LANES);
    if (tile_lane() + step < TILE_LANES && tile_item() + step < owners) value = TILE_COMBINE(value, right);
  }
  if (tile_lane() == 0) scratch->totals[tile_wave()] = value;
}

TILE_FUNCTION TILE_TYPE WAVECL_NAMED(wavecl_lower_lanes_)(WAVECL_TAKES_CONTEXT TILE_TYPE value, TILE_TYPE* total,
                                                          WAVECL_SCRATCH) {
  WAVE_UNROLL
  for (uint step = 1; step < TILE_LANES; step *= 2) {
    TILE_TYPE left;
    WAVECL_SHUFFLE(left, value, (tile_lane() + TILE_LANES - step) % TILE_LANES);
    if (tile_lane() >= step) value = TILE_COMBINE(left, value);
  }
  // One rotation gives lane 0 the total, and the other lanes their prefixes.
  WAVECL_SHUFFLE(value, value, (tile_lane() + TILE_LANES - 1) % TILE_LANES);
  WAVECL_SHUFFLE(*total, value, 0);
  return value;
}

#endif

/// The fold of one value from each of the first `owners` work-items, of which there is at least one. All get it.
TILE_FUNCTION TILE_TYPE WAVECL_NAMED(tile_reduce_)(WAVECL_TAKES_CONTEXT TILE_TYPE value, uint owners, WAVECL_SCRATCH) {
  WAVECL_NAMED(wavecl_post_total_)(WAVECL_CONTEXT value, owners, scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
  value = scratch->totals[0];
  TILE_EACH(wave, TILE_WAVES - 1) {
    if ((wave + 1) * TILE_LANES < owners) value = TILE_COMBINE(value, scratch->totals[wave + 1]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

/// The first phase, on items as TILE_LOAD leaves them. Returns the fold of the whole tile. Its barrier also orders
/// global memory, so a tile may be stored where it was loaded from.
TILE_FUNCTION TILE_TYPE WAVECL_NAMED(tile_scan_begin_)(WAVECL_TAKES_CONTEXT TILE_TYPE* items, const bool exclusive,
                                                       WAVECL_SCRATCH) {
  WAVECL_NEEDS_WHOLE_PACKS;
  TILE_TYPE carry = items[0];
  WAVE_UNROLL
  for (uint k = 0; k < TILE_PACKS; ++k) {
    TILE_TYPE* pack = items + k * TILE_PACK;
    TILE_EACH(j, TILE_PACK - 1) pack[j + 1] = TILE_COMBINE(pack[j], pack[j + 1]);
    TILE_TYPE total;
    TILE_TYPE prefix = WAVECL_NAMED(wavecl_lower_lanes_)(WAVECL_CONTEXT pack[TILE_PACK - 1], &total, scratch);
    if (k != 0) prefix = tile_lane() == 0 ? carry : TILE_COMBINE(carry, prefix);
    if (k != 0 || tile_lane() != 0) {
      TILE_EACH(j, TILE_PACK) pack[j] = TILE_COMBINE(prefix, pack[j]);
    }
    if (exclusive) {
      TILE_EACH(j, TILE_PACK - 1) pack[TILE_PACK - 1 - j] = pack[TILE_PACK - 2 - j];
      pack[0] = prefix;
      WAVECL_FORGET(pack, TILE_PACK);
    }
    carry = k == 0 ? total : TILE_COMBINE(carry, total);
#ifndef WAVE_NATIVE
    // PoCL's optimiser can merge the test of the lane with the loop's, and then sends all lanes the way of the first.
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }
  if (tile_lane() == 0) scratch->totals[tile_wave()] = carry;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  TILE_TYPE whole = scratch->totals[0];
  TILE_EACH(wave, TILE_WAVES - 1) whole = TILE_COMBINE(whole, scratch->totals[wave + 1]);
  return whole;
}

/// The second phase. With `has_prefix`, which an exclusive scan must have, `prefix` goes in front of every result.
TILE_FUNCTION void WAVECL_NAMED(tile_scan_end_)(WAVECL_TAKES_CONTEXT TILE_TYPE* items, const bool exclusive,
                                                bool has_prefix, TILE_TYPE prefix, WAVECL_SCRATCH) {
  TILE_EACH(wave, TILE_WAVES - 1) {
    if (wave >= tile_wave()) continue;
    prefix = has_prefix ? TILE_COMBINE(prefix, scratch->totals[wave]) : scratch->totals[wave];
    has_prefix = true;
  }
  if (has_prefix) {
    TILE_EACH(k, TILE_ITEMS) items[k] = TILE_COMBINE(prefix, items[k]);
  }
  if (exclusive && tile_lane() == 0) items[0] = prefix;
}

/// Both phases, for a tile that stands alone.
TILE_FUNCTION void WAVECL_NAMED(tile_scan_inclusive_)(WAVECL_TAKES_CONTEXT TILE_TYPE* items, WAVECL_SCRATCH) {
  WAVECL_NAMED(tile_scan_begin_)(WAVECL_CONTEXT items, false, scratch);
  WAVECL_NAMED(tile_scan_end_)(WAVECL_CONTEXT items, false, false, items[0], scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
}
/// As tile_scan_inclusive, with `start` in front and each element left out of its own result.
TILE_FUNCTION void WAVECL_NAMED(tile_scan_exclusive_)(WAVECL_TAKES_CONTEXT TILE_TYPE* items, TILE_TYPE start,
                                                      WAVECL_SCRATCH) {
  WAVECL_NAMED(tile_scan_begin_)(WAVECL_CONTEXT items, true, scratch);
  WAVECL_NAMED(tile_scan_end_)(WAVECL_CONTEXT items, true, true, start, scratch);
  barrier(CLK_LOCAL_MEM_FENCE);
}

#undef WAVECL_SCRATCH
