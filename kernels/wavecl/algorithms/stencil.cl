// One step of a 2-D stencil on rows first_row to end_row. TAPS(F) lists F(dx, dy, weight) for the weights that are not
// zero. Every path adds them in that order, so a cell's bits do not depend on how the grid is divided.
#include <wavecl/algorithms/common.cl>

#define CLAMP 0
#define WRAP 1
#define CONSTANT 2
#define KEEP 3

INLINE T inner_cell(global const T* restrict centre, long width) {
  T sum = 0;
#define INNER_TAP(dx, dy, weight) sum += (T)(weight) * centre[(dy) * width + (dx)];
  TAPS(INNER_TAP)
  return sum;
}

INLINE long folded(long i, long size, uint boundary) {
  if (boundary != WRAP) return clamp(i, 0L, size - 1);
  while (i < 0) i += size;
  while (i >= size) i -= size;
  return i;
}

INLINE T tap(global const T* in, long x, long y, long width, long height, uint boundary, T outside) {
  if (boundary == CONSTANT && (x < 0 || x >= width || y < 0 || y >= height)) return outside;
  return in[folded(y, height, boundary) * width + folded(x, width, boundary)];
}

static T edge_cell(global const T* in, long x, long y, long width, long height, uint boundary, T outside) {
  if (boundary == KEEP && (x < RADIUS_X || x >= width - RADIUS_X || y < RADIUS_Y || y >= height - RADIUS_Y)) return in[y * width + x];
  T sum = 0;
#define EDGE_TAP(dx, dy, weight) sum += (T)(weight) * tap(in, x + (dx), y + (dy), width, height, boundary, outside);
  TAPS(EDGE_TAP)
  return sum;
}

#if GROUP > 1

// A group is 2^x_bits work-items wide. Each takes ITEMS cells of a column, so that rows it has loaded serve again.
KERNEL stencil(global const T* restrict in, long width, long height, long first_row, long end_row, uint x_bits,
               uint boundary, T outside, global T* restrict out) {
  const uint across = (uint)((width + (1 << x_bits) - 1) >> x_bits);
  const uint group = get_group_id(0), item = get_local_id(0);
  const long x = ((long)(group % across) << x_bits) + (item & ((1 << x_bits) - 1));
  const long top = first_row + ((long)(group / across) * (GROUP >> x_bits) + (item >> x_bits)) * ITEMS;
  if (x >= width) return;
  if (x >= RADIUS_X && x < width - RADIUS_X && top >= RADIUS_Y && top + ITEMS <= min(end_row, height - RADIUS_Y)) {
    T results[ITEMS];
    EACH(k, ITEMS) results[k] = inner_cell(in + (top + k) * width + x, width);
    EACH(k, ITEMS) out[(top + k) * width + x] = results[k];
    return;
  }
#pragma nounroll
  for (long y = top; y < min(top + ITEMS, end_row); ++y) out[y * width + x] = edge_cell(in, x, y, width, height, boundary, outside);
}

#else

// A work-item takes ITEMS consecutive cells.
KERNEL stencil(global const T* restrict in, long width, long height, long first_row, long end_row, uint x_bits,
               uint boundary, T outside, global T* restrict out) {
  const long first = first_row * width + get_group_id(0) * ITEMS;
  const long end = min(first + ITEMS, end_row * width);
  for (long y = first / width; y * width < end; ++y) {
    const long row = y * width;
    const long stop = min(end - row, width);
    const long inner_stop = y >= RADIUS_Y && y < height - RADIUS_Y ? min(stop, width - RADIUS_X) : 0;
    long x = max(first - row, 0L);
    for (; x < min((long)RADIUS_X, stop); ++x) out[row + x] = edge_cell(in, x, y, width, height, boundary, outside);
    for (; x < inner_stop; ++x) out[row + x] = inner_cell(in + row + x, width);
    for (; x < stop; ++x) out[row + x] = edge_cell(in, x, y, width, height, boundary, outside);
  }
}

#endif
