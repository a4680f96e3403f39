// A group is 2^x_bits work-items wide. Each takes a patch of COLUMNS by ROWS cells, and holds their surroundings in
// registers. COLUMNS is 4, a pack, only where every row of the input and the output starts on one.
#include <wavecl/algorithms/stencil/grid.cl>

#define ROWS (LARGE_MASK ? 1 : (ITEMS + COLUMNS - 1) / COLUMNS)
typedef T Line[COLUMNS + 2 * RADIUS_X];

// A patch that is `inner` has no surroundings beyond the grid, and no rows beyond `end_row`.
INLINE void load_surroundings(const bool inner, Input in, Grid grid, long left, long top, long end_row, Line* cells) {
  EACH(r, ROWS + 2 * RADIUS_Y) {
    const long y = (inner ? top + r : min(top + r, end_row - 1 + 2 * RADIUS_Y)) - RADIUS_Y;
    const long row = (inner ? y : folded(y, grid.height, grid.boundary)) * grid.width;
    T own[4];
    if (COLUMNS == 4) tile_get_pack(in, row + left, own);
    EACH(c, COLUMNS + 2 * RADIUS_X) {
      const long x = left + c - RADIUS_X;
      const T cell = COLUMNS == 4 && c - RADIUS_X < 4
                         ? own[(c - RADIUS_X) % 4]
                         : tile_get(in, row + (inner ? x : folded(x, grid.width, grid.boundary)));
      cells[r][c] = !inner && is_outside(grid, x, y) ? grid.outside : cell;
    }
  }
}

INLINE void weigh_row(Line* cells, Grid grid, long left, long y, T* sums) {
  EACH(c, COLUMNS) {
    sums[c] = 0;
#define CELL_TAP(dx, dy, weight) sums[c] += (T)(weight) * cells[RADIUS_Y + (dy)][c + RADIUS_X + (dx)];
    TAPS(CELL_TAP)
    if (grid.boundary == KEEP && near_edge(grid, left + c, y)) sums[c] = cells[RADIUS_Y][c + RADIUS_X];
  }
}

KERNEL stencil(INPUT(restrict), OUTPUT(restrict), GRID_PARAMETERS, uint x_bits) {
  const Grid grid = {width, height, boundary, outside};
  const uint across = (uint)((width / COLUMNS + (1 << x_bits) - 1) >> x_bits);
  const uint group = get_group_id(0), item = tile_item();
  const long left = (((long)(group % across) << x_bits) + (item & ((1 << x_bits) - 1))) * COLUMNS;
  const long top = first_row + ((long)(group / across) * (GROUP >> x_bits) + (item >> x_bits)) * ROWS;
  if (left >= width || top >= end_row) return;

  Line cells[ROWS + 2 * RADIUS_Y];
  if (left >= RADIUS_X && left + COLUMNS + RADIUS_X <= width && top >= RADIUS_Y &&
      top + ROWS <= min(end_row, height - RADIUS_Y)) {
    load_surroundings(true, INPUT_PORT, grid, left, top, end_row, cells);
  } else {
    load_surroundings(false, INPUT_PORT, grid, left, top, end_row, cells);
  }
  EACH(r, ROWS) {
    T sums[4];
    weigh_row(cells + r, grid, left, top + r, sums);
    const long at = (top + r - out_top) * width + left;
    if (top + r < end_row && COLUMNS == 4) tile_put_pack(OUTPUT_PORT, at, sums);
    if (top + r < end_row && COLUMNS == 1) tile_put(OUTPUT_PORT, at, sums[0]);
  }
}
