// One step of a 2-D stencil, on rows first_row to end_row. TAPS(F) lists F(dx, dy, weight) for the weights that are not
// zero. Every path adds them in that order, so a cell's bits do not depend on how the grid is divided.

#define CLAMP 0
#define WRAP 1
#define CONSTANT 2
#define KEEP 3

typedef struct {
  long width, height;
  uint boundary;
  T outside;
} Grid;

// The output starts at row `out_top`.
#define GRID_PARAMETERS long width, long height, uint boundary, T outside, long first_row, long end_row, long out_top

INLINE long folded(long i, long size, uint boundary) {
  if (boundary != WRAP) return clamp(i, 0L, size - 1);
  while (i < 0) i += size;
  while (i >= size) i -= size;
  return i;
}

INLINE bool near_edge(Grid grid, long x, long y) {
  return x < RADIUS_X || x >= grid.width - RADIUS_X || y < RADIUS_Y || y >= grid.height - RADIUS_Y;
}

INLINE bool is_outside(Grid grid, long x, long y) {
  return grid.boundary == CONSTANT && (x < 0 || x >= grid.width || y < 0 || y >= grid.height);
}
