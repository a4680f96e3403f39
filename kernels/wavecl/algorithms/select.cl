// copy_if and partition. Each wave packs its share of a tile in local memory, kept elements from the front and the
// others from the back, and writes both runs out once the tile knows how many earlier elements were kept.
//
// REJECTED says where the others go: 0 nowhere, 1 backwards from the end, 2 in order after all kept ones.
// With LOOK_BACK, one pass. Otherwise `count_tiles` runs first, and `state` holds the inclusive scan of its results.
#include <wavecl/algorithms/common.cl>
#include <wavecl/group.cl>

#define SHARE (WAVE_WIDTH * ITEMS)

INLINE bool keeps(T x) { return (EXPRESSION); }

#if LOOK_BACK
#define PAYLOAD ulong
#define PAYLOAD_BITS ulong
#define PAYLOAD_COMBINE WAVECL_ADD
#define PAYLOAD_IS_COUNT 1
#include <wavecl/algorithms/lookback.cl>
#else
KERNEL count_tiles(global const T* in, ulong n, global ulong* counts) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  const ulong first = (ulong)get_group_id(0) * TILE;
  const uint valid = clipped(first, n, TILE);
  in += first;
  uint count = 0;
  if (valid == TILE) {
    EACH(k, ITEMS / 4) {
      const T4 v = ((global const T4*)in)[k * GROUP + group_item()];
      count += keeps(v.x) + keeps(v.y) + keeps(v.z) + keeps(v.w);
    }
  } else {
    for (uint i = group_item(); i < valid; i += GROUP) count += keeps(in[i]);
  }
  count = group_reduce_add(count, scratch);
  if (group_item() == 0) counts[get_group_id(0)] = count;
}
#endif

INLINE uint pack_share(const bool whole, global const T* in, uint valid, local T* packed, local ulong* scratch) {
  T x[ITEMS];
  EACH(k, ITEMS) x[k] = whole || k * WAVE_WIDTH + wave_lane() < valid ? in[k * WAVE_WIDTH + wave_lane()] : 0;
  uint kept = 0;
  WAVE_UNROLL
  for (uint k = 0; k < ITEMS; ++k) {
    const uint i = k * WAVE_WIDTH + wave_lane();
    const bool keep = (whole || i < valid) && keeps(x[k]);
    const ulong mask = wave_ballot(keep, scratch);
    const uint before = kept + wave_rank(mask);
    if (keep || REJECTED) packed[keep ? before : SHARE - 1 - (i - before)] = x[k];
    kept += wave_population(mask);
  }
  return kept;
}

// Lanes start on a wave-sized boundary of the output, so that each store fills whole memory lines.
INLINE void write_run(local const T* run, const int direction, uint count, global T* out, ulong at) {
#pragma unroll 4
  for (int i = (int)wave_lane() - (int)(at % WAVE_WIDTH); i < (int)count; i += WAVE_WIDTH) {
    if (i >= 0) out[at + i] = run[direction * i];
  }
}

KERNEL select_tiles(global const T* restrict in, ulong n, global ulong* state, global T* restrict out,
                    global ulong* total) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local T stage[TILE];
  local uint counts[WAVES];
  local ulong earlier_tiles;
#if LOOK_BACK
  local uint claimed;
  if (group_item() == 0) claimed = claim_tile(state);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint tile = claimed;
#else
  const uint tile = get_group_id(0);
  if (group_item() == 0) earlier_tiles = tile == 0 ? 0 : state[tile - 1];
#endif
  const ulong first = (ulong)tile * TILE + wave_id() * SHARE;
  const uint valid = clipped(first, n, SHARE);
  local T* packed = stage + wave_id() * SHARE;
#ifdef WAVE_NATIVE
  const uint kept = valid == SHARE ? pack_share(true, in + first, valid, packed, scratch)
                                   : pack_share(false, in + first, valid, packed, scratch);
#else
  const uint kept = pack_share(false, in + first, valid, packed, scratch);
#endif
  if (wave_lane() == 0) counts[wave_id()] = kept;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint in_tile = 0;
  uint earlier_waves = 0;
  EACH(wave, WAVES) {
    in_tile += counts[wave];
    earlier_waves += wave < wave_id() ? counts[wave] : 0;
  }
#if LOOK_BACK
  if (LOOKS_BACK) {
    const ulong earlier = look_back(state, tile, in_tile);
    if (group_item() == 0) earlier_tiles = earlier;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif

  const ulong before = earlier_tiles + earlier_waves;
  const uint others = valid - kept;
  write_run(packed, 1, kept, out, before);
  if (REJECTED == 1) write_run(packed + SHARE - others, 1, others, out, n - (first - before) - others);
  if (REJECTED == 2) write_run(packed + SHARE - 1, -1, others, out, state[get_num_groups(0) - 1] + first - before);
  if (group_item() == 0 && tile == get_num_groups(0) - 1) *total = earlier_tiles + in_tile;
}
