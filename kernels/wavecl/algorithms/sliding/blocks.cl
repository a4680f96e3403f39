// Sums of windows of 4 * (blocks + 1) + REMAINDER elements, or of REMAINDER elements if NARROW, over `divisor`.
//
// With the input in blocks of four, a window is the end of one block, `blocks` whole ones and the start of the next
// two. Nothing is ever subtracted, so an output sees no value outside its window. For a long window the sums of whole
// blocks are themselves a sliding sum, a quarter the size, which the host computes first.

#define T4 WAVECL_JOIN(T, 4)

// The four windows that start in the block `own`. `middle` is the sum of their whole blocks.
INLINE T4 four_windows(T4 own, T middle, T4 next, T4 after) {
  const T tail[8] = {next.x, next.y, next.z, next.w, after.x, after.y, after.z, after.w};
  T ends[4];
#if NARROW
  const T all[8] = {own.x, own.y, own.z, own.w, next.x, next.y, next.z, next.w};
  EACH(t, 4) {
    ends[t] = all[t];
    EACH(i, REMAINDER - 1) ends[t] += all[t + i + 1];
  }
  return (T4)(ends[0], ends[1], ends[2], ends[3]);
#else
  T sum = middle;
  EACH(i, REMAINDER) sum += tail[i];
  EACH(t, 4) {
    ends[t] = sum;
    sum += tail[REMAINDER + t];
  }
  own.z += own.w;
  own.y += own.z;
  own.x += own.y;
  return own + (T4)(ends[0], ends[1], ends[2], ends[3]);
#endif
}

INLINE T block_sum(T4 v) { return (v.x + v.y) + (v.z + v.w); }

// A block that is known to be whole and aligned. PACK is 4.
INLINE T4 load_whole_block(Input in, ulong block) {
  T v[4];
  tile_get_pack(in, 4 * block, v);
  return (T4)(v[0], v[1], v[2], v[3]);
}

// Zeros stand for what lies past the end.
INLINE T4 load_block(Input in, ulong block, ulong n) {
  if (GROUP > 1 && 4 * block + 4 <= n && tile_is_aligned(in, 0)) return load_whole_block(in, block);
  T v[4];
  EACH(k, 4) v[k] = 4 * block + k < n ? tile_get(in, 4 * block + k) : 0;
  return (T4)(v[0], v[1], v[2], v[3]);
}

INLINE void store_block(Output out, ulong block, ulong n, T4 sums) {
  const T v[4] = {sums.x, sums.y, sums.z, sums.w};
  if (GROUP > 1 && 4 * block + 4 <= n && tile_is_aligned(out, 0)) {
    tile_put_pack(out, 4 * block, v);
    return;
  }
  EACH(k, 4) {
    if (4 * block + k < n) tile_put(out, 4 * block + k, v[k]);
  }
}

// NVIDIA's division is not exact, even by 1.
INLINE T4 divided(T4 sum, T divisor) { return divisor == 1 ? sum : sum / divisor; }

#define BLOCKS (TILE_SIZE / 4)
#define FOR_BLOCKS(block, count)           \
  EACH_TASK(tile, tasks_of(count, BLOCKS)) \
  for (ulong block = tile * BLOCKS + get_local_id(0); block < min((tile + 1) * BLOCKS, count); block += GROUP)

INLINE ulong outputs_of(ulong n, ulong blocks) { return sub_sat(n + 1, NARROW ? REMAINDER : 4 * (blocks + 1) + REMAINDER); }

KERNEL sum_blocks(INPUT(restrict), LENGTH(n), global T* restrict sums) {
  READ_LENGTH(n);
  FOR_BLOCKS(block, n / 4) sums[block] = block_sum(load_block(INPUT_PORT, block, n));
}

// `middles` holds the sliding sums of `blocks` block sums.
KERNEL slide_long(INPUT(restrict), OUTPUT(restrict), LENGTH(n), ulong blocks, T divisor,
                  global const T* restrict middles) {
  READ_LENGTH(n);
  const ulong outputs = outputs_of(n, blocks);
  const Input in = INPUT_PORT;
  FOR_BLOCKS(block, (outputs + 3) / 4) {
    const T4 sums = four_windows(load_block(in, block, n), middles[block + 1], load_block(in, block + blocks + 1, n),
                                 load_block(in, block + blocks + 2, n));
    store_block(OUTPUT_PORT, block, outputs, divided(sums, divisor));
  }
}
