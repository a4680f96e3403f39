// A scan with any associative operation; it needs no identity. A wave holds consecutive elements in registers, in
// packs of four that are striped over its lanes, so every access is 16 bytes wide and coalesced.
//
// With LOOK_BACK, one pass. Otherwise `total_tiles` runs first, the host scans its results, and `state` holds those.
#include <wavecl/algorithms/common.cl>
#include <wavecl/group.cl>

#define PACKS (ITEMS / 4)

WAVE_DEFINE(op, T, combine)

#include <wavecl/algorithms/scan_state.cl>

INLINE uint position(uint pack) { return wave_id() * WAVE_WIDTH * ITEMS + 4 * (pack * WAVE_WIDTH + wave_lane()); }

INLINE T4 prepend(T prefix, T4 v) {
  return (T4)(combine(prefix, v.x), combine(prefix, v.y), combine(prefix, v.z), combine(prefix, v.w));
}

// Scans each wave's elements in place and leaves the waves' totals in `totals`. An exclusive scan has no value for
// the wave's first element yet. What lies past `valid` only reaches results that are not stored.
INLINE void scan_waves(global const T* in, uint valid, T4* v, local T* totals, local ulong* scratch) {
  if (valid == TILE) {
    EACH(k, PACKS) v[k] = *(global const T4*)(in + position(k));
  } else {
    const T filler = in[0];
    EACH(k, PACKS) v[k] = LOAD4_OR(T, in, position(k), valid, filler);
  }
  T carry = 0;
  WAVE_UNROLL
  for (uint k = 0; k < PACKS; ++k) {
    T4 p = v[k];
    p.y = combine(p.x, p.y);
    p.z = combine(p.y, p.z);
    p.w = combine(p.z, p.w);
    const T through = wave_scan_inclusive_op(p.w, scratch);
    // One rotation gives lane 0 the pack's total and the other lanes their prefixes.
    const T rotated = wave_shuffle(through, wave_lane() - 1, scratch);
    const T total = wave_broadcast(rotated, 0, scratch);
    const T prefix = k == 0 ? rotated : wave_lane() == 0 ? carry : combine(carry, rotated);
    if (k != 0 || wave_lane() != 0) p = prepend(prefix, p);
    v[k] = EXCLUSIVE ? (T4)(prefix, p.x, p.y, p.z) : p;
    carry = k == 0 ? total : combine(carry, total);
  }
  if (wave_lane() == 0) totals[wave_id()] = carry;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

INLINE T fold_waves(local const T* totals) {
  T total = totals[0];
  EACH(wave, WAVES - 1) total = combine(total, totals[wave + 1]);
  return total;
}

#if !LOOK_BACK
KERNEL total_tiles(global const T* in, ulong n, global T* out) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local T totals[WAVES];
  const ulong first = (ulong)get_group_id(0) * TILE;
  T4 v[PACKS];
  scan_waves(in + first, clipped(first, n, TILE), v, totals, scratch);
  if (group_item() == 0) out[get_group_id(0)] = fold_waves(totals);
}
#endif

KERNEL scan(global const T* in, ulong n, T init, global STATE* state, global T* out) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local T totals[WAVES];
  local T earlier_tiles;
#if LOOK_BACK
  local uint claimed;
  if (group_item() == 0) claimed = claim_tile(state);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint tile = claimed;
#else
  const uint tile = get_group_id(0);
  if (group_item() == 0) earlier_tiles = tile == 0 ? init : state[tile - 1];
#endif
  const ulong first = (ulong)tile * TILE;
  const uint valid = clipped(first, n, TILE);
  T4 v[PACKS];
  scan_waves(in + first, valid, v, totals, scratch);
#if LOOK_BACK
  if (LOOKS_BACK) {
    const T earlier = look_back(state, tile, fold_waves(totals));
    if (group_item() == 0) earlier_tiles = earlier;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif

  bool has_prefix = EXCLUSIVE || tile != 0;
  T prefix = tile == 0 ? init : EXCLUSIVE ? combine(init, earlier_tiles) : earlier_tiles;
  EACH(wave, WAVES - 1) {
    if (wave >= wave_id()) continue;
    prefix = has_prefix ? combine(prefix, totals[wave]) : totals[wave];
    has_prefix = true;
  }
  if (has_prefix) {
    EACH(k, PACKS) v[k] = prepend(prefix, v[k]);
  }
  if (EXCLUSIVE && wave_lane() == 0) v[0].x = prefix;
  out += first;
  if (valid == TILE) {
    EACH(k, PACKS) *(global T4*)(out + position(k)) = v[k];
  } else {
    EACH(k, PACKS) STORE4_BELOW(out, position(k), valid, v[k]);
  }
}
