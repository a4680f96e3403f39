// As select.cl without look-back. No branch depends on the data, and rejected elements always keep their order.
#include <wavecl/algorithms/common.cl>

INLINE bool keeps(T x) { return (EXPRESSION); }

KERNEL count_tiles(global const T* in, ulong n, global ulong* counts) {
  const ulong first = get_group_id(0) * ITEMS;
  const size_t valid = clipped(first, n, ITEMS);
  uint count = 0;
  for (size_t i = 0; i < valid; ++i) count += keeps(in[first + i]);
  counts[get_group_id(0)] = count;
}

KERNEL select_tiles(global const T* restrict in, ulong n, global ulong* state, global T* restrict out,
                    global ulong* total) {
  const ulong tile = get_group_id(0);
  const ulong first = tile * ITEMS;
  const ulong end = first + clipped(first, n, ITEMS);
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
      const T x = in[i];
      const bool keep = keeps(x);
      out[kept] = x;
      if (REJECTED) out[other] = x;
      kept += keep;
      other += !keep;
    }
  }
  if (REJECTED) {
    for (ulong at = kept < kept_end ? kept : other; i < end; ++i) out[at++] = in[i];
  }
  if (tile == 0) *total = all_kept;
}
