// Keys of one byte, with no values, need only be counted. One group does that.
#include <wavecl/tile/rank.cl>

KERNEL count_few(T flip, global T* keys, LENGTH(length)) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  local uint starts[DIGITS];
  READ_LENGTH(length);
  const uint n = length;
  if (COUNTED && n == 0) return;
  T own[ITEMS];
  EACH(k, ITEMS) own[k] = keys[min(k * GROUP + tile_item(), n - 1)];
  for (uint d = tile_item(); d < DIGITS; d += GROUP) starts[d] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(k, ITEMS) {
    if (k * GROUP + tile_item() < n) atomic_inc(starts + (T)(own[k] ^ flip));
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  uint counts[TILE_CLASSES_EACH], sum = 0;
  EACH(q, TILE_CLASSES_EACH) sum += counts[q] = tile_owns_class(q) ? starts[tile_own_class(q)] : 0;
  uint start = group_scan_exclusive_add(sum, 0U, scratch);
  EACH(q, TILE_CLASSES_EACH) {
    if (tile_owns_class(q)) starts[tile_own_class(q)] = start;
    start += counts[q];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 8
  for (uint i = tile_item(); i < n; i += GROUP) {
    uint digit = 0;
    EACH(step, 8) digit += starts[digit + (128 >> step)] <= i ? 128 >> step : 0;
    keys[i] = digit ^ flip;
  }
}
