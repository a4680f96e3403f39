// A work-item goes along rows, sixteen cells at a time, and takes those near an edge one by one.
#include <wavecl/algorithms/sixteen.cl>
#include <wavecl/algorithms/stencil/grid.cl>

#define SPAN (2 * RADIUS_Y + 1)

// The rows around one row of the result: number r starts at starts[r] of sources[r].
typedef struct {
  Input sources[SPAN];
  long starts[SPAN];
} Rows;

// Cells that have no surroundings beyond the grid.
INLINE T16 sixteen_cells(const Rows* rows, long x) {
  T16 sum = 0;
#define SIXTEEN_TAP(dx, dy, weight) \
  sum += (T)(weight) * get_sixteen(rows->sources[RADIUS_Y + (dy)], rows->starts[RADIUS_Y + (dy)] + x + (dx));
  TAPS(SIXTEEN_TAP)
  return sum;
}

INLINE T tap(const Rows* rows, Grid grid, long x, long y, int dy) {
  if (is_outside(grid, x, y + dy)) return grid.outside;
  return tile_get(rows->sources[RADIUS_Y + dy], rows->starts[RADIUS_Y + dy] + folded(x, grid.width, grid.boundary));
}

// Any cells. It takes a copy of the rows, so that the caller's can stay in registers.
static void single_cells(Rows rows, Grid grid, long y, long x, long stop, Output out, long out_start) {
  for (; x < stop; ++x) {
    T sum = 0;
#define SINGLE_TAP(dx, dy, weight) sum += (T)(weight) * tap(&rows, grid, x + (dx), y, dy);
    TAPS(SINGLE_TAP)
    tile_put(out, out_start + x, grid.boundary == KEEP && near_edge(grid, x, y) ? tap(&rows, grid, x, y, 0) : sum);
  }
}

// Columns `left` to `right` of row y.
INLINE void weigh_row(const Rows* rows, Grid grid, long y, long left, long right, Output out, long out_start) {
  const bool special = (grid.boundary == KEEP || grid.boundary == CONSTANT) && near_edge(grid, RADIUS_X, y);
  const long first = max(left, (long)RADIUS_X), last = min(right, grid.width - RADIUS_X) - 16;
  if (special || last < first) {
    single_cells(*rows, grid, y, left, right, out, out_start);
    return;
  }
  // The two ends overlap the middle, which is then aligned.
  put_sixteen(out, out_start + first, sixteen_cells(rows, first));
  for (long x = first / 16 * 16 + 16; x < last; x += 16) put_sixteen(out, out_start + x, sixteen_cells(rows, x));
  put_sixteen(out, out_start + last, sixteen_cells(rows, last));
  single_cells(*rows, grid, y, left, first, out, out_start);
  single_cells(*rows, grid, y, last + 16, right, out, out_start);
}

// A work-item takes ITEMS consecutive cells.
KERNEL stencil(INPUT(restrict), OUTPUT(restrict), GRID_PARAMETERS, uint x_bits) {
  const Grid grid = {width, height, boundary, outside};
  const long first = first_row * width + get_group_id(0) * ITEMS;
  const long end = min(first + ITEMS, end_row * width);
  for (long y = first / width; y * width < end; ++y) {
    Rows rows;
    EACH(r, SPAN) {
      rows.sources[r] = INPUT_PORT;
      rows.starts[r] = folded(y + r - RADIUS_Y, height, boundary) * width;
    }
    weigh_row(&rows, grid, y, max(first - y * width, 0L), min(end - y * width, width), OUTPUT_PORT,
              (y - out_top) * width);
  }
}

#if INPUT_IS_POINTER && OUTPUT_IS_POINTER

// Several steps in one pass over memory. A work-item takes a band of rows, and each step follows RADIUS_Y rows behind
// the last, so that the rows between steps stay in the cache. The bits are those of single steps.
// `rings` has, for each band and each step but the last, SPAN rows that lie `pitch` apart.
KERNEL stencil_steps(INPUT(), OUTPUT(), GRID_PARAMETERS, long band, long steps, global T* rings, long pitch) {
  const Grid grid = {width, height, boundary, outside};
  const long top = first_row + get_group_id(0) * band, bottom = min(top + band, end_row);
  global T* const own = rings + get_group_id(0) * (steps - 1) * SPAN * pitch;
  const long lead = (steps - 1) * RADIUS_Y;
#define RING_ROW(step, y) (own + ((step) * SPAN + ((y) - top + lead) % SPAN) * pitch)
  for (long front = top - lead; front < bottom + lead; ++front) {
    for (long step = 0; step < steps; ++step) {
      // On a grid that wraps, rows beyond its ends are computed like any other.
      const long y = front - step * RADIUS_Y;
      if (y < top - lead + step * RADIUS_Y || (boundary != WRAP && (y < 0 || y >= height))) continue;
      Rows rows;
      EACH(r, SPAN) {
        const long from = boundary == WRAP ? y + r - RADIUS_Y : clamp(y + r - RADIUS_Y, 0L, height - 1);
        rows.sources[r] = step == 0 ? INPUT_PORT + folded(from, height, WRAP) * width : RING_ROW(step - 1, from);
        rows.starts[r] = 0;
      }
      weigh_row(&rows, grid, y, 0, width,
                step == steps - 1 ? OUTPUT_PORT + (y - out_top) * width : RING_ROW(step, y), 0);
    }
  }
}

#endif
