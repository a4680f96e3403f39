// As gpu.cl.

KERNEL for_each(STATEMENTS(), LENGTH(n)) {
  READ_LENGTH(n);
  const Statements statements = STATEMENTS_PORT;
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * ITEMS;
    for (ulong i = first; i < min(first + ITEMS, n); ++i) update_one(statements, i);
  }
}
