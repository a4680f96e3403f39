// A stable radix sort in which each work-item counts, and then scatters, one chunk of `span` keys.
#include <wavecl/algorithms/sort/key.cl>

INLINE void count_run(global const T* keys, ulong first, ulong end, T flip, uint pass, INDEX* counts) {
  // Two tables, so that a run of equal digits does not wait on one counter.
  INDEX odd[DIGITS];
  for (uint d = 0; d < DIGITS; ++d) counts[d] = odd[d] = 0;
  ulong i = first;
  for (; i + 2 <= end; i += 2) {
    ++counts[digit_of(keys[i], flip, pass)];
    ++odd[digit_of(keys[i + 1], flip, pass)];
  }
  if (i < end) ++counts[digit_of(keys[i], flip, pass)];
  for (uint d = 0; d < DIGITS; ++d) counts[d] += odd[d];
}

INLINE void scatter_run(global const T* keys, global T* keys_out, global const V* values, global V* values_out,
                        ulong first, ulong end, T flip, uint pass, INDEX* cursors) {
  for (ulong i = first; i < end; ++i) {
    const T key = keys[i];
    const INDEX target = cursors[digit_of(key, flip, pass)]++;
    keys_out[target] = key;
    if (PAIRS) values_out[target] = values[i];
  }
}

// counts[digit][chunk], whose exclusive scan is where each chunk's run of each digit goes.
KERNEL count_tiles(global const T* keys, ulong n, ulong span, T flip, uint pass, global INDEX* counts) {
  const ulong first = get_group_id(0) * span;
  INDEX own[DIGITS];
  count_run(keys, first, min(first + span, n), flip, pass, own);
  for (uint d = 0; d < DIGITS; ++d) counts[d * get_num_groups(0) + get_group_id(0)] = own[d];
}

KERNEL sort_pass(global const T* keys, global T* keys_out, global const V* values, global V* values_out, ulong n,
                 ulong span, T flip, uint pass, global const INDEX* starts) {
  const ulong first = get_group_id(0) * span;
  INDEX cursors[DIGITS];
  for (uint d = 0; d < DIGITS; ++d) cursors[d] = starts[d * get_num_groups(0) + get_group_id(0)];
  scatter_run(keys, keys_out, values, values_out, first, min(first + span, n), flip, pass, cursors);
}

// Every pass of a short array, in one launch.
KERNEL sort_whole(global T* keys, global T* spare_keys, global V* values, global V* spare_values, ulong n, T flip) {
  for (uint pass = 0; pass < PASSES; ++pass) {
    const bool forth = pass % 2 == 0;
    INDEX cursors[DIGITS];
    count_run(forth ? keys : spare_keys, 0, n, flip, pass, cursors);
    INDEX start = 0;
    for (uint d = 0; d < DIGITS; ++d) {
      const INDEX count = cursors[d];
      cursors[d] = start;
      start += count;
    }
    scatter_run(forth ? keys : spare_keys, forth ? spare_keys : keys, forth ? values : spare_values,
                forth ? spare_values : values, 0, n, flip, pass, cursors);
  }
}
