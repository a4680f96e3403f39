// For a short window, a group puts a tile's blocks and their sums in local memory, with those that follow the tile as
// far as a window reaches. Each work-item then adds up the whole blocks of its own windows, and finishes them.
#include <wavecl/algorithms/sliding/blocks.cl>

#define HALO (SHORT_WINDOW / 4 + 2)

typedef struct {
  T4 values[BLOCKS + HALO];
  T sums[BLOCKS + HALO];
} Shared;

INLINE uint own_block(uint k) { return (tile_wave() * TILE_PACKS + k) * TILE_LANES + tile_lane(); }

INLINE void load_blocks(Input in, ulong first, ulong n, T4* own) {
  if (4 * (first + BLOCKS) <= n && tile_is_aligned(in, 0)) {
    EACH(k, TILE_PACKS) own[k] = load_whole_block(in, first + own_block(k));
  } else {
    EACH(k, TILE_PACKS) own[k] = load_block(in, first + own_block(k), n);
  }
}

INLINE void post_block(local Shared* shared, uint i, T4 v) { shared->sums[i] = block_sum(shared->values[i] = v); }

INLINE void sum_middles(local const Shared* shared, uint blocks, T* middles) {
  EACH(k, TILE_PACKS) middles[k] = 0;
  for (uint j = 1; j <= blocks; ++j) {
    EACH(k, TILE_PACKS) middles[k] += shared->sums[own_block(k) + j];
  }
}

KERNEL slide_short(INPUT(restrict), OUTPUT(restrict), LENGTH(n), uint blocks, T divisor) {
  local Shared shared;
  READ_LENGTH(n);
  const ulong outputs = outputs_of(n, blocks);
  const Input in = INPUT_PORT;
  EACH_JOINT_TASK(tile, tiles_of(outputs)) {
    const ulong first = tile * BLOCKS;
    T4 own[TILE_PACKS];
    load_blocks(in, first, n, own);
    for (uint i = BLOCKS + tile_item(); i < BLOCKS + blocks + 2; i += GROUP)
      post_block(&shared, i, load_block(in, first + i, n));
    EACH(k, TILE_PACKS) post_block(&shared, own_block(k), own[k]);
    barrier(CLK_LOCAL_MEM_FENCE);

    T middles[TILE_PACKS];
    sum_middles(&shared, blocks, middles);
    EACH(k, TILE_PACKS) {
      local const T4* ends = shared.values + own_block(k) + blocks + 1;
      const T4 sums = four_windows(own[k], middles[k], ends[0], ends[1]);
      store_block(OUTPUT_PORT, first + own_block(k), outputs, divided(sums, divisor));
    }
  }
}
