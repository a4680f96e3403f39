// One step of a 2-D stencil on rows first_row to end_row. TAPS(F) lists F(dx, dy, weight) for the weights that are not
// zero. Every path adds them in that order, so a cell's bits do not depend on how the grid is divided.
// `out` starts at row `out_top`.
#include <wavecl/algorithms/common.cl>

#define CLAMP 0
#define WRAP 1
#define CONSTANT 2
#define KEEP 3

INLINE long folded(long i, long size, uint boundary) {
  if (boundary != WRAP) return clamp(i, 0L, size - 1);
  while (i < 0) i += size;
  while (i >= size) i -= size;
  return i;
}

INLINE bool near_edge(long x, long y, long width, long height) {
  return x < RADIUS_X || x >= width - RADIUS_X || y < RADIUS_Y || y >= height - RADIUS_Y;
}

#if GROUP > 1

// A group is 2^x_bits work-items wide. Each takes COLUMNS by ROWS cells, and holds their surroundings in registers.
// COLUMNS is 4 only where it divides the width, so that rows are aligned.
#define ROWS (LARGE_MASK ? 1 : (ITEMS + COLUMNS - 1) / COLUMNS)

KERNEL stencil(global const T* restrict in, long width, long height, long first_row, long end_row, uint x_bits,
               uint boundary, T outside, global T* restrict out, long out_top) {
  const uint across = (uint)((width / COLUMNS + (1 << x_bits) - 1) >> x_bits);
  const uint group = get_group_id(0), item = get_local_id(0);
  const long left = (((long)(group % across) << x_bits) + (item & ((1 << x_bits) - 1))) * COLUMNS;
  const long top = first_row + ((long)(group / across) * (GROUP >> x_bits) + (item >> x_bits)) * ROWS;
  if (left >= width || top >= end_row) return;
  const bool inner = left >= RADIUS_X && left + COLUMNS + RADIUS_X <= width && top >= RADIUS_Y &&
                     top + ROWS <= min(end_row, height - RADIUS_Y);

  T cells[ROWS + 2 * RADIUS_Y][COLUMNS + 2 * RADIUS_X];
#define LOAD_CELLS(FOLD, IS_OUTSIDE, Y)                                                           \
  EACH(r, ROWS + 2 * RADIUS_Y) {                                                                  \
    global const T* row = in + FOLD(Y, height) * width;                                           \
    const T4 own = COLUMNS == 4 ? *(global const T4*)(row + left) : (T4)row[left];                \
    const T middle[4] = {own.x, own.y, own.z, own.w};                                             \
    EACH(c, COLUMNS + 2 * RADIUS_X) {                                                             \
      const long x = left + c - RADIUS_X;                                                         \
      const T cell = c - RADIUS_X < COLUMNS ? middle[(c - RADIUS_X) % 4] : row[FOLD(x, width)];   \
      cells[r][c] = IS_OUTSIDE(x, Y) ? outside : cell;                                            \
    }                                                                                             \
  }
#define AS_IS(i, size) (i)
#define FOLDED(i, size) folded(i, size, boundary)
#define NEVER(x, y) false
#define BEYOND(x, y) (boundary == CONSTANT && ((x) < 0 || (x) >= width || (y) < 0 || (y) >= height))
  if (inner) {
    LOAD_CELLS(AS_IS, NEVER, top + r - RADIUS_Y)
  } else {
    LOAD_CELLS(FOLDED, BEYOND, min(top + r, end_row - 1 + 2 * RADIUS_Y) - RADIUS_Y)
  }

  EACH(r, ROWS) {
    T sums[4] = {0, 0, 0, 0};
    const long y = top + r;
    EACH(c, COLUMNS) {
#define CELL_TAP(dx, dy, weight) sums[c] += (T)(weight) * cells[r + RADIUS_Y + (dy)][c + RADIUS_X + (dx)];
      TAPS(CELL_TAP)
      if (boundary == KEEP && near_edge(left + c, y, width, height)) sums[c] = cells[r + RADIUS_Y][c + RADIUS_X];
    }
    global T* const result = out + (y - out_top) * width + left;
    if (y < end_row && COLUMNS == 4) *(global T4*)result = (T4)(sums[0], sums[1], sums[2], sums[3]);
    if (y < end_row && COLUMNS == 1) *result = sums[0];
  }
}

#else

DECLARE_LOOSE_16

INLINE T inner_cell(global const T* centre, long width) {
  T sum = 0;
#define INNER_TAP(dx, dy, weight) sum += (T)(weight) * centre[(dy) * width + (dx)];
  TAPS(INNER_TAP)
  return sum;
}

#define SPAN (2 * RADIUS_Y + 1)

INLINE T tap(global const T* row, long x, long y, long width, long height, uint boundary, T outside) {
  if (boundary == CONSTANT && (x < 0 || x >= width || y < 0 || y >= height)) return outside;
  return row[folded(x, width, boundary)];
}

// Any cell, from the SPAN rows around row `y`.
static T cell_of(global const T* const* rows, long x, long y, long width, long height, uint boundary, T outside) {
  if (boundary == KEEP && near_edge(x, y, width, height)) return rows[RADIUS_Y][x];
  T sum = 0;
#define ROW_TAP(dx, dy, weight) \
  sum += (T)(weight) * tap(rows[RADIUS_Y + (dy)], x + (dx), y + (dy), width, height, boundary, outside);
  TAPS(ROW_TAP)
  return sum;
}

static T edge_cell(global const T* in, long x, long y, long width, long height, uint boundary, T outside) {
  global const T* rows[SPAN];
  EACH(r, SPAN) rows[r] = in + folded(y + r - RADIUS_Y, height, boundary) * width;
  return cell_of(rows, x, y, width, height, boundary, outside);
}

// A work-item takes ITEMS consecutive cells.
KERNEL stencil(global const T* restrict in, long width, long height, long first_row, long end_row, uint x_bits,
               uint boundary, T outside, global T* restrict out, long out_top) {
  const long first = first_row * width + get_group_id(0) * ITEMS;
  const long end = min(first + ITEMS, end_row * width);
  for (long y = first / width; y * width < end; ++y) {
    const long row = y * width;
    global T* const result = out + (y - out_top) * width;
    const long stop = min(end - row, width);
    const long inner_stop = y >= RADIUS_Y && y < height - RADIUS_Y ? min(stop, width - RADIUS_X) : 0;
    long x = max(first - row, 0L);
    for (; x < min((long)RADIUS_X, stop); ++x) result[x] = edge_cell(in, x, y, width, height, boundary, outside);
    for (; x + 16 <= inner_stop; x += 16) {
      T16 sum = 0;
#define VECTOR_TAP(dx, dy, weight) sum += (T)(weight) * *(global const Loose16*)(in + row + (dy) * width + x + (dx));
      TAPS(VECTOR_TAP)
      *(global Loose16*)(result + x) = sum;
    }
    for (; x < inner_stop; ++x) result[x] = inner_cell(in + row + x, width);
    for (; x < stop; ++x) result[x] = edge_cell(in, x, y, width, height, boundary, outside);
  }
}

#endif
