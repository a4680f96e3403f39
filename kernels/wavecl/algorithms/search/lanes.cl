// A work-item runs LANES binary searches side by side. All take the same number of steps and none branches, so the
// loads of a step wait for memory together. The queries are GROUP apart, from `first` on.

INLINE bool is_passed(Order order, T element, T query) {
  return UPPER ? !before(order, query, element) : before(order, element, query);
}

INLINE void search_lanes(Sorted sorted, ulong length, Order order, Input in, Output out, ulong first, ulong n) {
  T queries[LANES];
  INDEX found[LANES];
  EACH(k, LANES) {
    queries[k] = tile_get(in, min(first + k * GROUP, n - 1));
    found[k] = 0;
  }
  for (INDEX left = length; left != 0;) {
    const INDEX step = max(left / 2, (INDEX)1);
    EACH(k, LANES) found[k] += step & -(INDEX)is_passed(order, tile_get(sorted, found[k] + step - 1), queries[k]);
    left -= step;
  }
  EACH(k, LANES) {
    if (first + k * GROUP < n) tile_put(out, first + k * GROUP, found[k]);
  }
}
