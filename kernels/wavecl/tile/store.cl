/// @file
/// Writes the first `valid` elements of a tile, from each work-item's array `items`, to `target` from `first` on.
#ifndef WAVECL_TILE_STORE_CL
#define WAVECL_TILE_STORE_CL

#include <wavecl/tile/pointers.cl>

/// Stores from the packed layout.
#define TILE_STORE(items, target, first, valid)                                                                       \
  do {                                                                                                                \
    WAVECL_NEEDS_WHOLE_PACKS;                                                                                         \
    const ulong wavecl_first = (first);                                                                               \
    const ulong wavecl_own = wavecl_first + tile_position(0);                                                         \
    const uint wavecl_valid = (valid);                                                                                \
    if (wavecl_valid == TILE_SIZE && tile_is_aligned(target, wavecl_first)) {                                         \
      TILE_EACH(wavecl_k, TILE_PACKS)                                                                                 \
        tile_put_pack(target, wavecl_own + wavecl_tile_offset(wavecl_k * TILE_PACK), (items) + wavecl_k * TILE_PACK); \
    } else {                                                                                                          \
      TILE_EACH(wavecl_k, TILE_ITEMS) {                                                                               \
        if (tile_position(wavecl_k) < wavecl_valid)                                                                   \
          tile_put(target, wavecl_own + wavecl_tile_offset(wavecl_k), (items)[wavecl_k]);                             \
      }                                                                                                               \
    }                                                                                                                 \
  } while (0)

/// Stores from the striped layout.
#define TILE_STORE_STRIPED(items, target, first, valid)                                                    \
  do {                                                                                                     \
    const ulong wavecl_own = (ulong)(first) + tile_striped_position(0);                                    \
    const uint wavecl_valid = (valid);                                                                     \
    TILE_EACH(wavecl_k, TILE_ITEMS) {                                                                      \
      if (tile_striped_has(wavecl_k, wavecl_valid))                                                        \
        tile_put(target, wavecl_own + wavecl_k * TILE_LANES, (items)[wavecl_k]);                           \
    }                                                                                                      \
  } while (0)

#endif
