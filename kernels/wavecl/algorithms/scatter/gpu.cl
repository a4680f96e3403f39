// Each element goes to its position in the output, unless that lies outside it. A negative position counts as huge.

KERNEL scatter(INPUT(restrict), POSITIONS(restrict), OUTPUT(restrict), ulong n, ulong room) {
  const ulong first = (ulong)get_group_id(0) * TILE_SIZE;
  const uint valid = tile_valid(first, n);
  T items[ITEMS];
  ulong targets[ITEMS];
  TILE_LOAD_STRIPED(items, INPUT_PORT, first, valid);
  TILE_LOAD_STRIPED(targets, POSITIONS_PORT, first, valid);
  EACH(k, ITEMS) {
    if (tile_striped_has(k, valid) && targets[k] < room) tile_put(OUTPUT_PORT, targets[k], items[k]);
  }
}
