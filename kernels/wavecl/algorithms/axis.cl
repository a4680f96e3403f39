// Reduces the middle axis of an [outer][length][inner] tensor, `span` positions at a time, to [outer][parts][inner].
// A group is a box of work-items: 2^x_bits across `inner`, 2^y_bits along the axis, and the rest over (outer, part).
#include <wavecl/algorithms/common.cl>

KERNEL reduce_axis(global const T* restrict in, ulong outer, ulong length, ulong inner, uint span, ulong parts,
                   uint x_bits, uint y_bits, T identity, global T* restrict out) {
  local T totals[GROUP];
  const uint item = get_local_id(0);
  const uint y = (item >> x_bits) & ((1 << y_bits) - 1);
  const uint columns = (uint)((inner + (1 << x_bits) - 1) >> x_bits);
  const uint group = get_group_id(0);
  const ulong x = ((ulong)(group % columns) << x_bits) + (item & ((1 << x_bits) - 1));
  const ulong row = (ulong)(group / columns) * (GROUP >> (x_bits + y_bits)) + (item >> (x_bits + y_bits));
  const bool inside = x < inner && row < outer * parts;

  T total = identity;
  if (inside) {
    const ulong slab = parts == 1 ? row : row / parts;
    const ulong first = (row - slab * parts) * span;
    const uint count = clipped(first, length, span);
    const ulong stride = inner << y_bits;
    global const T* next = in + (slab * length + first + y) * inner + x;
    uint i = y;
    for (; i + ((ITEMS - 1) << y_bits) < count; i += ITEMS << y_bits, next += ITEMS * stride) {
      T part[ITEMS];
      EACH(k, ITEMS) part[k] = next[k * stride];
      fold_pairwise(part, ITEMS);
      total = combine(total, part[0]);
    }
    for (; i < count; i += 4 << y_bits, next += 4 * stride) {
      T part[4];
      EACH(k, 4) part[k] = i + (k << y_bits) < count ? next[k * stride] : identity;
      total = combine(total, combine(combine(part[0], part[1]), combine(part[2], part[3])));
    }
  }
  for (uint step = 1 << y_bits >> 1; step > 0; step /= 2) {
    if (y >= step && y < 2 * step) totals[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y < step) total = combine(total, totals[item + (step << x_bits)]);
  }
  if (inside && y == 0) out[row * inner + x] = total;
}
