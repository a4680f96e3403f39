// Keys of one byte need not be moved: the plan says how many there are of each. Their values move first, in a pass.

INLINE uint digit_at(local const INDEX* starts, ulong position, uint low, uint high) {
  TILE_SEARCH(uint, after, d, low + 1, high + 1, starts[d] <= position)
  return after - 1;
}

// The groups take turns over the blocks of 16 bytes that the keys touch.
KERNEL write_bytes(global uchar* restrict keys, LENGTH(n), uchar flip, global const Plan* restrict plan) {
  local INDEX starts[DIGITS + 1];
  READ_LENGTH(n);
  for (uint d = tile_item(); d <= DIGITS; d += GROUP) starts[d] = d < DIGITS ? plan->starts[0][d] : n;
  barrier(CLK_LOCAL_MEM_FENCE);
  const ulong lead = (size_t)keys % 16, end = plan->passes ? lead + n : 0;
  for (ulong block = 16 * get_global_id(0); block < end; block += 16 * get_global_size(0)) {
    const ulong first = max(block, lead) - lead, stop = min(block + 16, end) - lead;
    const uint digit = digit_at(starts, first, 0, DIGITS - 1);
    if (stop - first == 16 && starts[digit + 1] >= stop) {
      *(global uint4*)(keys + first) = (digit ^ flip) * 0x01010101U;
      continue;
    }
    for (ulong i = first, d = digit; i < stop; ++i) {
      if (starts[d + 1] <= i) d = digit_at(starts, i, d, DIGITS - 1);
      keys[i] = d ^ flip;
    }
  }
}
