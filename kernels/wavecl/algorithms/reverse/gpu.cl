// A group exchanges a tile of the first half with its mirror image, so the output may be the input. The order is turned
// in local memory, so that both the reads and the writes ascend.

KERNEL reverse(INPUT(), OUTPUT(), LENGTH(n)) {
  local T fronts[TILE_SIZE], backs[TILE_SIZE];
  READ_LENGTH(n);
  const Input in = INPUT_PORT;
  const Output out = OUTPUT_PORT;
  EACH_JOINT_TASK(tile, tiles_of((n + 1) / 2)) {
    const ulong front = tile * TILE_SIZE;
    const uint valid = tile_valid(front, n / 2);
    const ulong back = n - front - valid;

    if (valid != 0) {
      T low[ITEMS], high[ITEMS];
      TILE_LOAD_STRIPED(low, in, front, valid);
      TILE_LOAD_STRIPED(high, in, back, valid);
      EACH(k, ITEMS) {
        fronts[tile_striped_position(k)] = low[k];
        backs[tile_striped_position(k)] = high[k];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    EACH(k, ITEMS) {
      if (!tile_striped_has(k, valid)) continue;
      const uint i = tile_striped_position(k);
      tile_put(out, front + i, backs[valid - 1 - i]);
      tile_put(out, back + i, fronts[valid - 1 - i]);
    }
    if (front == 0 && tile_item() == 0 && n % 2 != 0) tile_put(out, n / 2, tile_get(in, n / 2));
  }
}
