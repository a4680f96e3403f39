// Several steps of a stencil in one pass over memory. A work-item takes a band of rows, and each step follows RADIUS_Y
// rows behind the last, so that the rows between steps stay in the cache. The bits are those of single steps.
#include <wavecl/algorithms/stencil.cl>

INLINE void sixteen_cells(global const T* const* rows, long x, global T* out) {
  T16 sum = 0;
#define SIXTEEN_TAP(dx, dy, weight) sum += (T)(weight) * *(global const Loose16*)(rows[RADIUS_Y + (dy)] + x + (dx));
  TAPS(SIXTEEN_TAP)
  *(global Loose16*)(out + x) = sum;
}

// `rings` has, for each band and each step but the last, SPAN rows that lie `pitch` apart.
KERNEL stencil_steps(global const T* in, long width, long height, long first_row, long end_row, long band, long steps,
                     uint boundary, T outside, global T* rings, long pitch, global T* out, long out_top) {
  const long top = first_row + get_group_id(0) * band, bottom = min(top + band, end_row);
  global T* const own = rings + get_group_id(0) * (steps - 1) * SPAN * pitch;
  const long lead = (steps - 1) * RADIUS_Y;
#define RING_ROW(step, y) (own + ((step) * SPAN + ((y) - top + lead) % SPAN) * pitch)
  for (long front = top - lead; front < bottom + lead; ++front) {
    for (long step = 0; step < steps; ++step) {
      // On a grid that wraps, rows beyond its ends are computed like any other.
      const long y = front - step * RADIUS_Y;
      if (y < top - lead + step * RADIUS_Y || (boundary != WRAP && (y < 0 || y >= height))) continue;
      global const T* rows[SPAN];
      EACH(r, SPAN) {
        const long from = boundary == WRAP ? y + r - RADIUS_Y : clamp(y + r - RADIUS_Y, 0L, height - 1);
        rows[r] = step == 0 ? in + folded(from, height, WRAP) * width : RING_ROW(step - 1, from);
      }
      global T* const result = step == steps - 1 ? out + (y - out_top) * width : RING_ROW(step, y);
      const bool special = (boundary == KEEP || boundary == CONSTANT) && near_edge(RADIUS_X, y, width, height);
      const long last = width - RADIUS_X - 16;
      const bool vectors = !special && last >= RADIUS_X;
      if (vectors) {
        // The two ends overlap the middle, which is then aligned.
        sixteen_cells(rows, RADIUS_X, result);
        for (long x = 16; x < last; x += 16) sixteen_cells(rows, x, result);
        sixteen_cells(rows, last, result);
      }
      global const T* copies[SPAN];  // So that `rows` can stay in registers.
      EACH(r, SPAN) copies[r] = rows[r];
      for (long x = 0; x < width; ++x) {
        if (vectors && x == RADIUS_X) x = width - RADIUS_X;
        if (x < width) result[x] = cell_of(copies, x, y, width, height, boundary, outside);
      }
    }
  }
}
