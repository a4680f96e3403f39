// As gpu.cl, with look-back only IN_PLACE. No branch depends on the data, and rejected elements always keep their order.

#if IN_PLACE

#include <wavecl/algorithms/result_count.cl>

KERNEL select_tiles(INPUT(), OUTPUT(), LENGTH(n), global ulong* state, uint stamp, global ulong* total) {
  local ResultCount result_count;
  READ_LENGTH(n);
  total_of_nothing(n, total);
  T stage[ITEMS];
  EACH_CLAIMED_TASK(tile, tiles_of(n), state, &result_count.tile) {
    const ulong first = (ulong)tile * ITEMS, end = min(first + ITEMS, n);
    size_t kept = 0;
#pragma unroll 4
    for (ulong i = first; i < end; ++i) {
      const Marked x = tile_get(INPUT_PORT, i);
      stage[kept] = x.value;
      kept += x.keep;
    }
    const ulong before = results_before(state, stamp, tile, kept, &result_count);
    // Vectors would gather each member from the rows, which is slower.
#pragma clang loop vectorize(disable) unroll_count(4)
    for (size_t k = 0; k < kept; ++k) tile_put(OUTPUT_PORT, before + k, stage[k]);
    if (end == n) *total = before + kept;
  }
}

#else

KERNEL count_tiles(INPUT(restrict), LENGTH(n), global ulong* restrict counts) {
  READ_LENGTH(n);
  const Input in = INPUT_PORT;
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * ITEMS;
    const size_t valid = tile_valid(first, n);
    uint count = 0;
    for (size_t i = 0; i < valid; ++i) count += tile_get(in, first + i).keep;
    counts[tile] = count;
  }
}

KERNEL select_tiles(INPUT(restrict), OUTPUT(restrict), LENGTH(n), global ulong* state, uint stamp,
                    global ulong* total) {
  READ_LENGTH(n);
  const Input in = INPUT_PORT;
  const Output out = OUTPUT_PORT;
  total_of_nothing(n, total);
  EACH_TASK(tile, tiles_of(n)) {
    const ulong first = tile * ITEMS;
    const ulong end = first + tile_valid(first, n);
    const ulong all_kept = state[tiles_of(n) - 1];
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
}

#endif
