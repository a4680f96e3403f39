// The first position of the least value, or with GREATEST the greatest. NaN loses to every number.
// Each group reduces `span` elements to a value and its position; `positions` is null in the first round.
#include <wavecl/algorithms/common.cl>

INLINE bool beats(T a, T b) { return (GREATEST ? a > b : a < b) || (b != b && a == a); }
INLINE T better(T a, T b) { return beats(b, a) ? b : a; }

#if GROUP > 1
#include <wavecl/group.cl>
GROUP_DEFINE(best, T, better)
#endif

KERNEL extremum(global const T* restrict in, global const ulong* restrict positions, ulong n, uint span,
                global T* restrict out, global ulong* restrict out_positions) {
  const ulong first = (ulong)get_group_id(0) * span;
  const uint valid = clipped(first, n, span);
  in += first;
  T best = in[0];
  uint at = 0;
#pragma unroll 8
  for (uint i = get_local_id(0); i < valid; i += GROUP) {
    const T x = in[i];
    at = beats(x, best) ? i : at;
    best = better(best, x);
  }
#if GROUP > 1
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  const T own = best;
  best = group_reduce_best(own, scratch);
  at = group_reduce_min(beats(best, own) ? UINT_MAX : at, scratch);
#endif
  if (get_local_id(0) != 0) return;
  out[get_group_id(0)] = best;
  out_positions[get_group_id(0)] = positions ? positions[first + at] : first + at;
}
