// As gpu.cl without look-back. No branch depends on the data.
#include <wavecl/algorithms/sets/rule.cl>

// Returns where the results end, at most at `limit`. With `writes`, each step stores its element, and the next overwrites
// it unless it is kept.
INLINE ulong walk_part(Inputs in, Part part, uint keeps, const bool writes, Output out, ulong at, ulong limit) {
  ulong i = part.start.first, j = part.start.second;
  const ulong first_end = i + part.first, second_end = j + part.second;
  for (ulong steps; (steps = min(min(first_end - i, second_end - j), limit - at)) != 0;) {
    for (; steps != 0; --steps) {
      const T a = tile_get(in.first, i), b = tile_get(in.second, j);
      const bool takes_first = !before(in.order, b, a), takes_second = !takes_first | !before(in.order, a, b);
      if (writes) tile_put(out, at, takes_first ? a : b);
      at += step_keeps(keeps, takes_first, takes_second);
      i += takes_first;
      j += takes_second;
    }
  }
  const ulong firsts = min(step_keeps(keeps, true, false) * (first_end - i), limit - at);
  const ulong seconds = min(step_keeps(keeps, false, true) * (second_end - j), limit - at - firsts);
  for (ulong k = 0; writes && k < firsts; ++k) tile_put(out, at + k, tile_get(in.first, i + k));
  for (ulong k = 0; writes && k < seconds; ++k) tile_put(out, at + firsts + k, tile_get(in.second, j + k));
  return at + firsts + seconds;
}

KERNEL walk(INPUTS, OUTPUT(restrict), uint keeps, ulong room, global ulong* state, global ulong* total) {
  const Inputs in = INPUTS_PORT;
  const ulong tile = get_group_id(0);
  const Part part = own_part(in, tile);
  if (!total) {
    state[tile] = walk_part(in, part, keeps, false, OUTPUT_PORT, 0, ULONG_MAX);
    return;
  }
  const ulong end = min(state[tile], room);
  walk_part(in, part, keeps, true, OUTPUT_PORT, tile == 0 ? 0 : min(state[tile - 1], end), end);
  if (tile == get_num_groups(0) - 1) *total = end;
}
