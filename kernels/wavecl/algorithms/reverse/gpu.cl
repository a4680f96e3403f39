// A group exchanges a tile of the first half with its mirror image, so the output may be the input. The order is turned
// in local memory, so that both the reads and the writes ascend.

KERNEL reverse(INPUT(), OUTPUT(), ulong n) {
  local T fronts[TILE_SIZE], backs[TILE_SIZE];
  const Input in = INPUT_PORT;
  const Output out = OUTPUT_PORT;
  const ulong front = (ulong)get_group_id(0) * TILE_SIZE;
  const uint valid = tile_valid(front, n / 2);
  const ulong back = n - front - valid;

  T low[ITEMS], high[ITEMS];
  if (valid != 0) {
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
    low[k] = backs[valid - 1 - tile_striped_position(k)];
    high[k] = fronts[valid - 1 - tile_striped_position(k)];
  }
  TILE_STORE_STRIPED(low, out, front, valid);
  TILE_STORE_STRIPED(high, out, back, valid);
  if (front == 0 && tile_item() == 0 && n % 2 != 0) tile_put(out, n / 2, tile_get(in, n / 2));
}
