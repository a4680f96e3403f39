// See steps.cl.
#define NOWHERE UINT_MAX

INLINE uint first_own(Input in, ulong first, uint valid) {
  T items[ITEMS];
  TILE_LOAD(items, in, first, valid);
  uint least = NOWHERE;
  EACH(k, ITEMS) least = min(least, items[k] && tile_has(k, valid) ? tile_position(k) : NOWHERE);
  return least;
}

#include <wavecl/algorithms/find/steps.cl>
