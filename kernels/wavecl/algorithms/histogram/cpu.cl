// histogram and reduce_by_index, with no atomics and in a fixed order. The output has been filled.
//
// With few bins and a built-in operation, whose identity is its `start`, each work-item folds a share of the input into
// a table of its own, and `join_tables` folds those. Otherwise each reads the whole input, and takes a share of the
// bins.
#include <wavecl/algorithms/reduce/run.cl>
#include <wavecl/algorithms/spans.cl>

#define BLOCK 256

INLINE bool is_one_bin(Bins bins, ulong first, size_t length) {
  const BIN leader = tile_get(bins, first);
  BIN differences = leader ^ tile_get(bins, first + length - 1);
  if (differences) return false;
  for (size_t k = 0; k < length; ++k) differences |= tile_get(bins, first + k) ^ leader;
  return !differences;
}

// Folds the elements of `part` into `table`, which holds the bins of `range`. With `picks`, many are in other bins, and
// the table is likely not in the cache.
INLINE void fold_part(Operation operation, Bins bins, Input in, Run part, Run range, global T* table,
                      const bool picks) {
  const ulong size = range.end - range.first;
  for (ulong first = part.first; first < part.end; first += BLOCK) {
    const size_t length = min(part.end - first, (ulong)BLOCK);
    if (is_one_bin(bins, first, length)) {
      const ulong slot = tile_get(bins, first) - range.first;
      if (slot < size) table[slot] = combine(operation, table[slot], fold_run(operation, in, first, length));
      continue;
    }
    uchar picked[BLOCK];
    size_t count = picks ? 0 : length;
    for (size_t k = 0; picks && k < length; ++k) {
      picked[count] = k;
      count += tile_get(bins, first + k) - range.first < size;
    }
#pragma unroll 4
    for (size_t p = 0; p < count; ++p) {
      const ulong i = first + (picks ? picked[p] : p), slot = tile_get(bins, i) - range.first;
      if (slot < size) table[slot] = combine(operation, table[slot], tile_get(in, i));
    }
  }
}

KERNEL fold_bins(INPUT(restrict), BINS(restrict), OPERATION(), OUTPUT(restrict), LENGTH(n), ulong bins) {
  READ_LENGTH(n);
  const Run range = own_share(bins);
  fold_part(OPERATION_PORT, BINS_PORT, INPUT_PORT, (Run){0, n}, range, OUTPUT_PORT + range.first, true);
}

// There is a table for each `share` of the elements. They lie `stride` apart, so that no two share a line of the cache.
KERNEL fill_tables(INPUT(restrict), BINS(restrict), OPERATION(), LENGTH(n), ulong share, ulong bins, ulong stride,
                   global T* restrict tables) {
  READ_LENGTH(n);
  const ulong count = max(n / share, 1UL);
  if (get_group_id(0) >= count) return;
  global T* table = tables + get_group_id(0) * stride;
  for (ulong bin = 0; bin < bins; ++bin) table[bin] = OPERATION_PORT.start;
  fold_part(OPERATION_PORT, BINS_PORT, INPUT_PORT, share_among(get_group_id(0), count, n), (Run){0, bins}, table, false);
}

KERNEL join_tables(OPERATION(), OUTPUT(restrict), LENGTH(n), ulong share, ulong bins, ulong stride,
                   global const T* restrict tables) {
  READ_LENGTH(n);
  const Output out = OUTPUT_PORT;
  const Run range = own_share(bins);
  for (ulong table = 0; table < max(n / share, 1UL); ++table) {
    for (ulong bin = range.first; bin < range.end; ++bin)
      out[bin] = combine(OPERATION_PORT, out[bin], tables[table * stride + bin]);
  }
}
