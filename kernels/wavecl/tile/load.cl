/// @file
/// Fills a work-item's array `items` from the tile that starts at element `first` of `source`, and has `valid` elements,
/// at least one. A full tile is read with no test of bounds. In any other, the items past the end repeat the last
/// element, so every item holds a real value and nothing beyond the array is touched.
#ifndef WAVECL_TILE_LOAD_CL
#define WAVECL_TILE_LOAD_CL

#include <wavecl/tile/pointers.cl>

/// Loads in the packed layout, which tile_position describes.
#define TILE_LOAD(items, source, first, valid)                                                              \
  do {                                                                                                      \
    WAVECL_NEEDS_WHOLE_PACKS;                                                                               \
    const ulong wavecl_first = (first);                                                                     \
    const uint wavecl_valid = (valid), wavecl_own = tile_position(0);                                       \
    if (wavecl_valid == TILE_SIZE && tile_is_aligned(source, wavecl_first)) {                               \
      TILE_EACH(wavecl_k, TILE_PACKS) {                                                                     \
        tile_get_pack(source, wavecl_first + wavecl_own + wavecl_tile_offset(wavecl_k * TILE_PACK),         \
                      (items) + wavecl_k * TILE_PACK);                                                      \
      }                                                                                                     \
    } else {                                                                                                \
      TILE_EACH(wavecl_k, TILE_ITEMS) {                                                                     \
        const uint wavecl_at = wavecl_tile_nearest(wavecl_own, wavecl_tile_offset(wavecl_k), wavecl_valid); \
        (items)[wavecl_k] = tile_get(source, wavecl_first + wavecl_at);                                     \
      }                                                                                                     \
    }                                                                                                       \
  } while (0)

/// Loads in the striped layout, which tile_striped_position describes.
#define TILE_LOAD_STRIPED(items, source, first, valid)                                               \
  do {                                                                                               \
    const ulong wavecl_first = (first);                                                              \
    const uint wavecl_valid = (valid), wavecl_own = tile_striped_position(0);                        \
    if (wavecl_valid == TILE_SIZE) {                                                                 \
      TILE_EACH(wavecl_k, TILE_ITEMS)                                                                \
        (items)[wavecl_k] = tile_get(source, wavecl_first + wavecl_own + wavecl_k * TILE_LANES);     \
    } else {                                                                                         \
      TILE_EACH(wavecl_k, TILE_ITEMS) {                                                              \
        const uint wavecl_at = wavecl_tile_nearest(wavecl_own, wavecl_k * TILE_LANES, wavecl_valid); \
        (items)[wavecl_k] = tile_get(source, wavecl_first + wavecl_at);                              \
      }                                                                                              \
    }                                                                                                \
  } while (0)

#endif
