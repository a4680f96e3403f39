// Each group folds `rounds` consecutive tiles to one value, and one more group folds those. The shape of the tree
// depends only on the length, the types and the device, so floats give the same bits on every run.
#include <wavecl/algorithms/fold.cl>
#include <wavecl/tile/scan.cl>

// The fold of this work-item's elements of one tile. It means nothing if it has none.
INLINE T fold_own(Operation operation, Input in, ulong first, uint valid) {
  T items[ITEMS];
  TILE_LOAD(items, in, first, valid);
  if (valid == TILE_SIZE) return fold_pairwise(operation, items, ITEMS);
  T total = items[0];
  EACH(k, ITEMS - 1) {
    if (tile_has(k + 1, valid)) total = combine(operation, total, items[k + 1]);
  }
  return total;
}

// With null `partials` there is one group, which gives the result.
KERNEL reduce(INPUT(restrict), OPERATION(), OUTPUT(restrict), ulong n, uint rounds, global T* restrict partials) {
  local TileScan_fold scratch;
  const Operation operation = OPERATION_PORT;
  const ulong first = (ulong)get_group_id(0) * rounds * TILE_SIZE;
  const uint length = tile_clip(first, n, rounds * TILE_SIZE);

  T total = operation.start;
#pragma nounroll
  for (uint done = 0; done < length; done += TILE_SIZE) {
    const uint valid = min(length - done, (uint)TILE_SIZE);
    const T own = fold_own(operation, INPUT_PORT, first + done, valid);
    total = done == 0 ? own : tile_has(0, valid) ? combine(operation, total, own) : total;
  }
  total = tile_reduce_fold(operation, total, tile_owners(min(length, (uint)TILE_SIZE)), &scratch);

  if (tile_item() != 0) return;
  if (partials) partials[get_group_id(0)] = total;
  else tile_put(OUTPUT_PORT, 0, from_start(operation, total));
}

KERNEL finish(OPERATION(), OUTPUT(restrict), uint count, global T* restrict partials) {
  local TileScan_fold scratch;
  const Operation operation = OPERATION_PORT;
  T total = partials[min(tile_item(), count - 1)];
#pragma unroll 4
  for (uint i = tile_item() + GROUP; i < count; i += GROUP) total = combine(operation, total, partials[i]);
  total = tile_reduce_fold(operation, total, min(count, (uint)GROUP), &scratch);
  if (tile_item() == 0) tile_put(OUTPUT_PORT, 0, from_start(operation, total));
}
