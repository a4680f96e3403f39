// A work-item exchanges a chunk of the first half with its mirror image, so the output may be the input.

#define BLOCK (sizeof(T) <= 8 ? 16 : 1)

KERNEL reverse(INPUT(), OUTPUT(), LENGTH(n)) {
  READ_LENGTH(n);
  const Input in = INPUT_PORT;
  const Output out = OUTPUT_PORT;
  EACH_TASK(tile, tiles_of((n + 1) / 2)) {
    ulong i = tile * ITEMS;
    const ulong end = min(i + ITEMS, n / 2);
    if (i == 0 && n % 2 != 0) tile_put(out, n / 2, tile_get(in, n / 2));
    for (; i + BLOCK <= end; i += BLOCK) {
      const ulong mirror = n - BLOCK - i;
      T low[BLOCK], high[BLOCK];
      EACH(k, BLOCK) low[k] = tile_get(in, i + k);
      EACH(k, BLOCK) high[k] = tile_get(in, mirror + k);
      EACH(k, BLOCK) tile_put(out, i + k, high[BLOCK - 1 - k]);
      EACH(k, BLOCK) tile_put(out, mirror + k, low[BLOCK - 1 - k]);
    }
    for (; i < end; ++i) {
      const T low = tile_get(in, i);
      tile_put(out, i, tile_get(in, n - 1 - i));
      tile_put(out, n - 1 - i, low);
    }
  }
}
