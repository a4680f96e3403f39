// As gpu.cl without look-back. No branch depends on the data, and rejected elements always keep their order.

KERNEL count_tiles(INPUT(restrict), ulong n, global ulong* restrict counts) {
  const Input in = INPUT_PORT;
  const ulong first = get_group_id(0) * ITEMS;
  const size_t valid = tile_valid(first, n);
  uint count = 0;
  for (size_t i = 0; i < valid; ++i) count += tile_get(in, first + i).keep;
  counts[get_group_id(0)] = count;
}

KERNEL select_tiles(INPUT(restrict), OUTPUT(restrict), ulong n, global ulong* state, uint stamp,
                    global ulong* total) {
  const Input in = INPUT_PORT;
  const Output out = OUTPUT_PORT;
  const ulong tile = get_group_id(0);
  const ulong first = tile * ITEMS;
  const ulong end = first + tile_valid(first, n);
  const ulong all_kept = state[get_num_groups(0) - 1];
  ulong kept = tile == 0 ? 0 : state[tile - 1];
  ulong other = all_kept + first - kept;
  const ulong kept_end = state[tile];
  const ulong other_end = all_kept + end - kept_end;
  ulong i = first;
  // An element is stored on both sides, and the next overwrites the wrong copy. That is safe while each side has a
  // place left, which holds for as many steps as the shorter has places.
  for (ulong steps; (steps = min(end - i, REJECTED ? min(kept_end - kept, other_end - other) : kept_end - kept)) > 0;) {
#pragma unroll 4
    for (const ulong stop = i + steps; i < stop; ++i) {
      const Marked x = tile_get(in, i);
      tile_put(out, kept, x.value);
      if (REJECTED) tile_put(out, other, x.value);
      kept += x.keep;
      other += !x.keep;
    }
  }
  if (REJECTED) {
    for (ulong at = kept < kept_end ? kept : other; i < end; ++i) tile_put(out, at++, tile_get(in, i).value);
  }
  if (tile == 0) *total = all_kept;
}
