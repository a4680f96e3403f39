/// @file
/// The tile layer, for kernels in which a group works on many consecutive elements at once. docs/tile.md is the manual.
/// Define TILE_GROUP and TILE_ITEMS first. The templates scan.cl, look_back.cl and network.cl are included apart.
#ifndef WAVECL_TILE_CL
#define WAVECL_TILE_CL

#include <wavecl/tile/load.cl>
#include <wavecl/tile/rank.cl>
#include <wavecl/tile/store.cl>

#endif
