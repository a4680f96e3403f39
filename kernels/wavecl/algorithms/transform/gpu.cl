// Writes an input out. All of transform's work is in the input, which is its expression. The output may be one of the
// buffers that the input reads, since each element is read and written by the same work-item.

KERNEL store(INPUT(), OUTPUT(), LENGTH(n)) {
  READ_LENGTH(n);
  const Input in = INPUT_PORT;
  const Output out = OUTPUT_PORT;
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * TILE_SIZE;
    if (first + TILE_SIZE <= n) {
      T items[ITEMS];
      TILE_LOAD(items, in, first, TILE_SIZE);
      TILE_STORE(items, out, first, TILE_SIZE);
    } else {
      // TILE_LOAD would have many work-items read the last element, while one writes it.
      for (ulong i = first + tile_item(); i < n; i += GROUP) tile_put(out, i, tile_get(in, i));
    }
  }
}
