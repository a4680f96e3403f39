// See steps.cl.
#define NOWHERE UINT_MAX

// Whole blocks are tested first, with no branch, so that the compiler can use vectors.
INLINE uint first_own(Input in, ulong first, size_t valid) {
  const size_t block = 256;
  size_t i = 0;
  for (; i + block <= valid; i += block) {
    uint any = 0;
    for (size_t k = 0; k < block; ++k) any |= tile_get(in, first + i + k);
    if (any) break;
  }
  while (i < valid && !tile_get(in, first + i)) ++i;
  return i < valid ? i : NOWHERE;
}

#include <wavecl/algorithms/find/steps.cl>
