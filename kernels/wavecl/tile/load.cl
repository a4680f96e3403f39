// Fills a work-item's array `items` from the tile that starts at element `first` of `source`, and has `valid` elements,
// at least one. A full tile is read with no test of bounds. In any other, the items past the end repeat the last
// element, so every item holds a real value and nothing beyond the array is touched.
#ifndef WAVECL_TILE_LOAD_CL
#define WAVECL_TILE_LOAD_CL

#include <wavecl/tile/pointers.cl>

#define TILE_LOAD(items, source, first, valid)                                                             \
  do {                                                                                                     \
    WAVECL_NEEDS_WHOLE_PACKS; \
    const ulong wavecl_first = (first);                                                                    \
    const uint wavecl_valid = (valid);                                                                     \
    if (wavecl_valid == TILE_SIZE && tile_is_aligned(source, wavecl_first)) {                              \
      TILE_EACH(wavecl_k, TILE_PACKS) {                                                                    \
        tile_get_pack(source, wavecl_first + tile_position(0) + wavecl_tile_offset(wavecl_k * TILE_PACK),  \
                      (items) + wavecl_k * TILE_PACK);                                                     \
      }                                                                                                    \
    } else {                                                                                               \
      TILE_EACH(wavecl_k, TILE_ITEMS)                                                                      \
        (items)[wavecl_k] = tile_get(source, wavecl_first + min(tile_position(wavecl_k), wavecl_valid - 1)); \
    }                                                                                                      \
  } while (0)

#define TILE_LOAD_STRIPED(items, source, first, valid)                                                     \
  do {                                                                                                     \
    const ulong wavecl_first = (first);                                                                    \
    const uint wavecl_valid = (valid);                                                                     \
    if (wavecl_valid == TILE_SIZE) {                                                                       \
      TILE_EACH(wavecl_k, TILE_ITEMS)                                                                      \
        (items)[wavecl_k] = tile_get(source, wavecl_first + tile_striped_position(0) + wavecl_k * TILE_LANES); \
    } else {                                                                                               \
      TILE_EACH(wavecl_k, TILE_ITEMS)                                                                      \
        (items)[wavecl_k] = tile_get(source, wavecl_first + min(tile_striped_position(wavecl_k), wavecl_valid - 1)); \
    }                                                                                                      \
  } while (0)

#endif
