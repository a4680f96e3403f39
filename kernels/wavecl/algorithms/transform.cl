// out[i] = EXPRESSION, of x = first[i], or with BINARY of a = first[i] and b = second[i]. `out` may be either input.
#include <wavecl/algorithms/common.cl>

#if BINARY
INLINE T apply(A a, B b) { return (T)(EXPRESSION); }
#define SECOND(value) (value)
#else
INLINE T apply(A x, B unused) { return (T)(EXPRESSION); }
#define SECOND(value) 0
#endif

KERNEL transform(global const A* first, global const B* second, ulong n, global T* out) {
  const ulong start = (ulong)get_group_id(0) * TILE;
  const uint valid = clipped(start, n, TILE);
  uint done = 0;
#if GROUP == 1
  // Reading a block before writing it lets the compiler use vectors whether or not the buffers are the same.
  for (; done + 32 <= valid; done += 32) {
    T block[32];
    EACH(k, 32) block[k] = apply(first[start + done + k], SECOND(second[start + done + k]));
    EACH(k, 32) out[start + done + k] = block[k];
  }
#else
  if (valid == TILE) {
    const ulong pack = start / 4 + get_local_id(0);
    JOIN(A, 4) a[ITEMS / 4];
    JOIN(B, 4) b[ITEMS / 4];
    EACH(k, ITEMS / 4) {
      a[k] = ((global const JOIN(A, 4)*)first)[pack + k * GROUP];
      b[k] = SECOND(((global const JOIN(B, 4)*)second)[pack + k * GROUP]);
    }
    EACH(k, ITEMS / 4) {
      ((global T4*)out)[pack + k * GROUP] =
          (T4)(apply(a[k].x, b[k].x), apply(a[k].y, b[k].y), apply(a[k].z, b[k].z), apply(a[k].w, b[k].w));
    }
    done = TILE;
  }
#endif
  for (uint i = done + get_local_id(0); i < valid; i += GROUP)
    out[start + i] = apply(first[start + i], SECOND(second[start + i]));
}
