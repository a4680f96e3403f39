// Each group reduces `rounds` consecutive tiles to one value; the host repeats until one is left. The shape of the
// tree depends only on the length and the device, so floats give the same bits on every run.
#include <wavecl/algorithms/common.cl>
#include <wavecl/group.cl>

#define PACKS (ITEMS / 4)

GROUP_DEFINE(op, T, combine)

INLINE T fold(T4 v) { return combine(combine(v.x, v.y), combine(v.z, v.w)); }

KERNEL reduce(global const T* restrict in, ulong n, uint rounds, T identity, global T* restrict out) {
  WAVE_SCRATCH_SMALL(scratch, GROUP);
  const ulong first = (ulong)get_group_id(0) * rounds * TILE;
  const uint valid = clipped(first, n, rounds * TILE);
  in += first;
  T total = identity;
  uint start = 0;
  for (; start + TILE <= valid; start += TILE) {
    T part[PACKS];
    EACH(k, PACKS) part[k] = fold(((global const T4*)(in + start))[k * GROUP + group_item()]);
    fold_pairwise(part, PACKS);
    total = combine(total, part[0]);
  }
  for (uint i = start + 4 * group_item(); i < valid; i += 4 * GROUP)
    total = combine(total, fold(LOAD4_OR(T, in, i, valid, identity)));
  total = group_reduce_op(total, scratch);
  if (group_item() == 0) out[get_group_id(0)] = total;
}
