// Each group folds `rounds` consecutive tiles to one value, a partial, and then one group folds those. With LOOK_BACK
// that is the group which started last, since it may wait for all the others. Otherwise it is a second launch. The
// shape of the tree depends only on the length, the types and the device, so floats give the same bits on every run.
#include <wavecl/algorithms/fold.cl>
#include <wavecl/tile/scan.cl>

typedef struct {
  TileScan_fold scan;
  uint ticket;  // How many groups started before this one.
} Shared;

// The fold of this work-item's elements of one tile. It means nothing if it has none.
INLINE T fold_own(Operation operation, Input in, ulong first, uint valid) {
  T items[ITEMS];
  TILE_LOAD(items, in, first, valid);
#if FINDS_LEAST == 16
  // Positions rise from item to item, so only ranks need comparing.
  ulong least = items[0].x;
  uint offset = 0;
  EACH(k, ITEMS - 1) {
    const bool is_less = tile_has(k + 1, valid) & (items[k + 1].x < least);
    least = is_less ? items[k + 1].x : least;
    offset = is_less ? wavecl_tile_offset(k + 1) : offset;
  }
  return (T)(least, items[0].y + offset);
#endif
  if (valid == TILE_SIZE) return fold_pairwise(operation, items, ITEMS);
  T total = items[0];
  EACH(k, ITEMS - 1) {
    if (tile_has(k + 1, valid)) total = combine(operation, total, items[k + 1]);
  }
  return total;
}

// The fold of this group's tiles, for all its work-items. They end in a barrier.
INLINE T fold_tiles(Operation operation, Input in, ulong n, uint rounds, uint ticket, local Shared* shared) {
  const ulong first = (ulong)get_group_id(0) * rounds * TILE_SIZE;
  const uint length = tile_clip(first, n, rounds * TILE_SIZE);
  T total = operation.start;
#pragma nounroll
  for (uint done = 0; done < length; done += TILE_SIZE) {
    const uint valid = min(length - done, (uint)TILE_SIZE);
    const T own = fold_own(operation, in, first + done, valid);
    total = done == 0 ? own : tile_has(0, valid) ? combine(operation, total, own) : total;
  }
  if (tile_item() == 0) shared->ticket = ticket;
  return tile_reduce_fold(operation, total, tile_owners(min(length, (uint)TILE_SIZE)), &shared->scan);
}

#if LOOK_BACK

#define TILE_STAMPED
#include <wavecl/tile/look_back.cl>
#define PARTIAL ulong
#define WORDS ((sizeof(T) + 3) / 4)

#define AT_ONCE (sizeof(T) <= 16 ? 4 : 1)

// Those of some groups that are GROUP apart, as far as there are any.
INLINE void get_partials(global ulong* partials, uint stamp, uint first, uint count, T* values) {
  uint patience = 0;
  for (bool is_pending = true; is_pending; wavecl_keep_waiting(&patience)) {
    is_pending = false;
    EACH(k, AT_ONCE) {
      global ulong* words = partials + 1 + (ulong)(first + k * GROUP) * WORDS;
      if (first + k * GROUP < count) is_pending |= tile_peek_fold(words, stamp, values + k) == TILE_PENDING;
    }
  }
}

#else

#define PARTIAL T
#define AT_ONCE 1

INLINE void get_partials(global T* partials, uint stamp, uint first, uint count, T* values) {
  values[0] = partials[first];
}

#endif

INLINE T fold_partials(Operation operation, global PARTIAL* partials, uint stamp, uint count, local Shared* shared) {
  T total = operation.start;
#pragma nounroll
  for (uint first = tile_item(); first < count; first += AT_ONCE * GROUP) {
    T values[AT_ONCE];
    get_partials(partials, stamp, first, count, values);
    total = first < GROUP ? values[0] : combine(operation, total, values[0]);
    EACH(k, AT_ONCE - 1) {
      if (first + (k + 1) * GROUP < count) total = combine(operation, total, values[k + 1]);
    }
  }
  return tile_reduce_fold(operation, total, min(count, (uint)GROUP), &shared->scan);
}

// With null `partials` there is one group, which gives the result.
KERNEL reduce(INPUT(restrict), OPERATION(), OUTPUT(restrict), ulong n, uint rounds, global PARTIAL* partials,
              uint stamp) {
  local Shared shared;
  const Operation operation = OPERATION_PORT;
#if LOOK_BACK
  const uint ticket = partials && tile_item() == 0 ? wavecl_draw(partials) : 0;
  T total = fold_tiles(operation, INPUT_PORT, n, rounds, ticket, &shared);
  if (partials && tile_item() == 0)
    tile_publish_fold(partials + 1 + get_group_id(0) * WORDS, stamp, TILE_OWN_TOTAL, total);
  if (shared.ticket != get_num_groups(0) - 1) return;
  if (partials) total = fold_partials(operation, partials, stamp, get_num_groups(0), &shared);
  if (tile_item() == 0) tile_put(OUTPUT_PORT, 0, from_start(operation, total));
  barrier(CLK_LOCAL_MEM_FENCE);
#else
  const T total = fold_tiles(operation, INPUT_PORT, n, rounds, 0, &shared);
  if (tile_item() != 0) return;
  if (partials) partials[get_group_id(0)] = total;
  else tile_put(OUTPUT_PORT, 0, from_start(operation, total));
#endif
}

#if !LOOK_BACK
KERNEL finish(OPERATION(), OUTPUT(restrict), uint count, global T* restrict partials) {
  local Shared shared;
  const T total = fold_partials(OPERATION_PORT, partials, 0, count, &shared);
  if (tile_item() == 0) tile_put(OUTPUT_PORT, 0, from_start(OPERATION_PORT, total));
}
#endif
