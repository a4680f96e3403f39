// Sums of windows of 4 * (blocks + 1) + REMAINDER elements, or of REMAINDER elements if NARROW, over `divisor`.
//
// With the input in blocks of four, a window is the end of one block, `blocks` whole ones and the start of the next
// two. Nothing is ever subtracted, so an output sees no value outside its window. For a long window the sums of whole
// blocks are themselves a sliding sum, a quarter the size, which the host computes first.
#include <wavecl/algorithms/common.cl>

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

INLINE T4 load_block(global const T* in, ulong block, ulong n) {
#if GROUP > 1
  if (4 * block + 4 <= n) return ((global const T4*)in)[block];
#endif
  return LOAD4_OR(T, in, 4 * block, n, 0);
}

INLINE void store_block(global T* out, ulong block, ulong n, T4 v) {
#if GROUP > 1
  if (4 * block + 4 <= n) {
    ((global T4*)out)[block] = v;
    return;
  }
#endif
  STORE4_BELOW(out, 4 * block, n, v);
}

// NVIDIA's division is not exact, even by 1.
INLINE T4 divided(T4 sum, T divisor) { return divisor == 1 ? sum : sum / divisor; }

#define BLOCKS (TILE / 4)
#define FOR_BLOCKS(block, count)                                        \
  for (ulong block = (ulong)get_group_id(0) * BLOCKS + get_local_id(0); \
       block < min((get_group_id(0) + 1UL) * BLOCKS, count); block += GROUP)

KERNEL sum_blocks(global const T* restrict in, ulong n, global T* restrict out) {
  FOR_BLOCKS(block, n / 4) out[block] = block_sum(load_block(in, block, n));
}

// `middles` holds the sliding sums of `blocks` block sums.
KERNEL slide_long(global const T* restrict in, ulong n, ulong blocks, global const T* restrict middles, T divisor,
                  global T* restrict out, ulong outputs) {
  FOR_BLOCKS(block, (outputs + 3) / 4) {
    const T4 sums = four_windows(load_block(in, block, n), middles[block + 1], load_block(in, block + blocks + 1, n),
                                 load_block(in, block + blocks + 2, n));
    store_block(out, block, outputs, divided(sums, divisor));
  }
}

#if GROUP > 1

#define HALO (SHORT_WINDOW / 4 + 2)

KERNEL slide_short(global const T* restrict in, ulong n, uint blocks, T divisor, global T* restrict out,
                   ulong outputs) {
  local T4 values[BLOCKS + HALO];
  local T sums[BLOCKS + HALO];
  const uint item = get_local_id(0);
  const ulong first = (ulong)get_group_id(0) * BLOCKS;
  T4 own[ITEMS / 4];
  if (4 * (first + BLOCKS) <= n) {
    EACH(k, ITEMS / 4) own[k] = ((global const T4*)in)[first + k * GROUP + item];
  } else {
    EACH(k, ITEMS / 4) own[k] = load_block(in, first + k * GROUP + item, n);
  }
  for (uint i = BLOCKS + item; i < BLOCKS + blocks + 2; i += GROUP)
    sums[i] = block_sum(values[i] = load_block(in, first + i, n));
  EACH(k, ITEMS / 4) sums[k * GROUP + item] = block_sum(values[k * GROUP + item] = own[k]);
  barrier(CLK_LOCAL_MEM_FENCE);
  T middles[ITEMS / 4];
  EACH(k, ITEMS / 4) middles[k] = 0;
  for (uint j = 1; j <= blocks; ++j) {
    EACH(k, ITEMS / 4) middles[k] += sums[k * GROUP + item + j];
  }
  EACH(k, ITEMS / 4) {
    const uint i = k * GROUP + item;
    store_block(out, first + i, outputs,
                divided(four_windows(own[k], middles[k], values[i + blocks + 1], values[i + blocks + 2]), divisor));
  }
}

#else

#define PIECE 2048
DECLARE_LOOSE_16
#define AT(array, i) (*(Loose16*)((array) + (i)))

// Sums of 1, 2, 4... elements are built by doubling, in the first-level cache; a window takes one for each of its bits.
KERNEL slide_short(global const T* restrict in, ulong n, uint blocks, T divisor, global T* restrict out,
                   ulong outputs) {
  const uint window = NARROW ? REMAINDER : 4 * (blocks + 1) + REMAINDER;
  T runs[PIECE + 2 * SHORT_WINDOW + 32] __attribute__((aligned(128)));
  T sums[PIECE] __attribute__((aligned(128)));
  const ulong end = min((get_group_id(0) + 1) * ITEMS, outputs);
  for (ulong first = get_group_id(0) * ITEMS; first < end; first += PIECE) {
    const size_t count = clipped(first, end, PIECE);
    const size_t needed = count + window - 1;
    size_t i = 0;
    for (; i + 16 <= needed; i += 16) AT(runs, i) = *(global const Loose16*)(in + first + i);
    for (size_t k = i; k < needed + window + 16; k += 16) AT(runs, k) = 0;
    for (; i < needed; ++i) runs[i] = in[first + i];
    size_t taken = 0;
    for (size_t length = 1; 2 * length <= window; length *= 2) {
      if (window & length) {
        for (i = 0; i < count; i += 16) AT(sums, i) = taken ? AT(sums, i) + AT(runs, i + taken) : AT(runs, i);
        taken += length;
      } else if (4 * length <= window && !(window & 2 * length)) {
        // No bit needs the next length, so two doublings share a pass.
        for (i = 0; i < needed; i += 16) {
          AT(runs, i) = (AT(runs, i) + AT(runs, i + length)) + (AT(runs, i + 2 * length) + AT(runs, i + 3 * length));
        }
        length *= 2;
        continue;
      }
      for (i = 0; i < needed; i += 16) AT(runs, i) += AT(runs, i + length);
    }
    for (i = 0; i + 16 <= count; i += 16) {
      *(global Loose16*)(out + first + i) = (taken ? AT(sums, i) + AT(runs, i + taken) : AT(runs, i)) / divisor;
    }
    for (; i < count; ++i) out[first + i] = (taken ? sums[i] + runs[i + taken] : runs[i]) / divisor;
  }
}

#endif
