// Each element goes to its position in the output, unless that lies outside it. A negative position counts as huge.

#if GATHERS

// The input gives the positions, from which the output of a zip fetches its elements; or rows, which it takes apart.
KERNEL gather(INPUT(restrict), OUTPUT(restrict), LENGTH(n)) {
  READ_LENGTH(n);
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * TILE_SIZE;
    const uint valid = tile_valid(first, n);
    T positions[ITEMS];
    TILE_LOAD_STRIPED(positions, INPUT_PORT, first, valid);
    EACH(k, ITEMS) {
      if (tile_striped_has(k, valid)) tile_put(OUTPUT_PORT, first + tile_striped_position(k), positions[k]);
    }
  }
}

#else

KERNEL scatter(INPUT(restrict), POSITIONS(restrict), OUTPUT(restrict), LENGTH(n), ulong room) {
  READ_LENGTH(n);
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * TILE_SIZE;
    const uint valid = tile_valid(first, n);
    T items[ITEMS];
    ulong targets[ITEMS];
    TILE_LOAD_STRIPED(items, INPUT_PORT, first, valid);
    TILE_LOAD_STRIPED(targets, POSITIONS_PORT, first, valid);
    EACH(k, ITEMS) {
      if (tile_striped_has(k, valid) && targets[k] < room) tile_put(OUTPUT_PORT, targets[k], items[k]);
    }
  }
}

#endif
