// A group is a box of work-items: 2^layout.x across `inner`, 2^layout.y along the axis, and the rest over
// (outer, part). Each work-item folds its own elements, and then those along the axis fold theirs in local memory.
#include <wavecl/algorithms/axis/rounds.cl>

// Folds `count` elements, at least one, that lie `stride` apart.
INLINE T fold_column(const Round* pass, ulong next, ulong stride, uint count) {
  const Operation operation = pass->operation;
  T total = operation.start;
  uint done = 0;
  for (; done + ITEMS <= count; done += ITEMS, next += ITEMS * stride) {
    T items[ITEMS];
    EACH(k, ITEMS) items[k] = element_of(pass, next + k * stride);
    const T own = fold_pairwise(operation, items, ITEMS);
    total = done == 0 ? own : combine(operation, total, own);
  }
  for (; done < count; done += 4, next += 4 * stride) {
    T items[4];
    EACH(k, 4) items[k] = element_of(pass, done + k < count ? next + k * stride : next);
    EACH(k, 4) {
      if (done + k < count) total = done + k == 0 ? items[k] : combine(operation, total, items[k]);
    }
  }
  return total;
}

INLINE void fold_axis(const Round* pass, uint2 layout, local T* totals) {
  const uint x_bits = layout.x, y_bits = layout.y;
  const uint item = tile_item(), group = get_group_id(0);
  const uint columns = (uint)((pass->inner + (1 << x_bits) - 1) >> x_bits);
  const ulong x = ((ulong)(group % columns) << x_bits) + (item & ((1 << x_bits) - 1));
  const uint y = (item >> x_bits) & ((1 << y_bits) - 1);
  const ulong row = (ulong)(group / columns) * (GROUP >> (x_bits + y_bits)) + (item >> (x_bits + y_bits));

  uint count = 0;
  T total = pass->operation.start;
  if (x < pass->inner && row < pass->outer * pass->parts) {
    const ulong first = start_of_row(pass, row, &count) + y * pass->inner + x;
    if (y < count) total = fold_column(pass, first, pass->inner << y_bits, ((count - y - 1) >> y_bits) + 1);
  }
  for (uint step = 1 << y_bits >> 1; step > 0; step /= 2) {
    if (y >= step && y < 2 * step) totals[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y < step && y + step < count) total = combine(pass->operation, total, totals[item + (step << x_bits)]);
  }
  if (count != 0 && y == 0) put_total(pass, row * pass->inner + x, total);
}
