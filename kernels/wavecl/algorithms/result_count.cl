// How a tile learns how many results the earlier tiles give. With LOOK_BACK it asks them, in one pass.
// Otherwise the tiles have counted their results first, and `state` holds the inclusive scan of those counts.

typedef struct {
  ulong earlier;
  uint tile;
} ResultCount;

#if LOOK_BACK

#define TILE_NAME kept
#define TILE_TYPE ulong
#define TILE_COMBINE(a, b) ((a) + (b))
#define TILE_COUNTS
#define TILE_STAMPED
#include <wavecl/tile/look_back.cl>
#include <wavecl/tile/end.cl>

INLINE ulong results_before(global ulong* state, uint stamp, uint tile, uint in_tile, local ResultCount* result_count) {
  const ulong earlier = tile_look_back_kept(state, stamp, tile, in_tile, &result_count->earlier);
  return tile == 0 ? 0 : earlier;
}

#else

INLINE ulong results_before(global ulong* state, uint stamp, uint tile, uint in_tile, local ResultCount* result_count) {
  return tile == 0 ? 0 : state[tile - 1];
}

#endif
