// As axis.cl. A work-item takes `rows` values of (outer, part), and up to ITEMS columns of them.
#include <wavecl/algorithms/common.cl>
#include <wavecl/algorithms/fold_cpu.cl>

KERNEL reduce_axis(global const T* restrict in, ulong outer, ulong length, ulong inner, uint span, ulong parts,
                   uint rows, T identity, global T* restrict out) {
  const ulong columns = (inner + ITEMS - 1) / ITEMS;
  const ulong x = get_group_id(0) % columns * ITEMS;
  const size_t width = clipped(x, inner, ITEMS);
  const ulong first_row = get_group_id(0) / columns * rows;
  for (ulong row = first_row; row < min(first_row + rows, outer * parts); ++row) {
    const ulong slab = parts == 1 ? row : row / parts;
    const ulong first = (row - slab * parts) * span;
    const uint count = clipped(first, length, span);
    global const T* next = in + (slab * length + first) * inner + x;
    global T* totals = out + row * inner + x;
    if (inner == 1) {
      *totals = fold_run(next, count, identity);
      continue;
    }
    for (size_t k = 0; k < width; ++k) totals[k] = identity;
    uint i = 0;
    for (; i + 4 <= count; i += 4, next += 4 * inner) {
      for (size_t k = 0; k < width; ++k) {
        totals[k] = combine(
            totals[k], combine(combine(next[k], next[k + inner]), combine(next[k + 2 * inner], next[k + 3 * inner])));
      }
    }
    for (; i < count; ++i, next += inner) {
      for (size_t k = 0; k < width; ++k) totals[k] = combine(totals[k], next[k]);
    }
  }
}
