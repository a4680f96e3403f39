// What scan.cl, look_back.cl and network.cl share. They are templates: each inclusion defines functions for the type
// TILE_TYPE, with names that end in TILE_NAME. If TILE_CONTEXT names a type, each function takes one first, which the
// includer's operation can use as `context`.
#include <wavecl/tile/common.cl>

#if !defined(TILE_NAME) || !defined(TILE_TYPE)
#error Define TILE_NAME and TILE_TYPE before including this file.
#endif

#undef WAVECL_TAKES_CONTEXT
#undef WAVECL_CONTEXT
#ifdef TILE_CONTEXT
#define WAVECL_TAKES_CONTEXT const TILE_CONTEXT context,
#define WAVECL_CONTEXT context,
#else
#define WAVECL_TAKES_CONTEXT
#define WAVECL_CONTEXT
#endif

#ifndef WAVECL_NAMED
#define WAVECL_NAMED(stem) WAVECL_JOIN(stem, TILE_NAME)

// Sets `target` to another lane's `value`, a word at a time. Only for the back ends that exchange registers.
// The loop is always unrolled: PoCL 7 vectorises it wrongly otherwise.
#define WAVECL_SHUFFLE(target, value, lane)                                                       \
  do {                                                                                            \
    union {                                                                                       \
      uint words[(sizeof(TILE_TYPE) + 3) / 4];                                                    \
      TILE_TYPE whole;                                                                            \
    } wavecl_moved = {{0}};                                                                       \
    wavecl_moved.whole = (value);                                                                 \
    _Pragma("unroll") for (uint wavecl_k = 0; wavecl_k < (sizeof(TILE_TYPE) + 3) / 4; ++wavecl_k) \
      wavecl_moved.words[wavecl_k] = wavecl_shuffle32(wavecl_moved.words[wavecl_k], lane);        \
    target = wavecl_moved.whole;                                                                  \
  } while (0)
#endif
