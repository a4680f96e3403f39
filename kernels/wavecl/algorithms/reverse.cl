// A group exchanges a tile of the first half with its mirror image, so `out` may be `in`.
#include <wavecl/algorithms/common.cl>

KERNEL reverse(global const T* in, ulong n, global T* out) {
  const uint item = get_local_id(0);
  const ulong front = (ulong)get_group_id(0) * TILE;
  const uint valid = clipped(front, n / 2, TILE);
  const ulong back = n - front - valid;
#if GROUP == 1
  size_t i = 0;
  for (; i + 16 <= valid; i += 16) {
    T a[16], b[16];
    EACH(k, 16) a[k] = in[front + i + k];
    EACH(k, 16) b[k] = in[back + valid - 16 - i + k];
    EACH(k, 16) out[front + i + k] = b[15 - k];
    EACH(k, 16) out[back + valid - 16 - i + k] = a[15 - k];
  }
  for (; i < valid; ++i) {
    const T a = in[front + i];
    out[front + i] = in[back + valid - 1 - i];
    out[back + valid - 1 - i] = a;
  }
#else
  // The order is turned in local memory, so that both the reads and the writes ascend.
  local T fronts[TILE], backs[TILE];
  if (valid == TILE) {
    T a[ITEMS], b[ITEMS];
    EACH(k, ITEMS) {
      a[k] = in[front + k * GROUP + item];
      b[k] = in[back + k * GROUP + item];
    }
    EACH(k, ITEMS) {
      fronts[k * GROUP + item] = a[k];
      backs[k * GROUP + item] = b[k];
    }
  } else {
    for (uint i = item; i < valid; i += GROUP) {
      fronts[i] = in[front + i];
      backs[i] = in[back + i];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  EACH(k, ITEMS) {
    const uint i = k * GROUP + item;
    if (i >= valid) continue;
    out[front + i] = backs[valid - 1 - i];
    out[back + i] = fronts[valid - 1 - i];
  }
#endif
  if (front == 0 && item == 0 && n % 2 != 0) out[n / 2] = in[n / 2];
}
