// A work-item takes layout.x values of (outer, part), and layout.y columns of them. It walks down the axis with a whole
// strip of columns at once, so that it reads consecutive memory.
#include <wavecl/algorithms/axis/rounds.cl>
#include <wavecl/algorithms/reduce/run.cl>

#define STRIP (sizeof(T) < 16384 ? 16384 / sizeof(T) : 1)

INLINE void fold_strip(const Round* pass, ulong next, uint count, size_t width, ulong target) {
  const Operation operation = pass->operation;
  const ulong inner = pass->inner;
  T totals[STRIP];
  for (size_t k = 0; k < width; ++k) totals[k] = element_of(pass, next + k);
  next += inner;
  uint i = 1;
  for (; i + 4 <= count; i += 4, next += 4 * inner) {
    for (size_t k = 0; k < width; ++k) {
      const T upper = combine(operation, element_of(pass, next + k), element_of(pass, next + k + inner));
      const T lower =
          combine(operation, element_of(pass, next + k + 2 * inner), element_of(pass, next + k + 3 * inner));
      totals[k] = combine(operation, totals[k], combine(operation, upper, lower));
    }
  }
  for (; i < count; ++i, next += inner) {
    for (size_t k = 0; k < width; ++k) totals[k] = combine(operation, totals[k], element_of(pass, next + k));
  }
  for (size_t k = 0; k < width; ++k) put_total(pass, target + k, totals[k]);
}

INLINE void fold_axis(const Round* pass, uint2 layout, local T* unused) {
  const ulong columns = (pass->inner + layout.y - 1) / layout.y;
  const ulong left = get_group_id(0) % columns * layout.y, right = min(left + layout.y, pass->inner);
  const ulong first_row = get_group_id(0) / columns * layout.x;
  for (ulong row = first_row; row < min(first_row + layout.x, pass->outer * pass->parts); ++row) {
    uint count;
    const ulong first = start_of_row(pass, row, &count);
    if (pass->inner == 1 && pass->is_first) {
      put_total(pass, row, fold_run(pass->operation, pass->in, first, count));
      continue;
    }
    for (ulong x = left; x < right; x += STRIP)
      fold_strip(pass, first + x, count, tile_clip(x, right, STRIP), row * pass->inner + x);
  }
}
