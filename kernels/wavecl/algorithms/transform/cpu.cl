// As gpu.cl. Reading a block before writing it lets the compiler use vectors whether or not the buffers are the same.

#define BLOCK (sizeof(T) <= 8 ? 32 : 4)

KERNEL store(INPUT(), OUTPUT(), LENGTH(n)) {
  READ_LENGTH(n);
  const Input in = INPUT_PORT;
  const Output out = OUTPUT_PORT;
  EACH_TASK(tile, tiles_of(n)) {
    ulong i = tile * ITEMS;
    const ulong end = min(i + ITEMS, n);
    for (; i + BLOCK <= end; i += BLOCK) {
      T block[BLOCK];
      EACH(k, BLOCK) block[k] = tile_get(in, i + k);
      EACH(k, BLOCK) tile_put(out, i + k, block[k]);
    }
    for (; i < end; ++i) tile_put(out, i, tile_get(in, i));
  }
}
