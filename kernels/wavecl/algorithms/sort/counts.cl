// What a GPU's passes know beforehand. With LOOK_BACK it is where each digit starts, in every pass. Otherwise it is
// where each tile's run of each digit goes, which is counted before each pass.

#if LOOK_BACK

// Copies of each counter, so that neighbouring lanes seldom meet in a bank.
#define COPIES (KEY_BYTES == 8 ? 2 : 4)

INLINE void count_key(local uint* counts, T key, T flip) {
  EACH(pass, PASSES) atomic_inc(counts + (pass * DIGITS + digit_of(key, flip, pass)) * COPIES + tile_item() % COPIES);
}

// The groups take turns over the keys, four packs for each work-item at a time.
INLINE void count_keys(Input keys, ulong n, T flip, local uint* counts) {
  const ulong stride = get_global_size(0);
  ulong pack = get_global_id(0);
  for (; tile_is_aligned(keys, 0) && pack + 3 * stride < n / PACK; pack += 4 * stride) {
    T items[4 * PACK];
    EACH(k, 4) tile_get_pack(keys, (pack + k * stride) * PACK, items + k * PACK);
    EACH(k, 4 * PACK) count_key(counts, items[k], flip);
  }
  for (; PACK * pack < n; pack += stride) {
    for (ulong i = PACK * pack; i < min(PACK * pack + PACK, n); ++i) count_key(counts, tile_get(keys, i), flip);
  }
}

// Adds the counts of every digit to `histogram`, and clears the first pass's status words.
KERNEL count_digits(INPUT(restrict), ulong n, T flip, global INDEX* histogram, global INDEX* status, ulong words) {
  local uint counts[PASSES * DIGITS * COPIES];
  for (uint i = tile_item(); i < PASSES * DIGITS * COPIES; i += GROUP) counts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  count_keys(INPUT_PORT, n, flip, counts);
  for (ulong i = get_global_id(0); i < words; i += get_global_size(0)) status[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = tile_item(); i < PASSES * DIGITS; i += GROUP) {
    uint count = 0;
    EACH(copy, COPIES) count += counts[i * COPIES + copy];
    if (count != 0) index_add(histogram + i, (INDEX)count);
  }
}

// Turns each pass's counts into the starts of its digits. One group a pass.
KERNEL start_digits(global INDEX* histogram) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  histogram += get_group_id(0) * DIGITS;
  INDEX counts[TILE_CLASSES_EACH];
  INDEX sum = 0;
  EACH(q, TILE_CLASSES_EACH) sum += counts[q] = tile_owns_class(q) ? histogram[tile_own_class(q)] : 0;
  INDEX start = group_scan_exclusive_add(sum, (INDEX)0, scratch);
  EACH(q, TILE_CLASSES_EACH) {
    if (tile_owns_class(q)) histogram[tile_own_class(q)] = start;
    start += counts[q];
  }
}

#else

// counts[digit][tile], whose exclusive scan is where each tile's run of each digit goes.
KERNEL count_tiles(global const T* keys, ulong n, T flip, uint pass, global INDEX* counts) {
  local uint own[DIGITS];
  for (uint d = tile_item(); d < DIGITS; d += GROUP) own[d] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const ulong first = (ulong)get_group_id(0) * TILE_SIZE;
  for (uint i = tile_item(); i < tile_valid(first, n); i += GROUP)
    atomic_inc(own + digit_of(keys[first + i], flip, pass));
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint d = tile_item(); d < DIGITS; d += GROUP) counts[(ulong)d * get_num_groups(0) + get_group_id(0)] = own[d];
}

#endif
