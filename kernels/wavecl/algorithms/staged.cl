// Lets the tile layer read keys that are staged in local memory.
#ifndef WAVECL_STAGED_CL
#define WAVECL_STAGED_CL

TILE_OVERLOAD T tile_get(local const T* source, uint i) { return source[i]; }

#endif
