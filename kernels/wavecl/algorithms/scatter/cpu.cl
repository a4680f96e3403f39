// As gpu.cl.

KERNEL scatter(INPUT(restrict), POSITIONS(restrict), OUTPUT(restrict), ulong n, ulong room) {
  const ulong first = get_group_id(0) * ITEMS;
  for (ulong i = first; i < min(first + ITEMS, n); ++i) {
    const ulong target = tile_get(POSITIONS_PORT, i);
    if (target < room) tile_put(OUTPUT_PORT, target, tile_get(INPUT_PORT, i));
  }
}
