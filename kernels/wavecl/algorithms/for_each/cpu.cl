// As gpu.cl.

KERNEL for_each(STATEMENTS(), ulong n) {
  const Statements statements = STATEMENTS_PORT;
  const ulong first = get_group_id(0) * ITEMS;
  for (ulong i = first; i < min(first + ITEMS, n); ++i) update_one(statements, i);
}
