// The two inputs of a merge or a set operation, and each tile's part of them. With MATCHES, equal elements stay in
// pairs, so a part may be one element longer than the stride.
#include <wavecl/algorithms/merge/path.cl>

#define STRIDE (TILE_SIZE - MATCHES)

typedef struct {
  First first;
  Second second;
  Order order;
  Split lengths;
  global const INDEX* splits;  // Where each tile starts, packed, if find_splits has run.
} Inputs;

#define INPUTS                                                                             \
  FIRST(restrict), SECOND(restrict), ORDER(), LENGTH(first_length), LENGTH(second_length), \
      global const INDEX* restrict splits
#define TAKE_INPUTS(in)       \
  READ_LENGTH(first_length);  \
  READ_LENGTH(second_length); \
  const Inputs in = {FIRST_PORT, SECOND_PORT, ORDER_PORT, {first_length, second_length}, splits}

INLINE ulong parts_of(Inputs in) { return tasks_of(in.lengths.first + in.lengths.second, STRIDE); }
INLINE ulong done_before(Inputs in, ulong tile) { return min(tile * STRIDE, in.lengths.first + in.lengths.second); }

// The second number follows from the first, but for one bit that says whether a pair has made the split longer.
INLINE INDEX pack_split(Split split, ulong done) { return split.first << 1 | (split.first + split.second - done); }
INLINE Split unpack_split(INDEX word, ulong done) { return (Split){word >> 1, done + (word & 1) - (word >> 1)}; }

INLINE Split start_of(Inputs in, ulong tile) {
  const ulong done = done_before(in, tile);
  if (in.splits) return unpack_split(in.splits[tile], done);
#if MATCHES
  return tile_match_split_whole(in.order, in.first, in.second, in.lengths, done);
#else
  return tile_merge_split_whole(in.order, in.first, in.second, in.lengths, done);
#endif
}

#if GROUP > 1

// A search is a chain of loads, for which a whole group would wait. So for a long input all are made beforehand.
KERNEL find_splits(INPUTS, ulong count, global INDEX* restrict found) {
  TAKE_INPUTS(in);
  const ulong tile = get_global_id(0);
  if (tile < (COUNTED ? parts_of(in) + 1 : count)) found[tile] = pack_split(start_of(in, tile), done_before(in, tile));
}

INLINE Part own_part(Inputs in, ulong tile, local Stage* stage) {
  if (tile_item() < 2) stage->ends[tile_item()] = start_of(in, tile + tile_item());
  barrier(CLK_LOCAL_MEM_FENCE);
  return part_between(stage->ends[0], stage->ends[1]);
}

#else

INLINE Part own_part(Inputs in, ulong tile) { return part_between(start_of(in, tile), start_of(in, tile + 1)); }

#endif

#if PAIRS
#define VALUES , FIRST_VALUES(restrict), SECOND_VALUES(restrict), OUT_VALUES(restrict)
#define MOVE_VALUE(target, takes_second, i, j) \
  tile_put(OUT_VALUES_PORT, target, (takes_second) ? tile_get(SECOND_VALUES_PORT, j) : tile_get(FIRST_VALUES_PORT, i))
#else
#define VALUES
#define MOVE_VALUE(target, takes_second, i, j) (void)0
#endif
