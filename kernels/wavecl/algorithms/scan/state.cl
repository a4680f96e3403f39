// How a scan's tile learns the fold of the tiles before it. With LOOK_BACK it asks them, in one pass.
// Otherwise `total_tiles` has run first, and `state` holds the inclusive scan of its results.
#include <wavecl/algorithms/fold.cl>

typedef struct {
  T earlier;
  uint tile;
} Posted;

#if LOOK_BACK
#define TILE_STAMPED
#define WAVECL_WORDS_ARE_ALIGNED
#include <wavecl/tile/look_back.cl>
#define STATE ulong
#else
#define STATE T
#endif

// What goes in front of a tile whose own elements come to `total`. It means nothing for tile 0 without a start value.
INLINE T prefix_of(Operation operation, global STATE* state, uint stamp, uint tile, T total, local Posted* posted) {
#if LOOK_BACK
  // One word is left out, so that those of the tiles start at 16 bytes.
  const T earlier = tile_look_back_fold(operation, state ? state + 1 : state, stamp, tile, total, &posted->earlier);
  return tile == 0 ? operation.start : from_start(operation, earlier);
#else
  return tile == 0 ? operation.start : from_start(operation, state[tile - 1]);
#endif
}
