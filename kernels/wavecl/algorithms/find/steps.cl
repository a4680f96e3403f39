// The first position at which the input is true. The groups look for the first tile that has one: they take turns over
// the tiles, and each stops where an earlier tile is known to have one. One group then reads that tile again. That is
// the last to finish, or else that of a second launch.
//
// The includer gives first_own(in, first, valid): the least position within a tile at which this work-item finds one.
#include <wavecl/algorithms/queue_scratch.cl>

// `found` holds the complement of the tile's number, so that it can start as 0.
INLINE void search_tiles(Input in, ulong n, global uint* found) {
#pragma nounroll
  for (ulong tile = get_group_id(0); tile * TILE_SIZE < n && tile < ~wavecl_load_status(found); tile += get_num_groups(0)) {
    if (first_own(in, tile * TILE_SIZE, tile_valid(tile * TILE_SIZE, n)) != NOWHERE) atomic_max(found, ~(uint)tile);
  }
}

// `least` starts as NOWHERE.
INLINE void give_position(Input in, ulong n, uint tile, local uint* least, global ulong* position) {
  const ulong first = (ulong)tile * TILE_SIZE;
  const uint own = tile == NOWHERE ? NOWHERE : first_own(in, first, tile_valid(first, n));
  if (own != NOWHERE) atomic_min(least, own);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (tile_item() == 0) *position = *least == NOWHERE ? n : first + *least;
}

#if ONE_LAUNCH

KERNEL find(INPUT(restrict), LENGTH(n), global ulong* position, global ulong* queue_scratch, uint stamp) {
  local uint ticket, tile, least;
  READ_LENGTH(n);
  global uint* const found = (global uint*)QUEUE_SCRATCH_ZEROS(queue_scratch);
  const uint groups = groups_for(tiles_of(n));
  if (COUNTED && get_group_id(0) >= groups) return;
  search_tiles(INPUT_PORT, n, found);
  if (!is_last_of(groups, queue_scratch, &ticket)) return;
  if (tile_item() == 0) tile = ~queue_scratch_take(found), least = NOWHERE;
  barrier(CLK_LOCAL_MEM_FENCE);
  give_position(INPUT_PORT, n, tile, &least, position);
  barrier(CLK_LOCAL_MEM_FENCE);
}

#else

KERNEL find_tile(INPUT(restrict), LENGTH(n), global uint* found) {
  READ_LENGTH(n);
  search_tiles(INPUT_PORT, n, found);
}

KERNEL find_position(INPUT(restrict), LENGTH(n), global const uint* found, global ulong* position) {
  local uint least;
  READ_LENGTH(n);
  if (tile_item() == 0) least = NOWHERE;
  barrier(CLK_LOCAL_MEM_FENCE);
  give_position(INPUT_PORT, n, ~*found, &least, position);
}

#endif
