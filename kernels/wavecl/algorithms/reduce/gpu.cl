// The groups take turns over the tiles. Each folds its own to one value, a partial, and then one group folds those. With
// LOOK_BACK that is the group which started last, since it may wait for all the others. Otherwise it is a second launch.
// The shape of the tree depends only on the length, the types and the device, so floats give the same bits on every run.
#include <wavecl/algorithms/fold.cl>
#include <wavecl/tile/scan.cl>

typedef struct {
  TileScan_fold scan;
  uint ticket;  // How many groups started before this one.
} Shared;

// A work-item folds its items in parts. Loads that are not whole packs take a register for each element, so those
// are made a part at a time, and the kernel needs no more registers than its common path does.
#define PART (ITEMS % 16 == 0 ? 16 : ITEMS)

// The fold of the part that starts with item `start`, as far as it lies among a tile's `valid` elements.
INLINE T fold_part(Operation operation, T* items, uint start, uint valid) {
#if FINDS_LEAST == 16
  // Positions rise from item to item, so only ranks need comparing.
  ulong least = items[0].x;
  uint offset = 0;
  EACH(k, PART - 1) {
    const bool is_less = tile_has(start + k + 1, valid) & (items[k + 1].x < least);
    least = is_less ? items[k + 1].x : least;
    offset = is_less ? wavecl_tile_offset(k + 1) : offset;
  }
  return (T)(least, items[0].y + offset);
#endif
  if (valid == TILE_SIZE) return fold_pairwise(operation, items, PART);
  T total = items[0];
  EACH(k, PART - 1) {
    if (tile_has(start + k + 1, valid)) total = combine(operation, total, items[k + 1]);
  }
  return total;
}

// The fold of this work-item's elements of one tile. It means nothing if it has none.
INLINE T fold_own(Operation operation, Input in, ulong first, uint valid) {
  T total = operation.start;
  if (valid == TILE_SIZE && tile_is_aligned(in, first)) {
    T items[ITEMS];
    EACH(k, TILE_PACKS) tile_get_pack(in, first + tile_position(0) + wavecl_tile_offset(k * PACK), items + k * PACK);
    EACH(k, ITEMS / PART) {
      const T part = fold_part(operation, items + k * PART, k * PART, TILE_SIZE);
      total = k == 0 ? part : combine(operation, total, part);
    }
    return total;
  }
#pragma nounroll
  for (uint start = 0; start < ITEMS && tile_wave() * TILE_SHARE + wavecl_tile_offset(start) < valid; start += PART) {
    T items[PART];
    EACH(k, PART)
      items[k] = tile_get(in, first + wavecl_tile_nearest(tile_position(start), wavecl_tile_offset(k), valid));
    const T part = fold_part(operation, items, start, valid);
    total = start == 0 ? part : tile_has(start, valid) ? combine(operation, total, part) : total;
  }
  return total;
}

// The fold of this group's tiles, for all its work-items. They end in a barrier.
INLINE T fold_tiles(Operation operation, Input in, ulong n, uint groups, uint ticket, local Shared* shared) {
  const ulong start = (ulong)get_group_id(0) * TILE_SIZE;
  T total = operation.start;
#pragma nounroll
  for (ulong first = start; first < n; first += (ulong)groups * TILE_SIZE) {
    const uint valid = tile_valid(first, n);
    const T own = fold_own(operation, in, first, valid);
    total = first == start ? own : tile_has(0, valid) ? combine(operation, total, own) : total;
  }
  if (tile_item() == 0) shared->ticket = ticket;
  return tile_reduce_fold(operation, total, tile_owners(tile_valid(start, n)), &shared->scan);
}

#if LOOK_BACK

// The partials start at the third word.
#define TILE_STAMPED
#define WAVECL_WORDS_ARE_ALIGNED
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
      global ulong* words = partials + 2 + (ulong)(first + k * GROUP) * WORDS;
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
#if LOOK_BACK
  // Lanes that have waited for different times would each make the shuffles alone, which takes microseconds.
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  return tile_reduce_fold(operation, total, min(count, (uint)GROUP), &shared->scan);
}

// With null `partials` there is one group, which gives the result. That of no elements is the operation's `start`.
KERNEL reduce(INPUT(restrict), OPERATION(), OUTPUT(restrict), LENGTH(n), global PARTIAL* partials,
              uint stamp) {
  local Shared shared;
  READ_LENGTH(n);
  const Operation operation = OPERATION_PORT;
  if (COUNTED && n == 0 && (LOOK_BACK || !partials) && get_global_id(0) == 0) tile_put(OUTPUT_PORT, 0, operation.start);
  const uint groups = groups_for(tiles_of(n));
  if (COUNTED && (n == 0 || get_group_id(0) >= groups)) return;
#if LOOK_BACK
  if (COUNTED && groups == 1) partials = 0;
  const uint ticket = partials && tile_item() == 0 ? wavecl_draw(partials, groups) : 0;
  T total = fold_tiles(operation, INPUT_PORT, n, groups, ticket, &shared);
  if (partials && tile_item() == 0)
    tile_publish_fold(partials + 2 + get_group_id(0) * WORDS, stamp, TILE_OWN_TOTAL, total);
  if (shared.ticket != groups - 1) return;
  if (partials) total = fold_partials(operation, partials, stamp, groups, &shared);
  if (tile_item() == 0) tile_put(OUTPUT_PORT, 0, from_start(operation, total));
  barrier(CLK_LOCAL_MEM_FENCE);
#else
  const T total = fold_tiles(operation, INPUT_PORT, n, groups, 0, &shared);
  if (tile_item() != 0) return;
  if (partials) partials[get_group_id(0)] = total;
  else tile_put(OUTPUT_PORT, 0, from_start(operation, total));
#endif
}

#if !LOOK_BACK
KERNEL finish(OPERATION(), OUTPUT(restrict), LENGTH(n), uint count, global T* restrict partials) {
  local Shared shared;
  READ_LENGTH(n);
  if (COUNTED) count = min((ulong)count, (ulong)tiles_of(n));
  if (COUNTED && n == 0) {
    if (tile_item() == 0) tile_put(OUTPUT_PORT, 0, OPERATION_PORT.start);
    return;
  }
  const T total = fold_partials(OPERATION_PORT, partials, 0, count, &shared);
  if (tile_item() == 0) tile_put(OUTPUT_PORT, 0, from_start(OPERATION_PORT, total));
}
#endif
