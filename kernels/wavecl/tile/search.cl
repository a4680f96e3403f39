/// @file
/// A binary search that one work-item can make alone.
#ifndef WAVECL_TILE_SEARCH_CL
#define WAVECL_TILE_SEARCH_CL

/// A binary search. It declares `found`, of the type POSITION, as the first `i` from `low` on for which `holds` is
/// false, or else `high`. Whatever `holds` does, the search ends, and `i` stays at least `low` and below `high`.
#define TILE_SEARCH(POSITION, found, i, low, high, holds)   \
  POSITION found = (low);                                   \
  for (POSITION wavecl_end = (high); found < wavecl_end;) { \
    const POSITION i = found + (wavecl_end - found) / 2;    \
    const bool wavecl_holds = (holds);                      \
    found = wavecl_holds ? i + 1 : found;                   \
    wavecl_end = wavecl_holds ? wavecl_end : i;             \
  }

#endif
