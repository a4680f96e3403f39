// The first position at which the input is true. `find_tile` looks for the first tile that has one: the groups take turns
// over the tiles, and each stops where an earlier tile is known to have one. `find_position` then reads that tile again.
//
// The includer gives first_own(in, first, valid): the least position within a tile at which this work-item finds one.
#include <wavecl/tile/status.cl>

// `found` starts as NOWHERE.
KERNEL find_tile(INPUT(restrict), ulong n, global uint* found) {
#pragma nounroll
  for (ulong tile = get_group_id(0); tile * TILE_SIZE < n && tile < wavecl_load_status(found); tile += get_num_groups(0)) {
    if (first_own(INPUT_PORT, tile * TILE_SIZE, tile_valid(tile * TILE_SIZE, n)) != NOWHERE) atomic_min(found, (uint)tile);
  }
}

// With a null `found` there is one tile.
KERNEL find_position(INPUT(restrict), ulong n, global const uint* found, global ulong* position) {
  local uint least;
  const uint tile = found ? *found : 0;
  const ulong first = (ulong)tile * TILE_SIZE;
  if (tile_item() == 0) least = NOWHERE;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint own = tile == NOWHERE ? NOWHERE : first_own(INPUT_PORT, first, tile_valid(first, n));
  if (own != NOWHERE) atomic_min(&least, own);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (tile_item() == 0) *position = least == NOWHERE ? n : first + least;
}
