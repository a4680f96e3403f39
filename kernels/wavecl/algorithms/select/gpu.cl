// copy_if and partition. The input gives each element as a Marked: its `value`, and whether to `keep` it. Each wave
// packs its share of a tile in local memory, kept elements from the front and the others from the back, and writes
// both runs out once the tile knows how many earlier elements were kept.
//
// REJECTED says where the others go: 0 nowhere, 1 backwards from the end, 2 in order after all kept ones.
//
// With IN_PLACE the output is the input. A tile has read all its elements before it tells the others how many it keeps.
#include <wavecl/algorithms/result_count.cl>
#include <wavecl/tile/rank.cl>

#if IN_PLACE
#define APART
#else
#define APART restrict
#endif

typedef struct {
  T stage[TILE_SIZE];
  uint counts[TILE_WAVES];
  ResultCount result_count;
} Shared;

#if !LOOK_BACK

KERNEL count_tiles(INPUT(restrict), LENGTH(n), global ulong* restrict counts) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  READ_LENGTH(n);
  EACH_JOINT_TASK(tile, tiles_of(n)) {
    const ulong first = tile * TILE_SIZE;
    const uint valid = tile_valid(first, n);
    Marked items[ITEMS];
    TILE_LOAD(items, INPUT_PORT, first, valid);
    uint count = 0;
    EACH(k, ITEMS) count += tile_has(k, valid) && items[k].keep;
    count = group_reduce_add(count, scratch);
    if (tile_item() == 0) counts[tile] = count;
  }
}

#endif

// Returns how many the wave keeps.
INLINE uint pack_share(Input in, ulong first, uint valid, local T* packed, local ulong* scratch) {
  Marked items[ITEMS];
  TILE_LOAD_STRIPED(items, in, first, valid);
  uint kept = 0;
  WAVE_UNROLL
  for (uint k = 0; k < ITEMS; ++k) {
    const bool keep = tile_striped_has(k, valid) && items[k].keep;
    const uint before = tile_rank_kept(keep, &kept, scratch);
    const uint others_before = k * TILE_LANES + tile_lane() - before;
    if (keep || REJECTED) packed[keep ? before : TILE_SHARE - 1 - others_before] = items[k].value;
  }
  return kept;
}

// Returns how many the tile keeps, and in `earlier_waves` how many of those come before this wave's.
INLINE uint total_waves(uint kept, uint* earlier_waves, local Shared* shared) {
  if (tile_lane() == 0) shared->counts[tile_wave()] = kept;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint in_tile = 0;
  *earlier_waves = 0;
  EACH(wave, TILE_WAVES) {
    in_tile += shared->counts[wave];
    *earlier_waves += wave < tile_wave() ? shared->counts[wave] : 0;
  }
  return in_tile;
}

// Lanes start on a wave-sized boundary of the output, so that each store fills whole memory lines.
INLINE void write_run(local const T* run, const int direction, uint count, Output out, ulong at) {
  const int start = (int)tile_lane() - (int)(at % TILE_LANES);
#if GIVES_POSITIONS
  // The elements of several positions wait for memory together.
  enum { AT_ONCE = sizeof(Moved) <= 32 ? 4 : sizeof(Moved) <= 64 ? 2 : 1 };
#pragma nounroll
  for (int first = start; first < (int)count; first += AT_ONCE * TILE_LANES) {
    Moved moved[AT_ONCE];
    EACH(k, AT_ONCE) {
      const int i = first + k * TILE_LANES;
      if ((uint)i < count) moved[k] = fetch_moved(out, run[direction * i]);
    }
    EACH(k, AT_ONCE) {
      const int i = first + k * TILE_LANES;
      if ((uint)i < count) put_moved(out, at + i, moved[k]);
    }
  }
#else
#pragma unroll 4
  for (int i = start; i < (int)count; i += TILE_LANES) {
    if (i >= 0) tile_put(out, at + i, run[direction * i]);
  }
#endif
}

KERNEL select_tiles(INPUT(APART), OUTPUT(APART), LENGTH(n), global ulong* state, uint stamp,
                    global ulong* total) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local Shared shared;
  READ_LENGTH(n);
  total_of_nothing(n, total);
  EACH_CLAIMED_TASK(tile, tiles_of(n), state, &shared.result_count.tile) {
    const ulong first = (ulong)tile * TILE_SIZE;
    const uint valid = tile_valid(first, n);
    local T* packed = shared.stage + tile_wave() * TILE_SHARE;

#ifdef WAVE_NATIVE
    const uint kept = valid == TILE_SIZE ? pack_share(INPUT_PORT, first, TILE_SIZE, packed, scratch)
                                         : pack_share(INPUT_PORT, first, valid, packed, scratch);
#else
    const uint kept = pack_share(INPUT_PORT, first, valid, packed, scratch);
#endif
    uint earlier_waves;
    const uint in_tile = total_waves(kept, &earlier_waves, &shared);
    const ulong earlier_tiles = results_before(state, stamp, tile, in_tile, &shared.result_count);

    const ulong before = earlier_tiles + earlier_waves;
    const ulong others_before = first + tile_wave() * TILE_SHARE - before;
    const uint others = tile_clip(tile_wave() * TILE_SHARE, valid, TILE_SHARE) - kept;
    write_run(packed, 1, kept, OUTPUT_PORT, before);
    if (REJECTED == 1) write_run(packed + TILE_SHARE - others, 1, others, OUTPUT_PORT, n - others_before - others);
    if (REJECTED == 2)
      write_run(packed + TILE_SHARE - 1, -1, others, OUTPUT_PORT, state[tiles_of(n) - 1] + others_before);
    if (tile_item() == 0 && tile == tiles_of(n) - 1) *total = earlier_tiles + in_tile;
  }
}
