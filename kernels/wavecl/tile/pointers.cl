/// @file
/// Loads and stores go through five overloaded functions, so that anything which has them can stand in for an array:
///
///     T tile_get(source, i)                     void tile_put(target, i, value)
///     void tile_get_pack(source, i, T* pack)    void tile_put_pack(target, i, const T* pack)
///     bool tile_is_aligned(source or target, i), which says whether a pack may start at i
///
/// TILE_POINTERS(T) defines them for global pointers to T. A pack travels as the widest words that divide it.
#ifndef WAVECL_TILE_POINTERS_CL
#define WAVECL_TILE_POINTERS_CL

#include <wavecl/tile/common.cl>

#define WAVECL_PACK_BYTES(T) (sizeof(T) * TILE_PACK)
#define WAVECL_PACK_WORD(T) \
  (WAVECL_PACK_BYTES(T) % 16 == 0 ? 16 : WAVECL_PACK_BYTES(T) % 8 == 0 ? 8 : WAVECL_PACK_BYTES(T) % 4 == 0 ? 4 : 1)
#define WAVECL_PACK_UNION(T)                       \
  union {                                          \
    uint4 quads[(WAVECL_PACK_BYTES(T) + 15) / 16]; \
    uint2 pairs[(WAVECL_PACK_BYTES(T) + 7) / 8];   \
    uint words[(WAVECL_PACK_BYTES(T) + 3) / 4];    \
    T elements[TILE_PACK];                         \
  }

/// Lets the loads and stores take global pointers to T.
#define TILE_POINTERS(T)                                                                              \
  TILE_OVERLOAD T tile_get(__global const T* source, ulong i) { return source[i]; }                   \
  TILE_OVERLOAD void tile_put(__global T* target, ulong i, T value) { target[i] = value; }            \
  TILE_OVERLOAD bool tile_is_aligned(__global const T* memory, ulong i) {                             \
    return (size_t)(memory + i) % WAVECL_PACK_WORD(T) == 0;                                           \
  }                                                                                                   \
  TILE_OVERLOAD void tile_get_pack(__global const T* source, ulong i, T* pack) {                      \
    WAVECL_PACK_UNION(T) held;                                                                        \
    source += i;                                                                                      \
    if (WAVECL_PACK_WORD(T) == 16) {                                                                  \
      TILE_EACH(k, WAVECL_PACK_BYTES(T) / 16) held.quads[k] = ((__global const uint4*)source)[k];     \
    } else if (WAVECL_PACK_WORD(T) == 8) {                                                            \
      TILE_EACH(k, WAVECL_PACK_BYTES(T) / 8) held.pairs[k] = ((__global const uint2*)source)[k];      \
    } else if (WAVECL_PACK_WORD(T) == 4) {                                                            \
      TILE_EACH(k, WAVECL_PACK_BYTES(T) / 4) held.words[k] = ((__global const WaveclWord*)source)[k]; \
    } else {                                                                                          \
      TILE_EACH(k, TILE_PACK) held.elements[k] = source[k];                                           \
    }                                                                                                 \
    TILE_EACH(k, TILE_PACK) pack[k] = held.elements[k];                                               \
  }                                                                                                   \
  TILE_OVERLOAD void tile_put_pack(__global T* target, ulong i, const T* pack) {                      \
    WAVECL_PACK_UNION(T) held;                                                                        \
    target += i;                                                                                      \
    TILE_EACH(k, TILE_PACK) held.elements[k] = pack[k];                                               \
    if (WAVECL_PACK_WORD(T) == 16) {                                                                  \
      TILE_EACH(k, WAVECL_PACK_BYTES(T) / 16) ((__global uint4*)target)[k] = held.quads[k];           \
    } else if (WAVECL_PACK_WORD(T) == 8) {                                                            \
      TILE_EACH(k, WAVECL_PACK_BYTES(T) / 8) ((__global uint2*)target)[k] = held.pairs[k];            \
    } else if (WAVECL_PACK_WORD(T) == 4) {                                                            \
      TILE_EACH(k, WAVECL_PACK_BYTES(T) / 4) ((__global WaveclWord*)target)[k] = held.words[k];       \
    } else {                                                                                          \
      TILE_EACH(k, TILE_PACK) target[k] = pack[k];                                                    \
    }                                                                                                 \
  }

#endif
