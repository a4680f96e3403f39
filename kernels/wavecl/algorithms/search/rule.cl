// Whether a search for `query` goes on past `element`: for lower_bound, or with UPPER for upper_bound.
INLINE bool is_passed(Order order, T element, T query) {
  return UPPER ? !before(order, query, element) : before(order, element, query);
}
