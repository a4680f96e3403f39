// Puts the fold of the earlier ranks' blocks in front of each result of a scan.
#include <wavecl/algorithms/common.cl>

KERNEL prepend(global T* data, ulong n, T prefix) {
  const ulong first = (ulong)get_group_id(0) * TILE;
  const size_t valid = clipped(first, n, TILE);
  for (size_t i = get_local_id(0); i < valid; i += GROUP) data[first + i] = combine(prefix, data[first + i]);
}
