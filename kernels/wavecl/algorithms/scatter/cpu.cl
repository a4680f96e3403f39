// As gpu.cl.

#if GATHERS

KERNEL gather(INPUT(restrict), OUTPUT(restrict), LENGTH(n)) {
  READ_LENGTH(n);
  EACH_TASK(tile, tiles_of(n)) {
    for (ulong i = tile * ITEMS; i < min((tile + 1) * ITEMS, n); ++i) tile_put(OUTPUT_PORT, i, tile_get(INPUT_PORT, i));
  }
}

#else

KERNEL scatter(INPUT(restrict), POSITIONS(restrict), OUTPUT(restrict), LENGTH(n), ulong room) {
  READ_LENGTH(n);
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * ITEMS;
    for (ulong i = first; i < min(first + ITEMS, n); ++i) {
      const ulong target = tile_get(POSITIONS_PORT, i);
      if (target < room) tile_put(OUTPUT_PORT, target, tile_get(INPUT_PORT, i));
    }
  }
}

#endif
